package legalize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A margin is how far a float32 keeps from underflow. Unless it is zero, infinite or a
// NaN, the float is at least 2^magnitude, and a multiple of 2^quantum. Products keep
// track of the first. Sums keep the second, however much cancels.
type margin struct{ magnitude, quantum int }

const (
	fractionBits = 23
	leastNormal  = -126
	leastQuantum = leastNormal - fractionBits

	// maxThreshold bounds what a test asks of an operand for the sake of later operations.
	// Where they need more, a result on the way is tested, which costs two instructions
	// and keeps all numbers above 10⁻¹² on the fast path. Less would not serve an FMA.
	maxThreshold = -40
)

var (
	anything = margin{leastQuantum, leastQuantum}
	normal   = margin{leastNormal, leastQuantum}
)

func atLeast(exponent int) margin    { return normal.and(margin{exponent, leastQuantum}) }
func multipleOf(exponent int) margin { return normal.and(margin{exponent, exponent}) }

func (m margin) and(n margin) margin {
	return margin{max(m.magnitude, n.magnitude), max(m.quantum, n.quantum)}
}

// threshold returns the magnitude from which all floats keep m.
func (m margin) threshold() int { return max(m.magnitude, m.quantum+fractionBits) }

// grain returns the quantum whose multiples all keep m.
func (m margin) grain() int { return max(m.magnitude, m.quantum) }

// marginOf returns the margin of v, if it is a finite constant other than zero.
func marginOf(v *ir.Value) (m margin, ok bool) {
	if v.Op != ir.Const || v.Type != ir.F32 || v.Float() == 0 || math.IsInf(v.Float(), 0) || math.IsNaN(v.Float()) {
		return m, false
	}
	fraction, exponent := math.Frexp(math.Abs(v.Float()))
	return margin{exponent - 1, exponent - 24 + bits.TrailingZeros32(uint32(fraction*(1<<24)))}, true
}

// operandMargins returns the margins of v's operands with which hardware that flushes gives
// the right result, and that result keeps want. If want is anything, a result that should
// be subnormal may come out as any zero. It returns nil if no margins would do.
func operandMargins(v *ir.Value, want margin) []margin {
	all := func(m margin) []margin { return slices.Repeat([]margin{m}, len(v.Args)) }
	exactTo := func(quantum int, m margin) []margin {
		if want.grain() > quantum {
			return nil
		}
		return all(m)
	}
	// factors gives the first two operands margins whose exponents add up to total.
	factors := func(total int, of func(margin) int, with func(int) margin) []margin {
		if want == anything {
			return []margin{normal, normal}
		}
		if m, ok := marginOf(v.Args[1]); ok {
			return []margin{with(total - of(m)), normal}
		}
		if m, ok := marginOf(v.Args[0]); ok {
			return []margin{normal, with(total - of(m))}
		}
		return []margin{with((total + 1) >> 1), with((total + 1) >> 1)}
	}
	hasConstantFrom := func(args []*ir.Value, magnitude int) bool {
		return slices.ContainsFunc(args, func(a *ir.Value) bool {
			m, ok := marginOf(a)
			return ok && m.magnitude >= magnitude
		})
	}

	switch v.Op {
	case ir.FAdd, ir.FSub:
		// A constant absorbs a subnormal, and only what is near its own size can cancel it.
		if hasConstantFrom(v.Args, max(want.grain(), leastNormal+2)+fractionBits+1) {
			return all(anything)
		}
		return all(multipleOf(want.grain()))
	case ir.FMul:
		return factors(want.threshold(), func(m margin) int { return m.magnitude }, atLeast)
	case ir.FMA:
		if hasConstantFrom(v.Args[2:], want.grain()+2*(fractionBits+1)) {
			return all(normal)
		}
		return append(factors(want.grain(), func(m margin) int { return m.quantum }, multipleOf), multipleOf(want.grain()))
	case ir.Sqrt:
		return all(atLeast(2 * want.threshold()))
	case ir.FDiv, ir.FloatConv, ir.ToHalf: // see testsResult
		return all(normal)
	case ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		if hasConstantFrom(v.Args, leastNormal+1) {
			return all(anything)
		}
		return all(normal)
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return exactTo(0, normal)
	case ir.SToFloat, ir.UToFloat, ir.FloatToS, ir.FloatToU:
		return exactTo(0, anything)
	case ir.FromHalf:
		return exactTo(-24, anything)
	default:
		panic("legalize: nothing says how " + v.Op.String() + " underflows")
	}
}

// An underflow says which float32 values of a kernel must be tested, so that no other
// needs to be.
type underflow struct {
	// wanted is the margin that a value's users need.
	wanted map[*ir.Value]margin
	// reliesOn lists the values that must keep their margins for an operation to be right.
	reliesOn map[*ir.Value][]*ir.Value
	// derived marks the results that keep their margins if their operands do. Other values
	// are tested by those who rely on them.
	derived map[*ir.Value]bool
	// hopeless marks the operations with a constant that is too small for the hardware.
	hopeless map[*ir.Value]bool
}

// analyzeUnderflow passes margins from each value's users back to its operands.
func analyzeUnderflow(k *ir.Kernel) *underflow {
	u := &underflow{map[*ir.Value]margin{}, map[*ir.Value][]*ir.Value{}, map[*ir.Value]bool{}, map[*ir.Value]bool{}}
	var values []*ir.Value
	k.Body.Walk(func(v *ir.Value) { values = append(values, v) })
	for _, v := range slices.Backward(values) {
		if changesSign(v) || computesFloat32(v) && u.plan(v) {
			continue
		}
		for _, a := range v.Args { // v sees all their bits
			if a = withoutSign(a); a.Type == ir.F32 && computesFloat32(a) {
				u.want(a, normal)
			}
		}
	}
	return u
}

// plan decides what the operation v asks of its operands. It reports whether the hardware can do v.
func (u *underflow) plan(v *ir.Value) bool {
	want := u.margin(v)
	margins := operandMargins(v, want)
	costly := slices.ContainsFunc(margins, func(m margin) bool { return m.threshold() > maxThreshold })
	if u.derived[v] = margins != nil && constantsKeep(v, margins) && (!costly || want == normal); !u.derived[v] {
		margins = operandMargins(v, normal)
	}
	if !constantsKeep(v, margins) {
		u.hopeless[v] = true
		return false
	}
	for i, a := range v.Args {
		if a = withoutSign(a); a.Type == ir.F32 && a.Op != ir.Const && margins[i] != anything {
			u.want(a, margins[i])
			u.reliesOn[v] = append(u.reliesOn[v], a)
		}
	}
	return true
}

func constantsKeep(v *ir.Value, margins []margin) bool {
	for i, a := range v.Args {
		if m, ok := marginOf(a); ok && m.and(margins[i]) != m {
			return false
		}
	}
	return true
}

func (u *underflow) margin(v *ir.Value) margin {
	if m, ok := u.wanted[v]; ok {
		return m
	}
	return anything
}

func (u *underflow) want(v *ir.Value, m margin) { u.wanted[v] = u.margin(v).and(m) }

// testsResult reports whether v is a quotient or a narrowed float64 that must keep a
// margin. No margin of its operands would ensure that.
func (u *underflow) testsResult(v *ir.Value) bool {
	return (v.Op == ir.FDiv || v.Op == ir.FloatConv) && u.margin(v) != anything && !u.hopeless[v]
}

// needsTest reports whether the hardware's result for v can be used only after a test.
func (u *underflow) needsTest(v *ir.Value) bool { return len(u.reliesOn[v]) > 0 || u.testsResult(v) }

func computesFloat32(v *ir.Value) bool {
	r, ok := ir.RoutineFor(v)
	return ok && r.Uses(ir.F32)
}

func changesSign(v *ir.Value) bool { return v.Op == ir.FNeg || v.Op == ir.FAbs }

// withoutSign returns the value that v has its magnitude from.
func withoutSign(v *ir.Value) *ir.Value {
	for changesSign(v) {
		v = v.Args[0]
	}
	return v
}
