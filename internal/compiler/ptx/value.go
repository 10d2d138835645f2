package ptx

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/spell"
)

// instructions gives the operations that are one instruction. A # stands for
// the width of the result, and a ? for that of the first operand.
var instructions = map[ir.Op]string{
	ir.Add: "add.s#", ir.Sub: "sub.s#", ir.Mul: "mul.lo.s#", ir.MulHiU: "mul.hi.u#",
	ir.And: "and.b#", ir.Or: "or.b#", ir.Xor: "xor.b#",
	ir.Shl: "shl.b#", ir.ShrS: "shr.s#", ir.ShrU: "shr.u#",
	ir.MinS: "min.s#", ir.MinU: "min.u#", ir.MaxS: "max.s#", ir.MaxU: "max.u#",
	ir.Clz: "clz.b#", ir.Popcount: "popc.b#", ir.Dot4: "dp4a.s32.s32", ir.Dot4Mixed: "dp4a.u32.s32",
	ir.DivS: "div.s#", ir.DivU: "div.u#", ir.RemS: "rem.s#", ir.RemU: "rem.u#",

	ir.FAdd: "add.rn.f#", ir.FSub: "sub.rn.f#", ir.FMul: "mul.rn.f#", ir.FDiv: "div.rn.f#",
	ir.FMA: "fma.rn.f#", ir.Sqrt: "sqrt.rn.f#", ir.FNeg: "neg.f#", ir.FAbs: "abs.f#",
	ir.Floor: "cvt.rmi.f#.f#", ir.Ceil: "cvt.rpi.f#.f#", ir.Trunc: "cvt.rzi.f#.f#", ir.RoundEven: "cvt.rni.f#.f#",

	ir.Eq: "setp.eq.s?", ir.Ne: "setp.ne.s?",
	ir.LtS: "setp.lt.s?", ir.LeS: "setp.le.s?", ir.LtU: "setp.lt.u?", ir.LeU: "setp.le.u?",
	ir.FEq: "setp.eq.f?", ir.FNe: "setp.neu.f?", ir.FLt: "setp.lt.f?", ir.FLe: "setp.le.f?",
	ir.Not: "not.pred",

	ir.SExt8: "cvt.s32.s8", ir.SExt16: "cvt.s32.s16", ir.SExt: "cvt.s64.s32", ir.ZExt: "cvt.u64.u32", ir.Narrow: "cvt.u32.u64",
	ir.SToFloat: "cvt.rn.f#.s?", ir.UToFloat: "cvt.rn.f#.u?", ir.FloatToS: "cvt.rzi.s#.f?", ir.FloatToU: "cvt.rzi.u#.f?",
	ir.FloatConv: "cvt.rn.f32.f64", ir.Bitcast: "mov.b#",
}

// value prints an operation that only gives a value, and returns an operand for it.
func (p *printer) value(v *ir.Value) string {
	switch v.Op {
	case ir.Arg:
		return p.argument(v)
	case ir.LocalID, ir.GroupID, ir.LocalSize:
		return p.builtin(v)
	case ir.GetVar:
		return p.move(v.Type, p.register(v.Type), p.variable(v, v.Type))
	case ir.FaultSite:
		p.text.WriteString("\t" + spell.Site(p.k.Sites[v.Imm]) + "\n")
		return literal(ir.I32, v.Imm)
	case ir.Pointer: // only ever part of an address operand
		return strings.Trim(p.address(v.Obj, v.Args[0]), "[]")
	case ir.Pack:
		return p.pack(v)
	case ir.Extract:
		return p.extract(v)
	case ir.DivSmall:
		return p.smallQuotient(p.operand(v.Args[0]), p.operand(v.Args[1]))
	case ir.FromHalf, ir.ToHalf:
		return p.half(v)
	case ir.Canonicalize:
		x := p.operand(v.Args[0])
		return p.unlessNaN(v.Type, x, literal(v.Type, v.Type.NaN()), v.Type, x)
	case ir.Select:
		if op, a, b := floatMinMax(v); op != "" && p.capability >= ampere.capability {
			p.require(ampere)
			return p.temp(v.Type, op, p.operand(a), p.operand(b))
		}
		return p.selection(v.Type, p.operands(v.Args))
	}
	if instructions[v.Op] == "" {
		return p.unknown(v)
	}
	return p.arithmetic(v, p.operands(v.Args))
}

func (p *printer) selection(t ir.Type, x []string) string {
	if t != ir.Bool {
		return p.temp(t, "selp."+classes[t].typ, x[1], x[2], x[0])
	}
	chosen := p.temp(t, "mov.pred", x[2])
	p.emit("@"+x[0]+" mov.pred", chosen, x[1])
	return chosen
}

// arithmetic prints one of instructions, or the form of it that v needs.
func (p *printer) arithmetic(v *ir.Value, x []string) string {
	t, from := v.Type, v.Args[0].Type
	op := sized(strings.ReplaceAll(instructions[v.Op], "?", strconv.Itoa(from.Bits())), t)
	switch v.Op {
	case ir.And, ir.Or, ir.Xor:
		if t == ir.Bool {
			op = v.Op.String() + ".pred"
		}
	case ir.Mul:
		// The assembler merges a shift into an address, but not a product.
		if by := v.Args[1]; by.Op == ir.Const && bits.OnesCount64(by.Imm) == 1 {
			op, x[1] = sized(instructions[ir.Shl], t), strconv.Itoa(bits.TrailingZeros64(by.Imm))
		} else if v.Args[0].Op == ir.SExt && by.Op == ir.SExt {
			op, x = "mul.wide.s32", []string{p.low(v.Args[0]), p.low(by)}
		}
	case ir.Shl, ir.ShrS, ir.ShrU:
		x[1] = p.low(v.Args[1])
	case ir.Clz, ir.Popcount:
		if t == ir.I64 {
			return p.temp(t, "cvt.u64.u32", p.temp(ir.I32, op, x...))
		}
	case ir.Dot4, ir.Dot4Mixed:
		p.require(pascal)
	case ir.FDiv:
		if one := v.Args[0]; one.Op == ir.Const && one.Float() == 1 {
			op, x = sized("rcp.rn.f#", t), x[1:]
		}
	case ir.FloatToS, ir.FloatToU:
		if t == ir.I64 || from == ir.F64 { // these turn a NaN into the top bit
			return p.unlessNaN(t, p.temp(t, op, x...), "0", from, x[0])
		}
	case ir.FloatConv:
		if t == ir.F64 {
			op = "cvt.f64.f32" // exact, so it may name no rounding
		}
	}
	return p.temp(t, op, x...)
}

func sized(op string, t ir.Type) string { return strings.ReplaceAll(op, "#", strconv.Itoa(t.Bits())) }

// low returns the low 32 bits of an integer.
func (p *printer) low(v *ir.Value) string {
	switch {
	case v.Op == ir.Const:
		return literal(ir.I32, uint64(uint32(v.Imm)))
	case v.Type == ir.I32:
		return p.operand(v)
	case v.Op == ir.SExt || v.Op == ir.ZExt:
		return p.operand(v.Args[0])
	default:
		return p.temp(ir.I32, "cvt.u32.u64", p.operand(v))
	}
}

// unlessNaN returns x, of type t, or instead if the float f is a NaN.
func (p *printer) unlessNaN(t ir.Type, x, instead string, float ir.Type, f string) string {
	return p.temp(t, "selp."+classes[t].typ, instead, x, p.temp(ir.Bool, sized("setp.nan.f#", float), f, f))
}

func (p *printer) smallQuotient(x, y string) string {
	reciprocal := p.temp(ir.F32, "rcp.approx.ftz.f32", p.temp(ir.F32, "cvt.rn.f32.s32", y))
	biased := p.temp(ir.F32, "mul.rn.f32", reciprocal, literal(ir.F32, uint64(math.Float32bits(ir.QuotientBias))))
	return p.temp(ir.I32, "cvt.rzi.s32.f32", p.temp(ir.F32, "mul.rn.f32", p.temp(ir.F32, "cvt.rn.f32.s32", x), biased))
}

// half prints a conversion from or to float16, which needs a 16-bit register.
func (p *printer) half(v *ir.Value) string {
	x, out := p.operand(v.Args[0]), p.register(v.Type)
	p.text.WriteString("\t{ .reg .b16 %half;\n")
	if v.Op == ir.FromHalf {
		p.emit("cvt.u16.u32", "%half", x)
		p.emit("cvt.f32.f16", out, "%half")
	} else {
		p.emit("cvt.rn.f16.f32", "%half", x)
		p.emit("cvt.u32.u16", out, "%half")
		out = p.unlessNaN(ir.I32, out, literal(ir.I32, ir.NaN16), ir.F32, x)
	}
	p.text.WriteString("\t}\n")
	return out
}
