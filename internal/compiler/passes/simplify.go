package passes

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Simplify is [ir.Rewrite] with the algebraic rules, followed by [DCE].
func Simplify(k *ir.Kernel, rewrite func(*ir.Copier, *ir.Value) bool) *ir.Kernel {
	return DCE(ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if c.Simplify == nil {
			c.Simplify = Rules{Builder: c.Builder}.Apply
		}
		return rewrite != nil && rewrite(c, v)
	}))
}

// Rules are identities that hold for every operand. The builder has put any
// constant of a commutative operation second. Few hold for floats: x+0, x*0 and
// x-x all depend on x.
type Rules struct{ *ir.Builder }

// Apply is a function for [ir.Builder.Simplify].
func (r Rules) Apply(op ir.Op, t ir.Type, args []*ir.Value) *ir.Value {
	switch x := args[0]; {
	case op == ir.Select:
		return r.choice(x, args[1], args[2])
	case len(args) == 1:
		return r.unary(op, t, x)
	case op == ir.FDiv && args[1].Op == ir.Const:
		return r.reciprocal(x, args[1])
	case op.IsCommutative() && exchanges(x, args[1]):
		return r.Op(op, x.Args[1], x.Args[2])
	case x.Type.IsFloat():
		return nil
	case op.IsComparison():
		return r.comparison(op, x, args[1])
	case x == args[1] && (op == ir.Sub || op == ir.Xor):
		return r.Zero(t)
	case x == args[1] && (op == ir.And || op == ir.Or || op.IsMinMax()):
		return x
	case args[1].Op == ir.Const:
		return r.withConstant(op, x, args[1])
	default:
		return r.sum(op, x, args[1])
	}
}

// exchanges reports whether x and y are the same two values, in an order that a condition selects.
func exchanges(x, y *ir.Value) bool {
	return x.Op == ir.Select && y.Op == ir.Select && x.Args[0] == y.Args[0] && x.Args[1] == y.Args[2] && x.Args[2] == y.Args[1]
}

// sum moves constants outward, where they join each other and address modes.
func (r Rules) sum(op ir.Op, x, y *ir.Value) *ir.Value {
	switch {
	case op == ir.Sub && x.Op == ir.Add && x.Args[0] == y:
		return x.Args[1]
	case op == ir.Sub && x.Op == ir.Add && x.Args[1] == y:
		return x.Args[0]
	case op != ir.Add && op != ir.Sub:
		return nil
	case x.IsWithConst(ir.Add):
		return r.Op(ir.Add, r.Op(op, x.Args[0], y), x.Args[1])
	case y.IsWithConst(ir.Add):
		return r.Op(op, r.Op(op, x, y.Args[0]), y.Args[1])
	default:
		return nil
	}
}

func (r Rules) withConstant(op ir.Op, x, c *ir.Value) *ir.Value {
	power := bits.OnesCount64(c.Imm) == 1
	switch {
	case c.Is(0) && (op == ir.Mul || op == ir.And), c.Is(-1) && op == ir.Or:
		return c
	case c.Is(0) && (op == ir.Or || op == ir.Xor || op.IsShift()), c.Is(-1) && op == ir.And, c.Is(1) && op == ir.DivS:
		return x
	case c.Is(1) && op == ir.RemS:
		return r.Zero(x.Type)
	case op == ir.Xor && x.Type == ir.Bool:
		return r.Op(ir.Not, x)
	case op == ir.Sub:
		return r.OpInt(ir.Add, x, -c.Int())
	case op == ir.DivU && power:
		return r.OpInt(ir.ShrU, x, int64(bits.TrailingZeros64(c.Imm)))
	case op == ir.RemU && power:
		return r.OpInt(ir.And, x, c.Int()-1)
	case op == ir.Mul && x.IsWithConst(ir.Add):
		return r.Op(ir.Add, r.Op(ir.Mul, x.Args[0], c), r.Op(ir.Mul, x.Args[1], c))
	case x.IsWithConst(op) && op.IsAssociative():
		return r.Op(op, x.Args[0], r.Op(op, x.Args[1], c))
	default:
		return nil
	}
}

func (r Rules) comparison(op ir.Op, x, y *ir.Value) *ir.Value {
	switch {
	case x == y:
		return r.Bool(op == ir.Eq || op == ir.LeS || op == ir.LeU)
	case y.Op == ir.Const && x.Op == ir.Select && x.Args[1].Op == ir.Const && x.Args[2].Op == ir.Const:
		return r.Op(ir.Select, x.Args[0], r.Op(op, x.Args[1], y), r.Op(op, x.Args[2], y))
	default:
		return nil
	}
}

func (r Rules) choice(cond, x, y *ir.Value) *ir.Value {
	switch {
	case x == y:
		return x
	case cond.Op == ir.Not:
		return r.Op(ir.Select, cond.Args[0], y, x)
	case x.Type != ir.Bool:
		return nil
	case y.Is(0):
		return r.Op(ir.And, cond, x)
	case x.Is(1):
		return r.Op(ir.Or, cond, y)
	case x.Is(0):
		return r.Op(ir.And, r.Op(ir.Not, cond), y)
	case y.Is(1):
		return r.Op(ir.Or, r.Op(ir.Not, cond), x)
	default:
		return nil
	}
}

// sameInFloat32 lists the f for which float32(f(float64(x))) is f(x). They are exact,
// but for the square root, where 53 bits are enough to make two roundings one.
var sameInFloat32 = []ir.Op{ir.Sqrt, ir.FNeg, ir.FAbs, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven}

func (r Rules) unary(op ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case op == x.Op && (op == ir.Not || op == ir.FNeg || op == ir.Bitcast),
		op == ir.Narrow && (x.Op == ir.SExt || x.Op == ir.ZExt),
		op == ir.FloatConv && t == ir.F32 && x.Op == ir.FloatConv:
		return x.Args[0]
	case op == ir.Canonicalize && x.Op == ir.Canonicalize:
		return x
	case op == ir.ToHalf && x.Op == ir.Canonicalize:
		return r.Convert(op, t, x.Args[0])
	case op == ir.Not && x.Op.IsIntComparison():
		return r.Op(x.Op.Negated(), x.Args[1], x.Args[0])
	case op == ir.FloatConv && t == ir.F32 && slices.Contains(sameInFloat32, x.Op) && x.Args[0].Op == ir.FloatConv:
		return r.Op(x.Op, x.Args[0].Args[0])
	case (op == ir.SToFloat && x.Op == ir.SExt) || (op == ir.UToFloat && x.Op == ir.ZExt):
		return r.Convert(op, t, x.Args[0])
	default:
		return nil
	}
}

// reciprocal divides by a power of two by multiplying, which rounds alike.
func (r Rules) reciprocal(x, c *ir.Value) *ir.Value {
	divisor := c.Float()
	if fraction, exp := math.Frexp(divisor); math.Abs(fraction) != 0.5 || exp < -100 || exp > 100 {
		return nil
	}
	return r.Op(ir.FMul, x, r.Float(x.Type, 1/divisor))
}
