package vectorize

import (
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A value is what an IR value holds in all the lanes of a batch. It never changes.
//
// Inactive lanes hold anything, and bounds says nothing about them.
type value struct {
	typ    ir.Type
	form   form
	bounds analysis.Range

	root  *lir.Instr // a scalar; the constant 0 if there is none
	bias  int64
	steps []int64 // by lane, the least of them 0; nil if all are

	vectors     []*lir.Instr
	same        bool // of a float: all lanes are equal, and so are the vectors
	scale       int64
	offsetRange analysis.Range // of scale*vectors
	pitched     *pitched       // another way to write scale*vectors, or nil

	all, none *lir.Instr
	build     func() []*lir.Instr
	size      int // how many comparisons build makes
}

// A form is a way to hold a value.
type form uint8

const (
	// linear is root + bias + steps[lane], wrapping. It covers integers that
	// are uniform, constant or affine in the lane, and patterns such as x/2.
	// A linear Bool is uniform or constant. If it came from comparing floats, it has vectors too.
	linear form = iota
	// scaled is an I64: root + bias + scale*vectors[lane], where the vectors
	// have 32-bit lanes. It keeps Go's 64-bit int out of vectors.
	scaled
	// packed is vectors[lane]. For a Bool they are masks of 32-bit lanes.
	packed
	// lazy is a Bool that build computes, wherever its masks are needed.
	// Often they are not: it holds in every active lane if the scalar all does,
	// and in no active lane if none does.
	lazy
)

// A pitched is pitch*rows[lane] + steps[lane]. It is what y*w + x adds to its
// root in a batch that has several rows, and lets each row be accessed whole.
type pitched struct {
	pitch       *lir.Instr
	rows, steps []int64 // the least row is 0
}

// plus returns p with a multiple of a linear value's steps added, or nil if p is.
func (p *pitched) plus(sign int64, y *value) *pitched {
	if p == nil || y.form != linear {
		return nil
	}
	q := &pitched{p.pitch, p.rows, slices.Clone(p.steps)}
	for lane := range q.steps {
		q.steps[lane] += sign * y.step(lane)
	}
	return q
}

// times returns a multiple of p, or nil if p is.
func (p *pitched) times(b *lir.Builder, n int64) *pitched {
	if p == nil {
		return nil
	}
	q := &pitched{b.OpInt(ir.Mul, p.pitch, n), p.rows, slices.Clone(p.steps)}
	for lane := range q.steps {
		q.steps[lane] *= n
	}
	return q
}

// stepLimit bounds steps and scales, so that their sums and products cannot overflow.
const stepLimit = 1 << 28

var int32Range = analysis.Full(ir.I32)

func (v *value) isUniform() bool   { return v.form == linear && v.steps == nil || v.same }
func (v *value) hasSteps() bool    { return v.form == linear && v.steps != nil }
func (v *value) isConstant() bool  { return v.form == linear && v.root.Is(0) }
func (v *value) isNumber() bool    { return v.isConstant() && v.steps == nil }
func (v *value) is(n int64) bool   { return v.isNumber() && v.bias == n }
func (v *value) nonNegative() bool { return v.bounds.Lo >= 0 }
func (v *value) fits32() bool      { return v.bounds.Within(int32Range) }

// step returns how far a lane of a linear value lies above root + bias.
func (v *value) step(lane int) int64 {
	if v.steps == nil {
		return 0
	}
	return v.steps[lane]
}

// maxStep returns the greatest step.
func (v *value) maxStep() int64 {
	if v.steps == nil {
		return 0
	}
	return slices.Max(v.steps)
}

// within returns v, known to lie in r.
func (v *value) within(r analysis.Range) *value {
	if !v.typ.IsInt() || v.bounds.Within(r) {
		return v
	}
	w := *v
	w.bounds = w.bounds.Meet(r)
	if w.form == scaled && w.root.Is(0) && w.bias == 0 {
		w.offsetRange = w.offsetRange.Meet(r)
	}
	return &w
}

func scalarType(t ir.Type) lir.Type {
	if t.Bits() == 64 {
		return lir.I64
	}
	return lir.I32
}

func vectorType(t ir.Type) lir.Type {
	if t == ir.Bool {
		return lir.M32
	}
	return scalarType(t).Vector()
}

func memOf(t lir.Type) ir.Mem {
	if t.Wide() {
		return ir.MemI64
	}
	return ir.MemI32
}

// laneOffsetRange returns the range of what a linear or scaled value adds to root + bias.
func (v *value) laneOffsetRange() analysis.Range {
	if v.form == linear {
		return analysis.Range{Hi: v.maxStep()}
	}
	return v.offsetRange
}

// clearOfEnds reports whether v stays a distance away from the ends of its type.
func (v *value) clearOfEnds(distance int64) bool {
	full := analysis.Full(v.typ)
	return v.bounds.Within(analysis.Range{Lo: full.Lo + distance, Hi: full.Hi - distance})
}

// isPowerOfTwo reports whether v is a constant with one bit set.
func (v *value) isPowerOfTwo() bool {
	return v.isNumber() && bits.OnesCount64(uint64(v.bias)&v.typ.Mask()) == 1
}
