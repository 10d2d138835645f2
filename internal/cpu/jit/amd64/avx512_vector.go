package amd64

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

var (
	vmovdquIn, vmovdquOut = pair{{pF3, t0F, 0x6f, false}}, pair{{pF3, t0F, 0x7f, false}}
	vbroadcastScalar      = byW(0x7c)
	vpblendm              = byW(0x64)
	vplzcnt               = byW(0x44)
	vpternlog, vfixupimm  = pair{packed(t3A, 0x25)}, pair{packed(t3A, 0x54)}
	vpermi2d, vpermt2d    = whole(packed(t38, 0x76)), whole(packed(t38, 0x7e))
	vrsqrt14              = whole(packed(t38, 0x4e))
	vextractHalf          = whole(packed(t3A, 0x3b))
	vinsertHalf           = whole(packed(t3A, 0x3a))

	// conversions are between integers and floats of one width. Those to integers
	// give the sign bit alone if they fail, or all ones if they are unsigned.
	conversions = [...]pair{
		ir.SToFloat: {vcvtdq2ps, {pF3, t0F, 0xe6, true}}, ir.UToFloat: {{pF2, t0F, 0x7a, false}, {pF3, t0F, 0x7a, true}},
		lir.Truncate: {vcvttps2dq, packed(t0F, 0x7a)}, ir.FloatToU: {{none, t0F, 0x78, false}, packed(t0F, 0x78)},
	}
)

func (a avx512) loadVector(r reg, o operand) reg {
	if !o.is(r) {
		a.evex(whole(vmovupsIn), r, 0, o)
	}
	return r
}

func (a avx512) storeVector(o operand, r reg) {
	if !o.is(r) {
		a.evex(whole(vmovupsOut), r, 0, o)
	}
}

// clear zeroes r. The processor knows that this does not depend on r's old value.
func (a avx512) clear(r reg) { a.evex(narrowed(binaries[ir.Xor][0]), r, r, r.operand()) }

func (a avx512) constVector(r reg, c *lir.Instr) reg {
	switch size := c.Type.Bits() / 8; {
	case c.Filled(0):
		a.clear(r)
	case repeats(c.Data, size):
		a.evex(lanewise(vbroadcast, c.Type).touching(size), r, 0, a.constant(c.Data[:size]))
	default:
		a.loadVector(r, a.constant(c.Data))
	}
	return r
}

// intoVector puts a vector into r.
func (a avx512) intoVector(r reg, v *lir.Instr) reg {
	if v.Loc.Kind == lir.Nowhere {
		return a.constVector(r, v)
	}
	return a.loadVector(r, located(v.Loc))
}

// inVector returns the register that holds a vector: its own, or else scratch.
func (a avx512) inVector(v *lir.Instr, scratch reg) reg {
	if v.Loc.Kind == lir.Register {
		return reg(v.Loc.N)
	}
	return a.intoVector(scratch, v)
}

// computeVector returns the register that it leaves the result in, preferably d.
func (a avx512) computeVector(in *lir.Instr, d reg) reg {
	x, y, z, t := in.Args[0], in.Args[1], in.Args[2], in.Type
	switch in.Op {
	case ir.Const:
		a.constVector(d, in)
	case lir.Splat:
		if from := a.operand(x); from.kind == inRegister {
			a.evex(lanewise(vbroadcastScalar, t), d, 0, from)
		} else {
			a.evex(lanewise(vbroadcast, t).touching(t.Bits()/8), d, 0, from)
		}
	case ir.Select:
		if k := a.inMask(x, k1); z.Filled(0) && y.Loc.Kind != lir.Nowhere {
			a.evex(lanewise(vmovdquIn, t).zeroed(k), d, 0, a.operand(y))
		} else {
			a.apply(lanewise(vpblendm, t).merged(k), d, a.inVector(z, tmp0), y)
		}
	case ir.FMA:
		op, first, second, third := fmaForm(in, d)
		op.code += byte(in.Imm)
		a.apply(whole(op), a.intoVector(d, first), a.inVector(second, tmp1), third)
	case lir.DotBytes, lir.DotHalves:
		a.evex(whole(dots[in.Op]), d, a.inVector(x, tmp0), a.operand(y))
	case ir.Dot4Mixed:
		d = a.startFrom(z, d, x, y)
		a.evex(whole(dots[in.Op]), d, a.inVector(x, tmp1), a.operand(y))
	case ir.Sqrt:
		a.apply(lanewise(vsqrt, t), d, 0, x)
	case lir.RsqrtEstimate:
		if mask := in.Args[3]; mask != nil {
			a.apply(vrsqrt14.zeroed(a.inMask(mask, k1)), d, 0, x)
		} else {
			a.apply(vrsqrt14, d, 0, x)
		}
	case ir.Clz:
		a.apply(lanewise(vplzcnt, t), d, 0, x)
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		a.apply(lanewise(vround, t), d, 0, x, modes[in.Op])
	case ir.SExt, ir.ZExt, ir.Narrow, ir.SToFloat, ir.UToFloat, ir.FloatConv, ir.FloatToS, ir.FloatToU, lir.Truncate:
		a.convert(in, d)
	case ir.FromHalf:
		a.evex(whole(truncatingStores[2]), a.inVector(x, tmp0), 0, d.operand())
		a.evex(whole(vcvtph2ps), d, 0, d.operand())
	case ir.ToHalf:
		a.evex(whole(vcvtps2ph), a.inVector(x, tmp0), 0, d.operand(), toNearest)
		a.evex(whole(extendingLoads[ir.MemU16]), d, 0, d.operand())
	case lir.Shuffle:
		return a.shuffle(d, x, y, z)
	case lir.PermutePair:
		d = a.startFrom(z, d, x, y)
		a.apply(vpermi2d, d, a.inVector(x, tmp1), y)
	case lir.Ternary:
		a.ternary(in, d)
	case ir.Canonicalize:
		const answers = 0x11111100 // what to do for each kind of float: keep d, or take x
		d = a.startFrom(z, d, x)
		a.apply(lanewise(vfixupimm, t), d, a.inVector(x, tmp1), filledWith(t, answers), 0)
	default:
		return a.binaryVector(in, d)
	}
	return d
}

// startFrom copies old to d, for an instruction that keeps some of its lanes.
// It takes another register if d holds one of the operands, and returns which.
func (a avx512) startFrom(old *lir.Instr, d reg, operands ...*lir.Instr) reg {
	return a.intoVector(startingRegister(old, d, operands...), old)
}

func (a avx512) binaryVector(in *lir.Instr, d reg) reg {
	x, y, old, mask, t := in.Args[0], in.Args[1], in.Args[2], in.Args[3], in.Type
	op := lanewise(binaries[in.Op], t)
	switch {
	case op.code == 0:
		panic(unsupported(in))
	case y.IsConst():
		if op = lanewise(vshift, t); in.Op == ir.ShrS {
			op.code = vshift[0].code
		}
	case in.Op == lir.AndNot || in.Op == lir.Permute, // the processor takes them the other way round
		in.Op.IsCommutative() && x.Loc.Kind != lir.Register:
		x, y = y, x
	}
	switch {
	case old != nil:
		op, d = op.merged(a.inMask(mask, k1)), a.startFrom(old, d, x, y)
	case mask != nil:
		op = op.zeroed(a.inMask(mask, k1))
	case (in.Op == ir.Mul && t.Wide() || in.Op == lir.Permute) && !isIn(x, d) && !isIn(y, d):
		a.clear(d) // or some of Intel's processors would wait for its old value
	}
	if y.IsConst() {
		a.apply(op, reg(modes[in.Op]), d, x, byte(y.Imm))
	} else {
		a.apply(op, d, a.inVector(x, tmp1), y)
	}
	return d
}

// ternary overwrites whichever operand is already in d, and leaves one that has no register in memory.
func (a avx512) ternary(in *lir.Instr, d reg) {
	rank := func(i int) byte { return bit(!isIn(in.Args[i], d)) + bit(in.Args[i].Loc.Kind != lir.Register) }
	order := []int{0, 1, 2}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(rank(i), rank(j)) })
	column := func(i int) byte { return columns[slices.Index(order, i)] }
	table := substitute(byte(in.Imm), column(0), column(1), column(2))
	a.apply(lanewise(vpternlog, in.Type), a.intoVector(d, in.Args[order[0]]), a.inVector(in.Args[order[1]], tmp1), in.Args[order[2]], table)
}

func (a avx512) convert(in *lir.Instr, d reg) {
	x, y, t := in.Args[0], in.Args[1], in.Type
	switch {
	case in.Op == ir.Narrow:
		a.loadVector(d, a.shuffle(d, x, y, evenWords).operand())
	case in.Op == ir.FloatConv && !t.Wide():
		a.apply(whole(vcvtpd2ps.sized(true)), tmp1, 0, y)
		a.apply(whole(vcvtpd2ps.sized(true)), d, 0, x)
		a.evex(vinsertHalf, d, d, tmp1.operand(), 1)
	case t != x.Type:
		from := a.operand(x)
		if in.Imm == 1 && from.kind == inRegister {
			a.evex(vextractHalf, from.base, 0, d.operand(), 1)
			from = d.operand()
		} else if in.Imm == 1 {
			from = from.plus(zmmBytes / 2)
		}
		a.evex(whole(widenings[in.Op]).touching(zmmBytes/2), d, 0, from)
	case in.Op == ir.FloatToS:
		above, most := uint64(math.Float32bits(1<<31)), uint64(math.MaxInt32)
		if t.Wide() {
			above, most = math.Float64bits(1<<63), math.MaxInt64
		}
		r := a.inVector(x, tmp0)
		a.evex(lanewise(vcmp, t), k1, r, r.operand(), modes[ir.FEq])
		a.evex(lanewise(conversions[lir.Truncate], t).zeroed(k1), tmp1, 0, r.operand())
		a.apply(lanewise(vcmp, t), k1, r, filledWith(t, above), floatAtLeast)
		a.apply(lanewise(vpblendm, t).merged(k1), d, tmp1, filledWith(t, most))
	case in.Op == ir.FloatToU:
		r := a.inVector(x, tmp0)
		a.apply(lanewise(vcmp, t), k1, r, filledWith(t, 0), floatAbove)
		a.evex(lanewise(conversions[in.Op], t).zeroed(k1), d, 0, r.operand())
	default:
		a.apply(lanewise(conversions[in.Op], t), d, 0, x)
	}
}

// evenWords numbers the lower halves of the 64-bit lanes of two vectors.
var evenWords = func() *lir.Instr {
	c := &lir.Instr{Op: ir.Const, Type: lir.V32}
	for word := range int64(zmmBytes / 4) {
		c.Data += string(imm32(2 * word))
	}
	return c
}()

// shuffle picks the lanes of x and y that a constant numbers. It returns the
// register that it leaves them in, preferably d.
func (a avx512) shuffle(d reg, x, y, from *lir.Instr) reg {
	// The constant is no operand, so a register that it has may hold something else by now.
	switch index := a.constant(from.Data); {
	case x == y:
		if isIn(x, d) {
			a.evex(whole(binaries[lir.Permute][0]), d, a.loadVector(tmp1, index), d.operand())
		} else {
			a.evex(whole(binaries[lir.Permute][0]), d, a.loadVector(d, index), a.operand(x))
		}
	case isIn(x, d):
		a.evex(vpermt2d, d, a.loadVector(tmp1, index), a.operand(y))
	default:
		if isIn(y, d) {
			d = tmp0
		}
		a.evex(vpermi2d, a.loadVector(d, index), a.inVector(x, tmp1), a.operand(y))
	}
	return d
}
