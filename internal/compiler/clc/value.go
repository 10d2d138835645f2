package clc

import (
	"fmt"
	"math"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// operators gives the operations that are one binary operator.
var operators = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.Shl: "<<", ir.ShrS: ">>", ir.ShrU: ">>", ir.DivS: "/", ir.DivU: "/", ir.RemS: "%", ir.RemU: "%",
	ir.FAdd: "+", ir.FSub: "-", ir.FMul: "*", ir.FDiv: "/",
	ir.Eq: "==", ir.Ne: "!=", ir.LtS: "<", ir.LeS: "<=", ir.LtU: "<", ir.LeU: "<=",
	ir.FEq: "==", ir.FNe: "!=", ir.FLt: "<", ir.FLe: "<=",
}

// functions gives those that are one built-in function.
var functions = map[ir.Op]string{
	ir.MulHiU: "mul_hi", ir.MinS: "min", ir.MinU: "min", ir.MaxS: "max", ir.MaxU: "max", ir.Clz: "clz", ir.Popcount: "popcount",
	ir.FMA: "fma", ir.Sqrt: "sqrt", ir.FAbs: "fabs", ir.Floor: "floor", ir.Ceil: "ceil", ir.Trunc: "trunc", ir.RoundEven: "rint",
}

// signed holds the operations that read their operands as signed.
var signed = map[ir.Op]bool{
	ir.ShrS: true, ir.MinS: true, ir.MaxS: true, ir.DivS: true, ir.RemS: true, ir.LtS: true, ir.LeS: true,
	ir.SToFloat: true, ir.AtomicMinS: true, ir.AtomicMaxS: true,
}

var signedTypes = [...]string{ir.I32: "int", ir.I64: "long"}

// value returns the expression for an operation that only gives a value.
func (p *printer) value(v *ir.Value) expr {
	switch v.Op {
	case ir.Arg:
		return p.argument(v)
	case ir.LocalID, ir.GroupID, ir.LocalSize:
		return p.builtin(v)
	case ir.GetVar:
		return p.variable(v, v.Type)
	case ir.FaultSite:
		p.line("%s", spell.Site(p.k.Sites[v.Imm]))
		return literal(ir.I32, v.Imm)
	case ir.Call:
		return p.callRoutine(v)
	case ir.Pack:
		return p.pack(v)
	case ir.Extract:
		return p.extract(v)
	case ir.Mul:
		if index, size := v.Args[0], v.Args[1]; index.Op == ir.SExt && p.inline[index.ID] && size.Op == ir.Const && size.Imm <= math.MaxInt32 {
			p.include("extend")
			return call("scale32", p.operand(index.Args[0]), literal(ir.I32, size.Imm))
		}
	}
	x := p.operands(v.Args)
	if signed[v.Op] {
		for i, a := range v.Args {
			x[i] = asSigned(a, x[i])
		}
	}
	if signed[v.Op] && v.Type == v.Args[0].Type {
		return cast(types[v.Type], p.arithmetic(v, x))
	}
	return p.arithmetic(v, x)
}

// extend returns x with its sign extended, if mem is a small signed integer.
func (p *printer) extend(mem ir.Mem, x expr) expr {
	if mem != ir.MemS8 && mem != ir.MemS16 {
		return x
	}
	p.include("extend")
	return call(fmt.Sprint("extend", 8*mem.Size()), x)
}

// asSigned returns the integer v, which is spelled e, with a signed type.
func asSigned(v *ir.Value, e expr) expr {
	if n := v.Int(); v.Op == ir.Const && -1<<20 < n && n < 1<<20 {
		return atom("%d%s", n, map[ir.Type]string{ir.I64: "L"}[v.Type])
	}
	return cast(signedTypes[v.Type], e)
}

func (p *printer) arithmetic(v *ir.Value, x []expr) expr {
	t := v.Type
	switch {
	case operators[v.Op] != "":
		return compound("%s %s %s", x[0].term(), operators[v.Op], x[1].term())
	case functions[v.Op] != "":
		return call(functions[v.Op], x...)
	}
	switch v.Op {
	case ir.FNeg:
		return compound("-%s", x[0].term())
	case ir.Not:
		return atom("!%s", x[0].term())
	case ir.Select:
		return compound("%s ? %s : %s", x[0].term(), x[1].term(), x[2].term())
	case ir.DivSmall:
		p.include("quotient")
		return call("small_quotient", x[0], x[1], floatLiteral(ir.F32, ir.QuotientBias))
	case ir.Canonicalize:
		return compound("%[1]s == %[1]s ? %[1]s : %[2]s", x[0].term(), literal(t, t.NaN()))
	case ir.SExt8:
		return p.extend(ir.MemS8, x[0])
	case ir.SExt16:
		return p.extend(ir.MemS16, x[0])
	case ir.SExt:
		p.include("extend")
		return call("extend32", x[0])
	case ir.FloatToS, ir.FloatToU:
		return p.saturate(v, x[0].term())
	case ir.FromHalf:
		p.include("half")
		return call("from_half", x[0])
	case ir.ToHalf:
		p.include("half")
		return call("to_half", x[0])
	case ir.Bitcast:
		return call("as_"+types[t], x[0])
	case ir.ZExt, ir.Narrow, ir.SToFloat, ir.UToFloat, ir.FloatConv: // these mean in C what they mean in the IR
		return cast(types[t], x[0])
	default:
		return p.unknown(v)
	}
}

// saturate converts the float x to an integer. Drivers' saturating conversions
// disagree about NaN and about the ends of the range, so it does without them.
func (p *printer) saturate(v *ir.Value, x string) expr {
	t := v.Type
	float := func(f float64) string { return floatLiteral(v.Args[0].Type, f).term() }
	if v.Op == ir.FloatToU {
		return compound("%[1]s >= %[2]s ? %[3]s : %[1]s > 0 ? (%[4]s)%[1]s : 0",
			x, float(math.Ldexp(1, t.Bits())), literal(t, t.Mask()), types[t])
	}
	top := math.Ldexp(1, t.Bits()-1)
	return compound("%[1]s >= %[2]s ? %[3]s : %[1]s > %[4]s ? (%[5]s)(%[6]s)%[1]s : %[1]s < 0 ? %[7]s : 0",
		x, float(top), literal(t, t.Mask()>>1), float(-top), types[t], signedTypes[t], literal(t, t.Mask()>>1+1))
}

func cast(to string, x expr) expr { return atom("(%s)%s", to, x.term()) }

func call(function string, args ...expr) expr {
	texts := make([]string, len(args))
	for i, a := range args {
		texts[i] = a.text
	}
	return atom("%s(%s)", function, strings.Join(texts, ", "))
}
