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

// An interleaver merges the code of some threads that are neighbours along x,
// statement by statement. Threads are unordered, so that is right whatever memory they
// touch. Uniform values are computed once, and uniform branches and loops are taken
// once.
type interleaver struct {
	k         *ir.Kernel
	along     *analysis.Uniformity
	divergent map[*ir.Value]bool // constructs in which the threads may diverge

	*ir.Builder
	threads []*ir.Copier
}

// newInterleaver returns nil if neighbours may end, or leave a loop, at different
// times.
func newInterleaver(k *ir.Kernel) *interleaver {
	in := &interleaver{k: k, along: analysis.UniformAlongX(k), divergent: map[*ir.Value]bool{}}
	in.findDivergent(k.Body)
	for v := range in.divergent {
		if v == nil || v.Op == ir.Loop {
			return nil
		}
	}
	return in
}

// divergesInLoop reports whether the threads may take different branches in each
// iteration of a loop. A warp that spans more of them would take both more often.
func (in *interleaver) divergesInLoop() bool {
	return in.k.Body.Contains(func(v *ir.Value) bool {
		return v.Op == ir.Loop && v.Contains(func(v *ir.Value) bool { return in.divergent[v] })
	})
}

// findDivergent fills in the divergent constructs, with nil for the kernel itself, and
// returns the targets of the jumps that leave r. The threads run a divergent construct
// one after another, so the other targets of its jumps are divergent too.
func (in *interleaver) findDivergent(r ir.Region) map[*ir.Value]bool {
	targets := map[*ir.Value]bool{}
	for _, v := range r {
		switch {
		case v.Construct != nil:
			inner := in.findDivergent(v.Body)
			maps.Copy(inner, in.findDivergent(v.Else))
			delete(inner, v)
			if maps.Copy(targets, inner); in.divergent[v] {
				maps.Copy(in.divergent, inner)
			}
		case v.Op.IsJump() && v.Op != ir.Unreachable:
			if targets[v.Target] = true; in.along.Divergence(v) != nil {
				in.divergent[v.Target] = true
			}
		}
	}
	return targets
}

// interleave returns a kernel whose thread x does the work of the threads from
// factor*x to factor*x+factor-1.
func (in *interleaver) interleave(factor int) *ir.Kernel {
	out := in.k.Blank()
	ir.Build(out, func(b *ir.Builder) {
		b.Simplify = positionRules{passes.Rules{Builder: b}}.apply
		in.Builder, in.threads = b, nil
		for thread := range factor {
			in.threads = append(in.threads, b.Copier(in.k, movedTo(threadX(b, factor, thread))))
		}
		in.region(in.k.Body)
	})
	return opt.ReuseLoads(passes.DCE(out))
}

// threadX appends the x of one of the user's threads that this one stands for.
func threadX(b *ir.Builder, factor, thread int) *ir.Value {
	return b.OpInt(ir.Add, b.OpInt(ir.Mul, b.Coord(ir.Global, 0), int64(factor)), int64(thread))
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

func (in *interleaver) region(r ir.Region) {
	for _, v := range r {
		switch in.Pos = v.Pos; {
		case !in.Reachable():
			return
		case v.Construct != nil && !in.divergent[v]:
			in.construct(v)
		case v.Op == ir.Break:
			in.Break(in.threads[0].Get(v.Target), in.collectArgs(v.Receivers(), v.Args)...)
		case v.Op == ir.Continue:
			in.Continue(in.threads[0].Get(v.Target), in.collectArgs(v.Receivers(), v.Args)...)
		case v.Op == ir.Load && !in.along.Varying(v):
			in.threads[0].Copy(v)
			in.bindArgs([]*ir.Value{v}, []*ir.Value{in.threads[0].Get(v)})
		default:
			for _, thread := range in.threads {
				thread.Region(ir.Region{v})
			}
		}
	}
}

func (in *interleaver) construct(v *ir.Value) {
	region := func(r ir.Region) func(*ir.Value) {
		return func(self *ir.Value) {
			in.threads[0].Set(v, self)
			if v.Op == ir.Loop {
				in.bindArgs(v.Params, self.Params)
				self.NoUnroll = v.NoUnroll
			}
			in.region(r)
		}
	}
	var results []*ir.Value
	switch v.Op {
	case ir.If:
		results = in.If(in.threads[0].Get(v.Args[0]), region(v.Body), region(v.Else))
	case ir.Loop:
		results = in.Loop(in.collectArgs(v.Params, v.Args), region(v.Body))
	default:
		results = in.Block(region(v.Body))
	}
	if in.Reachable() {
		in.bindArgs(v.Results, results)
	}
}

// collectArgs returns what a jump passes: for each receiver the argument of every
// thread, or of the first if it is uniform.
func (in *interleaver) collectArgs(receivers, args []*ir.Value) (all []*ir.Value) {
	for i, r := range receivers {
		for _, thread := range in.threads[:in.copiesOf(r)] {
			all = append(all, thread.Get(args[i]))
		}
	}
	return all
}

// bindArgs gives each thread its share of values that are laid out as by collectArgs.
func (in *interleaver) bindArgs(receivers, all []*ir.Value) {
	for _, r := range receivers {
		n := in.copiesOf(r)
		for i, thread := range in.threads {
			thread.Set(r, all[i%n])
		}
		all = all[n:]
	}
}

func (in *interleaver) copiesOf(v *ir.Value) int {
	if in.along.Varying(v) {
		return len(in.threads)
	}
	return 1
}

// positionRules also fold the low bits of a thread's x, so that x/2 is one value for
// two neighbours, and x%2 a constant.
type positionRules struct{ passes.Rules }

func (r positionRules) apply(op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
	if !slices.Contains([]ir.Op{ir.And, ir.ShrS, ir.ShrU}, op) || t == ir.Bool || args[1].Op != ir.Const {
		return r.Apply(op, t, args)
	}
	base, added, by := args[0], int64(0), args[1]
	if base.IsWithConst(ir.Add) {
		base, added = base.Args[0], base.Args[1].Int()
	}
	if base.IsWithConst(ir.Mul) {
		// The base has these bits clear, so nothing is carried out of them.
		zeros := int64(1)<<bits.TrailingZeros32(uint32(base.Args[1].Imm)|maxCoarsening) - 1
		switch low := added & zeros; {
		case op == ir.And && by.Imm&^uint64(zeros) == 0:
			return r.Op(op, r.Int(t, low), by)
		case low != 0:
			return r.Op(ir.Add, r.Op(op, r.OpInt(ir.Add, base, added-low), by), r.Op(op, r.Int(t, low), by))
		}
	}
	return r.Apply(op, t, args)
}
