package opt

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// foldRanges drops the checks, branches and masks that range analysis decides,
// and picks cheaper forms of operations on small or natural numbers.
func foldRanges(k *ir.Kernel) *ir.Kernel {
	b := analysis.Ranges(k)
	return passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		switch {
		case v.Op == ir.Check:
			return b.Operand(v, 0).Lo == 1
		case v.Op == ir.If && b.Operand(v, 0).Lo == b.Operand(v, 0).Hi:
			cond := []*ir.Value{c.Int(ir.Bool, b.Operand(v, 0).Lo)}
			c.SetAll(v.Results, c.CopyConstruct(v, cond, func(r ir.Region, _ *ir.Value) { c.Region(r) }))
			return true
		case !v.Op.IsArithmetic():
			return false
		}
		cheap := cheaper(c, v, b)
		if cheap != nil {
			c.Set(v, cheap)
		}
		return cheap != nil
	})
}

var natural32 = analysis.Range{Lo: 0, Hi: math.MaxUint32}

// cheaper returns a replacement for the arithmetic v, or nil.
func cheaper(c *ir.Copier, v *ir.Value, b *analysis.Bounds) *ir.Value {
	if r := b.Of(v); r.Lo == r.Hi && !v.Type.IsFloat() {
		return c.Int(v.Type, r.Lo)
	}
	args, x, y := c.GetAll(v.Args), b.Operand(v, 0), b.Operand(v, 1)
	narrow := func(i int) *ir.Value { return c.Convert(ir.Narrow, ir.I32, args[i]) }
	switch op := v.Op; {
	case op == ir.Select && x.Lo == x.Hi:
		return args[2-x.Lo]
	case op == ir.And && y.Lo == y.Hi && y.Lo&(y.Lo+1) == 0 && x.Within(analysis.Range{Lo: 0, Hi: y.Lo}),
		op == ir.SExt8 && x.Within(analysis.Range{Lo: math.MinInt8, Hi: math.MaxInt8}),
		op == ir.SExt16 && x.Within(analysis.Range{Lo: math.MinInt16, Hi: math.MaxInt16}),
		(op == ir.MinS || op == ir.MinU && x.Lo >= 0) && x.Hi <= y.Lo,
		op == ir.MaxS && x.Lo >= y.Hi:
		return args[0]
	case op == ir.MinS && y.Hi <= x.Lo, op == ir.MaxS && y.Lo >= x.Hi:
		return args[1]
	case op.IsDivision() && x.Lo >= 0 && y.Lo >= 0:
		op = op.Unsigned()
		if v.Type == ir.I64 && x.Within(natural32) && y.Within(natural32) && !isPowerOfTwo(args[1]) {
			return c.Convert(ir.ZExt, ir.I64, c.Op(op, narrow(0), narrow(1)))
		}
		return c.Op(op, args...)
	case (op == ir.SToFloat || op == ir.UToFloat && x.Lo >= 0) && x.Within(analysis.Full(ir.I32)):
		if args[0].Type == ir.I64 {
			args[0] = narrow(0)
		}
		return c.Convert(ir.SToFloat, v.Type, args[0])
	default:
		return nil
	}
}

func isPowerOfTwo(v *ir.Value) bool { return v.Op == ir.Const && v.Imm&(v.Imm-1) == 0 }
