package gpu

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// A borderTest is a comparison of x with a border of the grid, and the outcome that it
// has for the threads in the interior.
type borderTest struct {
	op    ir.Op
	a, b  *ir.Value
	holds bool
}

// maxLeftBorder is the greatest constant that is taken for a left border. Any other
// limit is taken for a right one.
const maxLeftBorder = 32

// interior returns k as the threads away from the left and right borders run it, and
// the tests that identify those threads. It only guesses which outcome of a comparison
// is the interior's. The tests are made at run time, so a wrong guess costs only
// speed.
//
// The tests' operands are speculable values of the result, made of positions, sizes
// and arguments. They may stand in no region.
func interior(k *ir.Kernel) (inner *ir.Kernel, tests []borderTest) {
	s := slopes{}
	inner = passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		if !v.Op.IsMinMax() && !v.Op.IsIntComparison() {
			return false
		}
		a, b := c.Get(v.Args[0]), c.Get(v.Args[1])
		if slope := s.of(a) - s.of(b); slope == 0 || math.IsNaN(slope) {
			return false
		}
		if v.Op.IsComparison() {
			e := borderTest{v.Op, a, b, s.guess(v.Op, a, b)}
			tests = append(tests, e)
			c.Set(v, c.Bool(e.holds))
			return true
		}
		if math.Abs(s.of(b)) > math.Abs(s.of(a)) {
			a, b = b, a
		}
		tests = append(tests, unclamped(v.Op, a, b))
		c.Set(v, a)
		return true
	})
	return inner, tests
}

// guess returns the likely outcome of a comparison whose sides differ in slope.
func (s slopes) guess(op ir.Op, a, b *ir.Value) bool {
	switch {
	case op == ir.Eq || op == ir.Ne:
		return op == ir.Ne
	case isLeftBorder(a) || isLeftBorder(b):
		return isLeftBorder(a)
	default:
		return s.of(a) > s.of(b)
	}
}

// unclamped returns the test under which the minimum or maximum of a and limit is a.
func unclamped(op ir.Op, a, limit *ir.Value) borderTest {
	e := borderTest{ir.LeS, a, limit, true}
	if op == ir.MinU || op == ir.MaxU {
		e.op = ir.LeU
	}
	if op == ir.MaxS || op == ir.MaxU {
		e.a, e.b = limit, a
	}
	return e
}

func isX(v *ir.Value) bool { return v.Op == ir.Global && v.Imm == 0 }

func isLeftBorder(v *ir.Value) bool { return v.Op == ir.Const && v.Int() <= maxLeftBorder }

// slopes remembers by about how much values grow from one x to the next. The slope is
// a NaN unless the value is speculable, and grows or falls steadily.
type slopes map[*ir.Value]float64

func (s slopes) of(v *ir.Value) float64 {
	slope, ok := s[v]
	if !ok {
		slope = s.compute(v)
		s[v] = slope
	}
	return slope
}

func (s slopes) compute(v *ir.Value) float64 {
	switch {
	case isX(v):
		return 1
	case v.Op != ir.Const && !v.Op.IsSpeculable() || v.Type.IsFloat():
		return math.NaN()
	}
	x := make([]float64, max(len(v.Args), 1))
	for i, a := range v.Args {
		x[i] = s.of(a)
	}
	switch {
	case !slices.ContainsFunc(x, func(slope float64) bool { return slope != 0 }) || v.Op == ir.SExt || v.Op == ir.ZExt || v.Op == ir.Narrow:
		return x[0]
	case v.Op == ir.Add:
		return x[0] + x[1]
	case v.Op == ir.Sub:
		return x[0] - x[1]
	case v.IsWithConst(ir.Mul):
		return x[0] * float64(v.Args[1].Int())
	case v.IsWithConst(ir.Shl):
		return math.Ldexp(x[0], int(v.Args[1].Imm%64))
	case v.IsWithConst(ir.ShrS) || v.IsWithConst(ir.ShrU):
		return math.Ldexp(x[0], -int(v.Args[1].Imm%64))
	case v.IsWithConst(ir.And) && v.Args[1].Imm < maxCoarsening:
		return x[0] * 0
	default:
		return math.NaN()
	}
}

// passesBorderTests appends whether a thread is in the interior, given its x and its
// position along the other axes.
func passesBorderTests(b *ir.Builder, tests []borderTest, x *ir.Value, position func(axis int) *ir.Value) *ir.Value {
	copies := map[*ir.Value]*ir.Value{}
	var get func(v *ir.Value) *ir.Value
	get = func(v *ir.Value) *ir.Value {
		switch {
		case copies[v] != nil:
		case v.Op == ir.Const:
			copies[v] = b.Const(v.Type, v.Imm)
		case isX(v):
			copies[v] = x
		case v.Op == ir.Global:
			copies[v] = position(int(v.Imm))
		default:
			like := ir.Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Imm: v.Imm, Obj: v.Obj}
			for _, a := range v.Args {
				like.Args = append(like.Args, get(a))
			}
			copies[v] = b.Emit(like)
		}
		return copies[v]
	}
	all := b.Bool(true)
	for _, e := range tests {
		outcome := b.Op(e.op, get(e.a), get(e.b))
		if !e.holds {
			outcome = b.Op(ir.Not, outcome)
		}
		all = b.Op(ir.And, all, outcome)
	}
	return all
}
