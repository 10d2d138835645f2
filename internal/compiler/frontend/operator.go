package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

func (l *lowerer) unary(e *ast.UnaryExpr, t *typ) value {
	if e.Op == token.AND {
		return l.address(t, l.locate(e.X))
	}
	x := l.expr(e.X)
	out := value{typ: t}
	for _, v := range x.parts {
		switch {
		case e.Op == token.NOT:
			v = l.Op(ir.Not, v)
		case e.Op == token.XOR:
			v = l.wrap(t, l.OpInt(ir.Xor, v, -1))
		case e.Op == token.SUB && t.kind == kindInt:
			v = l.wrap(t, l.Op(ir.Sub, l.Zero(v.Type), v))
		case e.Op == token.SUB:
			v = l.Op(ir.FNeg, v)
		}
		out.parts = append(out.parts, v)
	}
	return out
}

func (l *lowerer) binary(e *ast.BinaryExpr, t *typ) value {
	x := l.expr(e.X)
	switch e.Op {
	case token.LAND, token.LOR:
		return scalar(t, l.shortCircuit(x.parts[0], e.Op == token.LOR, e.X.Pos(), func() *ir.Value { return l.number(e.Y) }))
	case token.EQL:
		return scalar(t, l.equal(x, l.expr(e.Y), e.OpPos))
	case token.NEQ:
		return scalar(t, l.Op(ir.Not, l.equal(x, l.expr(e.Y), e.OpPos)))
	case token.LSS, token.LEQ:
		return scalar(t, l.less(x, l.expr(e.Y), e.Op == token.LEQ))
	case token.GTR, token.GEQ:
		return scalar(t, l.less(l.expr(e.Y), x, e.Op == token.GEQ))
	default:
		return l.arithmetic(e.Op, x, l.rightOperand(e.Op, e.Y), e.OpPos)
	}
}

// rightOperand is expr, but for a constant shift count, which may fit no type.
func (l *lowerer) rightOperand(op token.Token, e ast.Expr) value {
	c := l.frame.Types[e].Value
	if c == nil || op != token.SHL && op != token.SHR {
		return l.expr(e)
	}
	if widest := constant.MakeInt64(64); constant.Compare(constant.ToInt(c), token.GTR, widest) {
		c = widest
	}
	return l.constant(intType, c)
}

// shortCircuit returns x if that equals decisive, and otherwise evaluates y.
func (l *lowerer) shortCircuit(x *ir.Value, decisive bool, pos token.Pos, y func() *ir.Value) *ir.Value {
	then := func(self *ir.Value) { l.Break(self, y()) }
	otherwise := func(self *ir.Value) { l.Break(self, l.Bool(decisive)) }
	if decisive {
		then, otherwise = otherwise, then
	}
	l.spend(pos)
	if results := l.If(x, then, otherwise); len(results) > 0 {
		return results[0]
	}
	return x // unreachable
}

func (l *lowerer) less(x, y value, orEqual bool) *ir.Value {
	ops := [2]ir.Op{ir.LtU, ir.LeU}
	if x.kind == kindFloat {
		ops = [2]ir.Op{ir.FLt, ir.FLe}
	} else if x.signed {
		ops = [2]ir.Op{ir.LtS, ir.LeS}
	}
	if orEqual {
		return l.Op(ops[1], x.parts[0], y.parts[0])
	}
	return l.Op(ops[0], x.parts[0], y.parts[0])
}

func (l *lowerer) equal(x, y value, pos token.Pos) *ir.Value {
	if x.kind == kindNil {
		x, y = y, x
	}
	same := func(a, b *ir.Value) *ir.Value {
		switch a.Type {
		case ir.F32, ir.F64:
			return l.Op(ir.FEq, a, b)
		case ir.Bool:
			return l.Op(ir.Not, l.Op(ir.Xor, a, b))
		case ir.Ref:
			// Two arguments may be the same memory under different references.
			l.refuse(pos, "in a kernel a pointer can be compared only with nil; compare indexes")
		}
		return l.Op(ir.Eq, a, b)
	}
	switch {
	case x.kind == kindFunc:
		return l.Bool(x.fn == nil)
	case y.kind == kindNil:
		return l.Op(ir.Eq, x.parts[partRef], l.Zero(ir.Ref))
	case len(x.parts) == 1:
		return same(x.parts[0], y.parts[0])
	}
	a, b, all := l.view(x), l.view(y), l.spill("", boolType, scalar(boolType, l.Bool(true)))
	l.eachScalar(x.typ, false, func(offset *ir.Value, mem ir.Mem) {
		this := same(l.loadAt(a, offset, mem), l.loadAt(b, offset, mem))
		l.store(all, scalar(boolType, l.Op(ir.And, l.load(all).parts[0], this)))
	})
	return l.load(all).parts[0]
}

var (
	floatOps = map[token.Token]ir.Op{token.ADD: ir.FAdd, token.SUB: ir.FSub, token.MUL: ir.FMul, token.QUO: ir.FDiv}
	intOps   = map[token.Token]ir.Op{token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor}
)

// arithmetic applies a binary operator whose result has the type of x.
func (l *lowerer) arithmetic(op token.Token, x, y value, pos token.Pos) value {
	l.spend(pos)
	a, b := x.parts[0], y.parts[0]
	var r *ir.Value
	switch {
	case x.kind == kindComplex:
		return l.complexArithmetic(op, x, y, pos)
	case x.kind == kindFloat:
		return scalar(x.typ, l.Op(floatOps[op], a, b))
	case op == token.SHL || op == token.SHR:
		r = l.shift(op, x, y, pos)
	case op == token.QUO || op == token.REM:
		r = l.divide(op, x, b, pos)
	case op == token.AND_NOT:
		r = l.Op(ir.And, a, l.OpInt(ir.Xor, b, -1))
	default:
		r = l.Op(intOps[op], a, b)
	}
	return scalar(x.typ, l.wrap(x.typ, r))
}

// wrap brings an I32 back into the range of a smaller type.
func (l *lowerer) wrap(t *typ, v *ir.Value) *ir.Value {
	switch t.mem {
	case ir.MemS8:
		return l.Op(ir.SExt8, v)
	case ir.MemS16:
		return l.Op(ir.SExt16, v)
	case ir.MemU8, ir.MemU16:
		return l.OpInt(ir.And, v, 1<<(8*t.size)-1)
	default:
		return v
	}
}

func (l *lowerer) shift(op token.Token, x, count value, pos token.Pos) *ir.Value {
	a, n := x.parts[0], count.parts[0]
	if count.signed {
		l.enforce(l.shiftCheck(count, pos))
	}
	width := int64(a.Type.Bits())
	if op == token.SHR && x.signed {
		return l.Op(ir.ShrS, a, l.resize(scalar(count.typ, l.OpInt(ir.MinU, n, width-1)), a.Type))
	}
	shift := ir.Shl
	if op == token.SHR {
		shift = ir.ShrU
	}
	return l.Op(ir.Select, l.OpInt(ir.LtU, n, width), l.Op(shift, a, l.resize(count, a.Type)), l.Zero(a.Type))
}

func (l *lowerer) divide(op token.Token, x value, b *ir.Value, pos token.Pos) *ir.Value {
	l.enforce(pendingCheck{cond: l.OpInt(ir.Ne, b, 0), pos: pos, cause: "integer divide by zero"})
	a := x.parts[0]
	switch {
	case !x.signed && op == token.QUO:
		return l.Op(ir.DivU, a, b)
	case !x.signed:
		return l.Op(ir.RemU, a, b)
	}
	// MinInt / -1 traps on some machines, so divide -a by 1 instead.
	flip := l.OpInt(ir.Eq, b, -1)
	b = l.Op(ir.Select, flip, l.Int(b.Type, 1), b)
	if op == token.REM {
		return l.Op(ir.RemS, a, b)
	}
	return l.Op(ir.DivS, l.Op(ir.Select, flip, l.Op(ir.Sub, l.Zero(a.Type), a), a), b)
}

func (l *lowerer) complexArithmetic(op token.Token, x, y value, pos token.Pos) value {
	a, b, c, d := x.parts[0], x.parts[1], y.parts[0], y.parts[1]
	var re, im *ir.Value
	switch op {
	case token.MUL:
		re = l.Op(ir.FSub, l.Op(ir.FMul, a, c), l.Op(ir.FMul, b, d))
		im = l.Op(ir.FAdd, l.Op(ir.FMul, a, d), l.Op(ir.FMul, b, c))
	case token.QUO:
		t := x.fields[0].typ
		q := l.support("divide", t, pos, scalar(t, a), scalar(t, b), scalar(t, c), scalar(t, d))
		re, im = q[0].parts[0], q[1].parts[0]
	default:
		re, im = l.Op(floatOps[op], a, c), l.Op(floatOps[op], b, d)
	}
	return value{typ: x.typ, parts: []*ir.Value{re, im}}
}

// minMax is the built-in min or max of two numbers.
func (l *lowerer) minMax(greatest bool, t *typ, a, b *ir.Value) *ir.Value {
	switch {
	case t.kind == kindFloat:
		return l.floatMinMax(greatest, a, b)
	case greatest && t.signed:
		return l.Op(ir.MaxS, a, b)
	case greatest:
		return l.Op(ir.MaxU, a, b)
	case t.signed:
		return l.Op(ir.MinS, a, b)
	default:
		return l.Op(ir.MinU, a, b)
	}
}

// floatMinMax lets a NaN win, and orders -0 below +0.
func (l *lowerer) floatMinMax(greatest bool, a, b *ir.Value) *ir.Value {
	beats := func(op ir.Op, x, y *ir.Value) *ir.Value {
		if greatest {
			x, y = y, x
		}
		return l.Op(op, x, y)
	}
	if a.Op == ir.Const {
		a, b = b, a
	}
	if b.Op == ir.Const && l.Op(ir.FEq, b, b).Is(1) {
		// A constant that is no NaN needs one comparison. It wins a tie unless
		// it is the zero that loses to the other zero.
		op := ir.FLe
		if negative := l.bits(b).Int() < 0; negative == greatest {
			op = ir.FLt
		}
		return l.Op(ir.Select, beats(op, b, a), b, a)
	}
	// What is left over is equal or has a NaN. The union of the bits is then
	// the lesser zero, or a NaN.
	either := func(x, y *ir.Value) *ir.Value {
		return l.Convert(ir.Bitcast, a.Type, l.Op(ir.Or, l.bits(x), l.bits(y)))
	}
	var tie *ir.Value
	if greatest {
		tie = l.Op(ir.FNeg, either(l.Op(ir.FNeg, a), l.Op(ir.FNeg, b)))
	} else {
		tie = either(a, b)
	}
	return l.Op(ir.Select, beats(ir.FLt, a, b), a, l.Op(ir.Select, beats(ir.FLt, b, a), b, tie))
}

// bits returns a float's bits as they are, which for a NaN is unspecified.
func (l *lowerer) bits(x *ir.Value) *ir.Value {
	if x.Type == ir.F32 {
		return l.Convert(ir.Bitcast, ir.I32, x)
	}
	return l.Convert(ir.Bitcast, ir.I64, x)
}
