package analysis

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// A laneForm says how an integer depends on the lane: it is a base that the
// subgroup shares, plus a constant for each lane. Nil stands for no such form.
type laneForm struct {
	zeros   int      // the base is a multiple of 1<<zeros
	offsets []uint64 // one for each lane, or one for all
}

// exact is the zeros of a base that is zero.
const exact = 64

func formOfLanes(zeros int, offset func(lane int) uint64) *laneForm {
	f := &laneForm{zeros: min(zeros, exact), offsets: make([]uint64, kernel.SubgroupSize)}
	for lane := range f.offsets {
		f.offsets[lane] = offset(lane)
	}
	if f.varyingBits() == 0 {
		f.offsets = []uint64{f.offsets[0]}
	}
	return f
}

func (f *laneForm) at(lane int) uint64 { return f.offsets[lane%len(f.offsets)] }

func (f *laneForm) isUniform() bool { return f != nil && len(f.offsets) == 1 }

// isExact reports whether the integer depends on nothing but the lane.
func (f *laneForm) isExact() bool { return f != nil && f.zeros == exact }

// varyingBits returns the number of low bits that hold all differences between the offsets.
func (f *laneForm) varyingBits() int {
	var differences uint64
	for _, offset := range f.offsets {
		differences |= offset ^ f.offsets[0]
	}
	return bits.Len64(differences)
}

// alignment returns how many low bits of the uniform f, with n added, are known to be zero.
func (f *laneForm) alignment(n uint64) int { return min(f.zeros, bits.TrailingZeros64(f.offsets[0]+n)) }

// lanes finds what differs between the lanes of a subgroup. It follows positions
// through arithmetic, to see that t.X()/32 or t.LocalIndex() < 64 does not.
type lanes struct {
	k      *ir.Kernel
	forms  []*laneForm // by ID
	ranges func() *Bounds
}

func newLanes(k *ir.Kernel) *lanes {
	return &lanes{k, make([]*laneForm, k.NumValues()), sync.OnceValue(func() *Bounds { return Ranges(k) })}
}

func (l *lanes) varies(u *Uniformity, v *ir.Value) bool {
	switch v.Op {
	case ir.Ballot, ir.AssumeUniform:
		return false
	case ir.Shuffle:
		return u.Varying(v.Args[1])
	}
	var x, y *laneForm
	if len(v.Args) > 0 {
		x, y = l.formOf(u, v.Args[0]), l.formOf(u, v.Args[len(v.Args)-1])
	}
	if l.forms[v.ID] = l.derive(v, x, y); l.forms[v.ID] != nil {
		return !l.forms[v.ID].isUniform()
	}
	return variesInGroup(u, v) && !l.ignoresLanes(v, x, y)
}

func (l *lanes) formOf(u *Uniformity, v *ir.Value) *laneForm {
	switch {
	case !v.Type.IsInt():
		return nil
	case v.Op == ir.Const:
		return &laneForm{exact, []uint64{v.Imm}}
	case l.forms[v.ID] == nil && !u.Varying(v):
		return &laneForm{0, []uint64{0}}
	default:
		return l.forms[v.ID]
	}
}

// derive returns the form of v, given those of its first and last operands.
func (l *lanes) derive(v *ir.Value, x, y *laneForm) *laneForm {
	switch {
	case v.Op == ir.Local:
		return l.local(int(v.Imm))
	case v.Op == ir.Global:
		if f := l.local(int(v.Imm)); f != nil {
			return &laneForm{min(f.zeros, bits.TrailingZeros(uint(l.k.Group[v.Imm]))), f.offsets}
		}
	case v.Op == ir.Add && l.isLocalIndex(v, 0):
		return formOfLanes(bits.TrailingZeros(kernel.SubgroupSize), func(lane int) uint64 { return uint64(lane) })
	case x == nil || y == nil || !v.Type.IsInt():
	case v.Op.Unsigned() == ir.RemU && y.isExact() && y.isUniform() && bits.OnesCount64(y.at(0)) == 1:
		if mask := y.at(0) - 1; bits.Len64(mask) <= x.zeros && l.isUnsigned(v) {
			return formOfLanes(exact, func(lane int) uint64 { return x.at(lane) & mask })
		}
	default:
		return arithmeticForm(v, x, y)
	}
	return nil
}

func arithmeticForm(v *ir.Value, x, y *laneForm) *laneForm {
	apply := func(zeros int) *laneForm {
		return formOfLanes(zeros, func(lane int) uint64 { return ir.Eval(v.Op, v.Type, v.Args[0].Type, x.at(lane), y.at(lane), 0) })
	}
	constant, n := y.isExact() && y.isUniform(), y.at(0)
	switch op := v.Op; {
	case op == ir.Add || op == ir.Sub:
		return apply(min(x.zeros, y.zeros))
	case op == ir.Narrow:
		return apply(x.zeros)
	case (op == ir.SExt || op == ir.ZExt) && x.varyingBits() <= min(x.zeros, 31):
		zeros := min(x.zeros, 31)
		return formOfLanes(zeros, func(lane int) uint64 { return x.at(lane) & (1<<zeros - 1) })
	case op == ir.Mul && constant:
		return apply(x.zeros + bits.TrailingZeros64(n))
	case op == ir.Shl && constant && n < uint64(v.Type.Bits()):
		return apply(x.zeros + int(n))
	case op == ir.And && constant && bits.Len64(n) <= x.zeros:
		return apply(exact)
	default:
		return nil
	}
}

// ignoresLanes reports whether v, of x and y, cannot see the low bits in which the lanes differ.
func (l *lanes) ignoresLanes(v *ir.Value, x, y *laneForm) bool {
	// within reports whether all lanes of f lie in one aligned block of 1<<n numbers.
	within := func(f *laneForm, n int) bool { return f.varyingBits() <= min(n, f.zeros, v.Args[0].Type.Bits()-1) }
	if x == nil || y == nil || !x.isUniform() && !y.isUniform() {
		return false
	}
	switch op := v.Op.Unsigned(); {
	case op == ir.LtU && x.isUniform():
		return within(y, x.alignment(1))
	case op == ir.LeU && x.isUniform():
		return within(y, x.alignment(0))
	case !y.isUniform():
		return false
	case op == ir.LeU:
		return within(x, y.alignment(1))
	case op == ir.LtU || op == ir.And:
		return within(x, y.alignment(0))
	case op == ir.DivU:
		return within(x, y.alignment(0)) && l.isUnsigned(v)
	case op == ir.ShrU:
		return y.isExact() && y.at(0) < uint64(v.Type.Bits()) && within(x, int(y.at(0)))
	default:
		return false
	}
}

// isUnsigned reports whether a division's dividend is never negative.
func (l *lanes) isUnsigned(v *ir.Value) bool {
	return v.Op.IsUnsigned() || l.ranges().Operand(v, 0).Lo >= 0
}

// local returns the form of the position in the group along an axis, if the group's
// shape is fixed and subgroups tile it.
func (l *lanes) local(axis int) *laneForm {
	const n = kernel.SubgroupSize
	side, stride := l.k.Group[axis], 1
	if side == 0 {
		return nil
	}
	for _, lower := range l.k.Group[:axis] {
		stride *= lower
	}
	offset := func(lane int) uint64 { return uint64(lane / stride % side) }
	switch {
	case side == 1 || n%(stride*side) == 0:
		return formOfLanes(exact, offset)
	case stride%n == 0:
		return formOfLanes(0, offset)
	case n%stride == 0 && stride*side%n == 0:
		return formOfLanes(bits.TrailingZeros(uint(n/stride)), offset)
	default:
		return nil
	}
}

// isLocalIndex reports whether v numbers the group's threads along an axis and
// those after it, in the way that kernel.Thread.LocalIndex spells.
func (l *lanes) isLocalIndex(v *ir.Value, axis int) bool {
	is := func(x *ir.Value, op ir.Op) bool { return x.Op == op && x.Imm == uint64(axis) }
	joins := func(x *ir.Value, op ir.Op, f func(a, b *ir.Value) bool) bool {
		return x.Op == op && (f(x.Args[0], x.Args[1]) || f(x.Args[1], x.Args[0]))
	}
	side := l.k.Group[axis]
	switch {
	case !slices.ContainsFunc(l.k.Group[axis+1:], func(side int) bool { return side != 1 }):
		return is(v, ir.Local)
	case side == 1:
		return l.isLocalIndex(v, axis+1)
	}
	return joins(v, ir.Add, func(position, rows *ir.Value) bool {
		return is(position, ir.Local) && joins(rows, ir.Mul, func(size, row *ir.Value) bool {
			return (is(size, ir.GroupSize) || side > 0 && size.Is(int64(side))) && l.isLocalIndex(row, axis+1)
		})
	})
}
