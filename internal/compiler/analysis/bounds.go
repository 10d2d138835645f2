package analysis

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Bounds holds the ranges of a kernel's integer and Bool values. They are true
// of the threads that reach a value without a fault, and say nothing of what
// the same operation would give elsewhere.
type Bounds struct {
	defined  []Range
	operands [][3]Range
}

// Of returns the range of v, which holds wherever v is visible.
func (b *Bounds) Of(v *ir.Value) Range {
	if v.Op == ir.Const {
		return Range{v.Int(), v.Int()}
	}
	return b.defined[v.ID]
}

// Operand returns the range of v.Args[i] when v runs. The conditions and checks
// on the way may make it narrower than Of. V is no loop or jump, and i is below 3.
func (b *Bounds) Operand(v *ir.Value, i int) Range { return b.operands[v.ID][i] }

// maxWidenings bounds the walks that look for loop parameters which grow. If
// one more is needed, all are taken to grow both ways.
const maxWidenings = 8

// In a small kernel, some more walks come first that widen a 64-bit parameter only as
// far as a threshold. Then i+1 cannot wrap, and "i+1 < n" bounds i.
const (
	thresholdWalks = 2
	threshold      = 1 << 40
)

// Ranges analyses k.
//
// It first assumes that each loop parameter stays within the range that it
// starts in, and drops an end of that range when a Continue crosses it. Once
// the assumptions hold, one more walk tightens each parameter to what its
// Continues were seen to pass.
func Ranges(k *ir.Kernel) *Bounds {
	n := k.NumValues()
	w := rangeWalk{
		Bounds: &Bounds{defined: make([]Range, n), operands: make([][3]Range, n)},
		k:      k, facts: facts{now: make([]Range, n), order: map[ordering]bool{}},
		grows: slices.Repeat([]Range{nothing}, n), passed: make([]Range, n), left: make([]bool, n),
	}
	round := 0
	if k.Small {
		round = -thresholdWalks
	}
	for ; ; round++ {
		w.cautious, w.giveUp, w.changed = round < 0, round == maxWidenings, false
		if w.region(k.Body); !w.changed {
			break
		}
	}
	if w.tighten = true; w.loops {
		w.region(k.Body)
	}
	return w.Bounds
}

type rangeWalk struct {
	*Bounds
	facts
	k      *ir.Kernel
	grows  []Range // by Param: what it has been widened to
	passed []Range // by Param or Result: all that jumps have given it
	left   []bool  // by construct: a Break to it has been seen

	loops, changed, cautious, giveUp, tighten bool
}

var nothing = Range{math.MaxInt64, math.MinInt64}

func (w *rangeWalk) define(v *ir.Value, r Range) { w.defined[v.ID], w.now[v.ID] = r, r }

func (w *rangeWalk) region(r ir.Region) {
	defer w.undo(w.mark())
	for _, v := range r {
		if v.Op != ir.Loop && !v.Op.IsJump() {
			for i, a := range v.Args[:min(len(v.Args), 3)] {
				w.operands[v.ID][i] = w.at(a)
			}
		}
		switch {
		case v.Construct != nil:
			w.construct(v)
		case v.Op == ir.Break || v.Op == ir.Continue:
			w.left[v.Target.ID] = w.left[v.Target.ID] || v.Op == ir.Break
			for i, to := range v.Receivers() {
				w.passed[to.ID] = w.passed[to.ID].Union(w.at(v.Args[i]))
			}
		case v.Op == ir.Check:
			w.assume(v.Args[0], true)
		default:
			w.define(v, w.instruction(v))
		}
	}
}

func (w *rangeWalk) construct(v *ir.Value) {
	for _, r := range v.Results {
		w.passed[r.ID] = nothing
	}
	switch v.Op {
	case ir.Loop:
		w.loop(v)
	case ir.If:
		thenLeaves, elseLeaves := w.branch(v, v.Body, true), w.branch(v, v.Else, false)
		if thenLeaves != elseLeaves {
			w.assume(v.Args[0], thenLeaves)
		}
	default:
		w.region(v.Body)
	}
	for _, r := range v.Results {
		w.define(r, Full(r.Type).Meet(w.passed[r.ID]))
	}
}

// branch walks one region of an If, and reports whether it reaches the If's end.
func (w *rangeWalk) branch(v *ir.Value, r ir.Region, cond bool) bool {
	defer w.undo(w.mark())
	w.left[v.ID] = false
	w.assume(v.Args[0], cond)
	w.region(r)
	return w.left[v.ID]
}

func (w *rangeWalk) loop(v *ir.Value) {
	w.loops = true
	for i, p := range v.Params {
		r := w.at(v.Args[i])
		switch {
		case w.tighten:
			r = r.Union(w.passed[p.ID])
		case w.giveUp:
			r = Full(p.Type)
		default:
			r = r.Union(w.grows[p.ID])
		}
		w.define(p, r)
		w.passed[p.ID] = nothing
	}
	w.region(v.Body)
	for _, p := range v.Params {
		assumed, passed, g := w.defined[p.ID], w.passed[p.ID], &w.grows[p.ID]
		widest := Full(p.Type)
		if near := (Range{-threshold, threshold}); w.cautious && passed.Within(near) {
			widest = widest.Meet(near)
		}
		if passed.Lo < assumed.Lo {
			g.Lo, w.changed = widest.Lo, true
		}
		if passed.Hi > assumed.Hi {
			g.Hi, w.changed = widest.Hi, true
		}
	}
}

func (w *rangeWalk) instruction(v *ir.Value) Range {
	switch {
	case v.Type == ir.Bool && v.Op.IsArithmetic() && v.Op != ir.Select:
		w.now[v.ID] = Full(ir.Bool)
		return w.decide(v, 0)
	case !v.Type.IsInt() && v.Type != ir.Bool:
		return Full(v.Type)
	case v.Op == ir.Select && w.operands[v.ID][0].Lo == w.operands[v.ID][0].Hi:
		return w.operands[v.ID][2-w.operands[v.ID][0].Lo]
	case v.Op == ir.Select:
		return w.arm(v, true).Union(w.arm(v, false))
	case v.Op == ir.Load || v.Op == ir.Arg:
		return OfMem(v.Mem)
	case v.Op == ir.Len:
		return Range{0, w.most(backend.MaxLen / int64(v.Obj.Size))}
	case v.Op.IsCoordinate():
		return w.coordinate(v)
	case v.Op.IsArithmetic():
		return Arithmetic(v.Op, v.Type, w.operands[v.ID][0], w.operands[v.ID][1])
	default:
		return Full(v.Type)
	}
}

// arm returns the range of a Select when its condition is cond.
func (w *rangeWalk) arm(v *ir.Value, cond bool) Range {
	defer w.undo(w.mark())
	w.assume(v.Args[0], cond)
	if cond {
		return w.at(v.Args[1])
	}
	return w.at(v.Args[2])
}

func (w *rangeWalk) coordinate(v *ir.Value) Range {
	size := int64(backend.MaxGroupSize)
	if fixed := w.k.Group[v.Imm]; fixed != 0 {
		size = int64(fixed)
	}
	switch v.Op {
	case ir.Local:
		return Range{0, size - 1}
	case ir.GroupSize:
		return Range{1, size}
	case ir.GridSize:
		return Range{1, w.most(backend.MaxThreads)}
	case ir.Global:
		return Range{0, w.most(backend.MaxThreads) - 1}
	default:
		return Range{0, w.most(backend.MaxThreads) / int64(max(w.k.Group[v.Imm], 1))}
	}
}

// most returns the greatest that a length or size may be, given its limit in any launch.
func (w *rangeWalk) most(limit int64) int64 {
	if w.k.Small {
		return min(limit, ir.MaxSmall)
	}
	return limit
}
