package lir

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// simplify returns a cheaper equivalent of a pure instruction, or nil. It may
// also put the instruction into its usual form.
//
// The rules clean up after the vectoriser, which can then treat the general
// case alone. The kernel's own arithmetic has been through the compiler's passes.
func (b *Builder) simplify(in *Instr) *Instr {
	if in.Op.IsCommutative() && in.Args[0].Op == ir.Const {
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	x, y := in.Args[0], in.Args[1]
	switch in.Op {
	case ir.Add, ir.Sub, ir.Xor, ir.Shl, ir.ShrS, ir.ShrU, AndNot:
		if y.Filled(0) {
			return x
		}
	case ir.Or:
		if y.Filled(0) || x == y {
			return x
		}
	case ir.And:
		if y.Filled(-1) || x == y {
			return x
		}
		if y.Filled(0) {
			return y
		}
	}
	switch {
	case in.Type.IsScalar():
		return b.simplifyScalar(in)
	case in.Type.IsMask():
		return b.simplifyMask(in)
	case in.Op == Splat && x.IsConst():
		return b.Int(in.Type, x.Imm)
	case in.Op == ir.Select:
		return b.simplifySelect(in)
	case in.Op == ir.Shl && y.Is(1) && x.Type == in.Type:
		return b.Op(ir.Add, x, x)
	case in.Op == ir.FMul && y == b.Float(in.Type, 2):
		return b.Op(ir.FAdd, x, x)
	case in.Op == ir.FromHalf && x.Op == ir.Load && x.Mem == ir.MemU16 && b.IsFresh(x):
		return b.Emit(Instr{Op: LoadFloat16, Type: V32, Mem: x.Mem, Args: x.Args, Shift: x.Shift, Imm: x.Imm})
	case in.Op == ir.Narrow && halves(x, y):
		return x.Args[0]
	case in.Op == Shuffle && in.Args[2] == b.Lanes(V32, func(i int) int64 { return int64(i) }):
		return x
	}
	return nil
}

// Filled reports whether in is a constant with all bits zero, or all one for n = -1.
func (in *Instr) Filled(n int64) bool {
	if in.Op != ir.Const || in.Type.IsScalar() {
		return in.Is(n)
	}
	return strings.Count(in.Data, string([]byte{byte(n)})) == len(in.Data)
}

// halves reports whether lo and hi are the extended halves of one vector.
func halves(lo, hi *Instr) bool {
	return (lo.Op == ir.SExt || lo.Op == ir.ZExt) && hi.Op == lo.Op && lo.Args[0] == hi.Args[0] && lo.Imm < hi.Imm
}

func (b *Builder) simplifyScalar(in *Instr) *Instr {
	x, y := in.Args[0], in.Args[1]
	eval := func(op Op) int64 {
		t := x.Type.Int()
		if y == nil {
			y = x
		}
		return int64(ir.Eval(op, in.Type.Int(), t, uint64(x.Imm)&t.Mask(), uint64(y.Imm)&t.Mask(), 0))
	}
	constant := x.IsConst() && (y == nil || y.IsConst())
	switch {
	case in.Op == ir.Select && (in.Args[2] == in.Args[3] || constant && eval(in.Cond) != 0):
		return in.Args[2]
	case in.Op == ir.Select && constant:
		return in.Args[3]
	case in.Op.IsArithmetic() && constant:
		return b.Int(in.Type, eval(in.Op))
	case in.Op == ir.Sub && y.IsConst():
		return b.OpInt(ir.Add, x, -y.Imm)
	case in.Op == ir.Add && y.IsConst() && x.Op == ir.Add && x.Args[1].IsConst():
		return b.OpInt(ir.Add, x.Args[0], x.Args[1].Imm+y.Imm)
	case in.Op == ir.Mul && y.Is(0):
		return y
	case in.Op == ir.Mul && y.IsConst() && y.Imm > 0 && y.Imm&(y.Imm-1) == 0:
		return b.OpInt(ir.Shl, x, int64(y.zeros))
	case in.Op == ir.Shl && y.IsConst() && x.Op == ir.Shl && x.Args[1].IsConst() && uint64(y.Imm|x.Args[1].Imm) < 16:
		return b.OpInt(ir.Shl, x.Args[0], x.Args[1].Imm+y.Imm)
	case in.Op == ir.And && y.IsConst() && bits.Len64(uint64(y.Imm)) <= x.Zeros():
		return b.Int(in.Type, 0)
	case in.Op == ir.And && y.Is(1) && x.Op.IsComparison():
		return x
	case in.Op == First && x.Op == Splat:
		return x.Args[0]
	case in.Op == ir.Narrow && (x.Op == ir.SExt || x.Op == ir.ZExt):
		return x.Args[0]
	}
	return nil
}

// simplifyMask folds negations into their uses, and keeps masks of 64-bit
// lanes in that form until something needs the other.
func (b *Builder) simplifyMask(in *Instr) *Instr {
	x, y := in.Args[0], in.Args[1]
	switch op := in.Op; {
	case op == ir.Not && x.Op == ir.Not:
		return x.Args[0]
	case op == ir.Eq && y.Filled(0) && signOf(x) != nil:
		return b.Op(ir.Not, b.Op(ir.LtS, signOf(x), y))
	case op == ir.And && y.Op == ir.Not:
		return b.Op(AndNot, x, y.Args[0])
	case op == ir.And && x.Op == ir.Not:
		return b.Op(AndNot, y, x.Args[0])
	case op == ir.SExt && x.Op == ir.Narrow:
		return x.Args[in.Imm]
	case op == ir.SExt && x.Op == ir.Not:
		return b.Op(ir.Not, b.Emit(Instr{Op: op, Type: M64, Args: x.Args, Imm: in.Imm}))
	case op == ir.Narrow && x.Op == ir.Not && y.Op == ir.Not:
		return b.Op(ir.Not, b.Convert(op, M32, x.Args[0], y.Args[0]))
	case (op == ir.And || op == ir.Or || op == ir.Xor || op == AndNot) && x.Op == ir.Narrow && y.Op == ir.Narrow:
		return b.Convert(ir.Narrow, M32, b.Op(op, x.Args[0], y.Args[0]), b.Op(op, x.Args[1], y.Args[1]))
	case op == ir.Select:
		return b.simplifySelect(in)
	}
	return nil
}

// signOf returns the vector whose lanes are negative just where those of x are not zero, or nil.
func signOf(x *Instr) *Instr {
	if x.Op == ir.And && x.Args[0].Op == ir.ShrS && x.Args[1].Op == ir.Const && !slices.Contains(x.Args[1].Words(), 0) {
		x = x.Args[0]
	}
	if (x.Op == ir.ShrS || x.Op == ir.ShrU) && x.Args[0].Type == x.Type && x.Args[1].Is(int64(x.Type.Bits()-1)) {
		return x.Args[0]
	}
	return nil
}

func (b *Builder) simplifySelect(in *Instr) *Instr {
	switch mask, yes, no := in.Args[0], in.Args[1], in.Args[2]; {
	case yes == no || mask.Filled(-1):
		return yes
	case mask.Filled(0):
		return no
	case mask.Op == ir.Not && (!b.MasksOperations || !mask.Args[0].Op.IsComparison()):
		return b.Select(mask.Args[0], no, yes)
	// A conditional sum needs no blend, if the addend is masked instead.
	case yes.Op == ir.Add && yes.Args[0] == no:
		return b.Op(ir.Add, no, b.Select(mask, yes.Args[1], b.Int(no.Type, 0)))
	case no.Op == ir.Add && no.Args[0] == yes:
		return b.Op(ir.Add, yes, b.Select(mask, b.Int(no.Type, 0), no.Args[1]))
	}
	return nil
}

// zeros returns how many low bits of a pure instruction's result are zero.
func zeros(in *Instr) uint8 {
	x, y := in.Args[0], in.Args[1]
	if !in.Type.IsScalar() {
		return 0
	}
	switch in.Op {
	case ir.Add, ir.Sub, ir.Or, ir.Xor:
		return min(x.zeros, y.zeros)
	case ir.And:
		return max(x.zeros, y.zeros)
	case ir.Mul:
		return min(x.zeros+y.zeros, 31)
	case ir.SExt, ir.ZExt, ir.Narrow:
		return min(x.zeros, 31)
	case ir.Shl:
		if y.IsConst() {
			return min(x.zeros+uint8(y.Imm&31), 31)
		}
	case ir.ShrS, ir.ShrU:
		if y.IsConst() {
			return x.zeros - min(x.zeros, uint8(y.Imm&63))
		}
	}
	return 0
}
