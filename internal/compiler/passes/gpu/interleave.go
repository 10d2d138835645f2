package gpu

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

// A jammer interleaves the code of some neighbours along x, its lanes. Threads
// are not ordered, so that is right whatever memory they touch. What the lanes
// agree on is done once, and so are the branches and loops that they take together.
type jammer struct {
	k     *ir.Kernel
	along *analysis.Uniformity
	apart map[*ir.Value]bool // constructs in which the lanes may part

	*ir.Builder
	lanes []*ir.Copier
}

// newJammer returns nil if lanes may end, or leave a loop, at different times.
func newJammer(k *ir.Kernel) *jammer {
	j := &jammer{k: k, along: analysis.UniformAlongX(k), apart: map[*ir.Value]bool{}}
	j.findPartings(k.Body)
	for v := range j.apart {
		if v == nil || v.Op == ir.Loop {
			return nil
		}
	}
	return j
}

// findPartings fills in j.apart, with nil for the kernel itself, and returns the
// targets of the jumps that leave r. The lanes run a construct in which they part
// one after another, so they reach its other targets at different times too.
func (j *jammer) findPartings(r ir.Region) map[*ir.Value]bool {
	targets := map[*ir.Value]bool{}
	for _, v := range r {
		switch {
		case v.Construct != nil:
			inner := j.findPartings(v.Body)
			maps.Copy(inner, j.findPartings(v.Else))
			delete(inner, v)
			if maps.Copy(targets, inner); j.apart[v] {
				maps.Copy(j.apart, inner)
			}
		case v.Op.IsJump() && v.Op != ir.Unreachable:
			if targets[v.Target] = true; j.along.Divergence(v) != nil {
				j.apart[v.Target] = true
			}
		}
	}
	return targets
}

// jam returns a kernel whose thread x does the work of span threads from span*x on.
func (j *jammer) jam(span int) *ir.Kernel {
	out := j.k.Blank()
	ir.Build(out, func(b *ir.Builder) {
		b.Simplify = laneRules{passes.Rules{Builder: b}}.apply
		j.Builder, j.lanes = b, nil
		for lane := range span {
			j.lanes = append(j.lanes, b.Copier(j.k, movedTo(laneX(b, span, lane))))
		}
		j.region(j.k.Body)
	})
	return opt.ReuseLoads(passes.DCE(out))
}

// laneX appends the position of one of the threads that this one stands for.
func laneX(b *ir.Builder, span, lane int) *ir.Value {
	return b.OpInt(ir.Add, b.OpInt(ir.Mul, b.Coord(ir.Global, 0), int64(span)), int64(lane))
}

// movedTo returns the rewrite that gives a thread another x.
func movedTo(x *ir.Value) func(*ir.Copier, *ir.Value) bool {
	return func(c *ir.Copier, v *ir.Value) bool {
		if isX(v) {
			c.Set(v, x)
		}
		return isX(v)
	}
}

func (j *jammer) region(r ir.Region) {
	for _, v := range r {
		switch j.Pos = v.Pos; {
		case !j.Reachable():
			return
		case v.Construct != nil && !j.apart[v]:
			j.construct(v)
		case v.Op == ir.Break:
			j.Break(j.lanes[0].Get(v.Target), j.gather(v.Receivers(), v.Args)...)
		case v.Op == ir.Continue:
			j.Continue(j.lanes[0].Get(v.Target), j.gather(v.Receivers(), v.Args)...)
		case v.Op == ir.Load && !j.along.Varying(v):
			j.lanes[0].Copy(v)
			j.scatter([]*ir.Value{v}, []*ir.Value{j.lanes[0].Get(v)})
		default:
			for _, lane := range j.lanes {
				lane.Region(ir.Region{v})
			}
		}
	}
}

func (j *jammer) construct(v *ir.Value) {
	region := func(r ir.Region) func(*ir.Value) {
		return func(self *ir.Value) {
			j.lanes[0].Set(v, self)
			if v.Op == ir.Loop {
				j.scatter(v.Params, self.Params)
			}
			j.region(r)
		}
	}
	var results []*ir.Value
	switch v.Op {
	case ir.If:
		results = j.If(j.lanes[0].Get(v.Args[0]), region(v.Body), region(v.Else))
	case ir.Loop:
		results = j.Loop(j.gather(v.Params, v.Args), region(v.Body))
	default:
		results = j.Block(region(v.Body))
	}
	if j.Reachable() {
		j.scatter(v.Results, results)
	}
}

// gather returns what a jump passes: for each receiver the argument of every
// lane, or of the first if they agree.
func (j *jammer) gather(receivers, args []*ir.Value) (all []*ir.Value) {
	for i, r := range receivers {
		for _, lane := range j.lanes[:j.copiesOf(r)] {
			all = append(all, lane.Get(args[i]))
		}
	}
	return all
}

// scatter hands to the lanes what is laid out as by gather.
func (j *jammer) scatter(receivers, all []*ir.Value) {
	for _, r := range receivers {
		n := j.copiesOf(r)
		for i, lane := range j.lanes {
			lane.Set(r, all[i%n])
		}
		all = all[n:]
	}
}

func (j *jammer) copiesOf(v *ir.Value) int {
	if j.along.Varying(v) {
		return len(j.lanes)
	}
	return 1
}

// laneRules also work out the low bits of a lane's position, so that x/2 is one
// value for two lanes, and x%2 a constant.
type laneRules struct{ passes.Rules }

func (r laneRules) apply(op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
	if !slices.Contains([]ir.Op{ir.And, ir.ShrS, ir.ShrU}, op) || t == ir.Bool || args[1].Op != ir.Const {
		return r.Apply(op, t, args)
	}
	base, added, by := args[0], int64(0), args[1]
	if base.IsWithConst(ir.Add) {
		base, added = base.Args[0], base.Args[1].Int()
	}
	if base.IsWithConst(ir.Mul) {
		// The base has these bits clear, so nothing is carried out of them.
		zeros := int64(1)<<bits.TrailingZeros32(uint32(base.Args[1].Imm)|maxSpan) - 1
		switch low := added & zeros; {
		case op == ir.And && by.Imm&^uint64(zeros) == 0:
			return r.Op(op, r.Int(t, low), by)
		case low != 0:
			return r.Op(ir.Add, r.Op(op, r.OpInt(ir.Add, base, added-low), by), r.Op(op, r.Int(t, low), by))
		}
	}
	return r.Apply(op, t, args)
}
