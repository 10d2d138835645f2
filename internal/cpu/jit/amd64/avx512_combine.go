package amd64

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// Combine implements [emit.ISA]. Only two ports work on 512 bits, and work on
// masks uses the same ones, so what counts is the number of such instructions.
// It makes these forms:
//
//   - A binary operation with a mask in Args[3]. The other lanes come from
//     Args[2], or are zero if that is nil.
//   - A comparison that is negated if Imm is 1, and holds only within a mask in Args[3].
//   - RsqrtEstimate with a mask in Args[3]. The other lanes are zero.
//   - FMA that negates the terms which Imm has the bits of.
//   - Canonicalize, with the NaN to put in Args[2].
//   - Ternary.
//   - A Bailout or Branch that compares the union of two masks with zero.
func (AVX512) Combine(f *lir.Func) {
	c := combiner{uses: make([]int, f.NumInstrs), until: make([]int, f.NumInstrs)}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			c.count(in.Operands())
		}
		c.count(b.End.Operands())
		c.count(b.Outs)
	}
	c.orient(f)
	for i, b := range f.Blocks {
		if i > 0 && b.Loop != f.Blocks[i-1].Loop {
			c.now += reach
		}
		for _, in := range b.Instrs {
			c.combine(in)
			c.now++
			if c.until[in.ID] = c.now + reach; in.Op == lir.Switch {
				c.now += reach
			}
		}
		c.combine(b.End)
	}
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *lir.Instr) bool { return c.uses[in.ID] == absorbed })
	}
}

// reach is how far apart two instructions may be and still be combined, within a
// loop and between barriers. Its operands live that much longer.
const reach = 48

const absorbed = -1

type combiner struct {
	uses  []int // by ID, or absorbed
	until []int // by ID: the time from which it is out of reach
	now   int
}

func (c *combiner) count(values []*lir.Instr) {
	for _, v := range values {
		if v != nil {
			c.uses[v.ID]++
		}
	}
}

// orient negates each comparison that only chooses, if more of its choices can
// then be masked operations.
func (c *combiner) orient(f *lir.Func) {
	choices := map[*lir.Instr][]*lir.Instr{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op == ir.Select && !in.Type.IsScalar() && in.Args[0].Op.IsComparison() {
				choices[in.Args[0]] = append(choices[in.Args[0]], in)
			}
		}
	}
	suits := func(yes, no *lir.Instr) int { return int(bit(isBinary(yes) && c.uses[yes.ID] == 1 || no.Filled(0))) }
	for mask, all := range choices {
		gain := 0
		for _, in := range all {
			gain += suits(in.Args[2], in.Args[1]) - suits(in.Args[1], in.Args[2])
		}
		if gain > 0 && len(all) == c.uses[mask.ID] {
			mask.Imm = 1
			for _, in := range all {
				in.Args[1], in.Args[2] = in.Args[2], in.Args[1]
			}
		}
	}
}

// absorb removes x, if it is near, has no mask, and has one use: the caller then takes over its work.
func (c *combiner) absorb(x *lir.Instr) bool {
	if c.uses[x.ID] != 1 || c.now >= c.until[x.ID] || x.Args[3] != nil {
		return false
	}
	c.uses[x.ID] = absorbed
	return true
}

func (c *combiner) combine(in *lir.Instr) {
	switch {
	case in.Op == lir.Bailout || in.Op == lir.Branch:
		c.test(in)
	case in.Type.IsMask():
		c.comparison(in)
	case !in.Type.IsVector():
	case in.Op == ir.Select:
		c.choice(in)
	case in.Op == ir.Add:
		if x, y := in.Args[0], in.Args[1]; y.Op == ir.Select && y.Type == in.Type && y.Args[2].Filled(0) && c.absorb(y) {
			in.Args = [4]*lir.Instr{x, y.Args[1], x, y.Args[0]}
		}
	case in.Op == ir.FMA:
		c.negations(in)
	case isLogic(in):
		c.logic(in)
	}
}

func (c *combiner) test(in *lir.Instr) {
	bits := in.Args[0]
	if in.Cond != ir.Eq && in.Cond != ir.Ne || bits.Op != lir.Bits || !in.Args[1].Is(0) || !c.absorb(bits) {
		return
	}
	if mask := bits.Args[0]; mask.Op == ir.Or && c.absorb(mask) {
		in.Args = mask.Args
	} else {
		in.Args = [4]*lir.Instr{mask, mask}
	}
}

func (c *combiner) comparison(in *lir.Instr) {
	become := func(compare, within *lir.Instr, negated int64) bool {
		if !compare.Op.IsComparison() || !c.absorb(compare) {
			return false
		}
		in.Op, in.Imm, in.Args = compare.Op, compare.Imm^negated, [4]*lir.Instr{compare.Args[0], compare.Args[1], nil, within}
		return true
	}
	switch x, y := in.Args[0], in.Args[1]; in.Op {
	case ir.Not:
		become(x, nil, 1)
	case lir.AndNot:
		become(y, x, 1)
	case ir.And:
		_ = become(y, x, 0) || become(x, y, 0)
	}
}

func (c *combiner) choice(in *lir.Instr) {
	switch mask, yes, no := in.Args[0], in.Args[1], in.Args[2]; {
	case mask.Op == ir.FNe && mask.Imm == 0 && mask.Args[0] == no && mask.Args[1] == no && c.absorb(mask):
		in.Op, in.Args = ir.Canonicalize, [4]*lir.Instr{no, nil, yes}
	case (isBinary(yes) || yes.Op == lir.RsqrtEstimate && no.Filled(0)) && yes.Type == in.Type && c.absorb(yes):
		if no.Filled(0) {
			no = nil
		}
		in.Op, in.Args = yes.Op, [4]*lir.Instr{yes.Args[0], yes.Args[1], no, mask}
	}
}

// What negating a term adds to the opcode of a fused multiply-add.
const negatedAddend, negatedProduct = 2, 4

func (c *combiner) negations(in *lir.Instr) {
	for i, x := range in.Args[:3] {
		if x.Op == ir.Xor && x.Args[1].Data == filledWith(in.Type, 1<<(in.Type.Bits()-1)).Data && c.absorb(x) {
			in.Args[i] = x.Args[0]
			in.Imm ^= [...]int64{negatedProduct, negatedProduct, negatedAddend}[i]
		}
	}
}

func isBinary(in *lir.Instr) bool { return int(in.Op) < len(binaries) && binaries[in.Op] != pair{} }

// logic joins bitwise operations that have three operands between them.
func (c *combiner) logic(in *lir.Instr) {
	for _, inner := range in.Args {
		if inner == nil || !isLogic(inner) {
			continue
		}
		var leaves []*lir.Instr
		for _, x := range slices.Concat(inner.Args[:3], in.Args[:3]) {
			if x != nil && x != inner && !slices.Contains(leaves, x) {
				leaves = append(leaves, x)
			}
		}
		if len(leaves) != len(columns) || !c.absorb(inner) {
			continue
		}
		var column func(x *lir.Instr) byte
		column = func(x *lir.Instr) byte {
			if x == in || x == inner {
				return substitute(truthTable(x), column(x.Args[0]), column(x.Args[1]), column(x.Args[2]))
			}
			return columns[max(slices.Index(leaves, x), 0)]
		}
		in.Op, in.Imm, in.Args = lir.Ternary, int64(column(in)), [4]*lir.Instr{leaves[0], leaves[1], leaves[2]}
		return
	}
}

// columns holds the truth tables of three operands themselves.
var columns = [...]byte{0xf0, 0xcc, 0xaa}

func isLogic(in *lir.Instr) bool {
	return in.Op == ir.And || in.Op == ir.Or || in.Op == ir.Xor || in.Op == lir.AndNot || in.Op == lir.Ternary
}

func truthTable(in *lir.Instr) byte {
	switch x, y := columns[0], columns[1]; in.Op {
	case ir.And:
		return x & y
	case ir.Or:
		return x | y
	case ir.Xor:
		return x ^ y
	case lir.AndNot:
		return x &^ y
	default:
		return byte(in.Imm)
	}
}

// substitute applies a truth table to each bit of x, y and z.
func substitute(table, x, y, z byte) (result byte) {
	for i := range 8 {
		result |= table >> (x>>i&1<<2 | y>>i&1<<1 | z>>i&1) & 1 << i
	}
	return result
}
