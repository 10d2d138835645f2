package analysis

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Range is the set of integers from Lo to Hi, both included. It describes an
// integer value read as signed, or a Bool as 0 or 1.
type Range struct{ Lo, Hi int64 }

// Full returns the range of every value of type t.
func Full(t ir.Type) Range {
	switch t {
	case ir.Bool:
		return Range{0, 1}
	case ir.I32:
		return Range{math.MinInt32, math.MaxInt32}
	default:
		return Range{math.MinInt64, math.MaxInt64}
	}
}

// Within reports whether all of r lies in s.
func (r Range) Within(s Range) bool { return s.Lo <= r.Lo && r.Hi <= s.Hi }

// Has reports whether n lies in r.
func (r Range) Has(n int64) bool { return r.Lo <= n && n <= r.Hi }

// Union returns the least range that holds r and s.
func (r Range) Union(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

// Meet returns the common part of r and s. If there is none, the code in
// question never runs, and r is as good as anything.
func (r Range) Meet(s Range) Range {
	if m := (Range{max(r.Lo, s.Lo), min(r.Hi, s.Hi)}); m.Lo <= m.Hi {
		return m
	}
	return r
}

// corners applies f, which is monotonic in each operand, to the ends of a and
// b. It fails if f overflows.
func corners(a, b Range, f func(x, y int64) (int64, bool)) (Range, bool) {
	r := Range{math.MaxInt64, math.MinInt64}
	for _, c := range [...][2]int64{{a.Lo, b.Lo}, {a.Lo, b.Hi}, {a.Hi, b.Lo}, {a.Hi, b.Hi}} {
		n, ok := f(c[0], c[1])
		if !ok {
			return r, false
		}
		r = r.Union(Range{n, n})
	}
	return r, true
}

func add(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) }
func sub(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }
func div(x, y int64) (int64, bool) { return x / y, true }
func shl(x, y int64) (int64, bool) { return x << y, x<<y>>y == x }
func shr(x, y int64) (int64, bool) { return x >> y, true }

func mul(x, y int64) (int64, bool) {
	small := x == int64(int32(x)) && y == int64(int32(y))
	return x * y, small || x == 0 || x*y/x == y && (x != -1 || y != math.MinInt64)
}

// Arithmetic returns the range of op's integer result, of type t, on operands
// in a and b.
func Arithmetic(op ir.Op, t ir.Type, a, b Range) Range {
	if r, ok := unwrapped(op, t, a, b); ok && r.Within(Full(t)) {
		return r
	}
	return Full(t)
}

// unwrapped is Arithmetic as if nothing wrapped. It may fail.
func unwrapped(op ir.Op, t ir.Type, a, b Range) (Range, bool) {
	natural := a.Lo >= 0 && b.Lo >= 0
	if op.IsShift() && !b.Within(Range{0, int64(t.Bits() - 1)}) {
		return Range{}, false
	}
	switch op {
	case ir.Add:
		return corners(a, b, add)
	case ir.Sub:
		return corners(a, b, sub)
	case ir.Mul:
		return corners(a, b, mul)
	case ir.Shl:
		return corners(a, b, shl)
	case ir.ShrS:
		return corners(a, b, shr)
	case ir.ShrU:
		if a.Lo < 0 {
			return Range{0, int64(t.Mask() >> b.Lo)}, b.Lo > 0
		}
		return corners(a, b, shr)
	case ir.And:
		if a.Lo < 0 {
			return Range{0, b.Hi}, b.Lo >= 0
		}
		if b.Lo < 0 {
			return Range{0, a.Hi}, true
		}
		return Range{0, min(a.Hi, b.Hi)}, true
	case ir.Or, ir.Xor:
		return Range{0, 1<<bits.Len64(uint64(a.Hi|b.Hi)) - 1}, natural
	case ir.MinS:
		return Range{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}, true
	case ir.MaxS:
		return Range{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}, true
	case ir.MinU:
		if !natural {
			return Range{0, b.Hi}, b.Lo >= 0
		}
		return unwrapped(ir.MinS, t, a, b)
	case ir.MaxU:
		return Range{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}, natural
	case ir.DivS, ir.DivU:
		if b.Lo < 0 || op == ir.DivU && a.Lo < 0 {
			return Range{}, false
		}
		return corners(a, Range{max(b.Lo, 1), max(b.Hi, 1)}, div)
	case ir.RemS:
		r := Range{min(a.Lo, 0), max(a.Hi, 0)}
		if b.Lo >= 0 && b.Hi > 0 {
			r = r.Meet(Range{1 - b.Hi, b.Hi - 1})
		}
		return r, true
	case ir.RemU:
		if natural && b.Hi > a.Hi {
			return Range{0, a.Hi}, true
		}
		return Range{0, b.Hi - 1}, b.Lo >= 0 && b.Hi > 0
	case ir.Clz, ir.Popcount:
		return Range{0, int64(t.Bits())}, true
	case ir.SExt, ir.Narrow:
		return a, true
	case ir.ZExt:
		return keepWithin(a, Range{0, math.MaxUint32}), true
	case ir.ToHalf:
		return OfMem(ir.MemU16), true
	case ir.SExt8:
		return keepWithin(a, OfMem(ir.MemS8)), true
	case ir.SExt16:
		return keepWithin(a, OfMem(ir.MemS16)), true
	default:
		return Range{}, false
	}
}

// keepWithin is the range of an operation that maps everything into s, and
// leaves what is already there alone.
func keepWithin(r, s Range) Range {
	if r.Within(s) {
		return r
	}
	return s
}

// OfMem returns the range of what a load of m gives.
func OfMem(m ir.Mem) Range {
	switch m {
	case ir.MemU8:
		return Range{0, math.MaxUint8}
	case ir.MemS8:
		return Range{math.MinInt8, math.MaxInt8}
	case ir.MemU16:
		return Range{0, math.MaxUint16}
	case ir.MemS16:
		return Range{math.MinInt16, math.MaxInt16}
	default:
		return Full(m.Type())
	}
}
