package lir

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// A key identifies what a pure instruction computes.
type key struct {
	op, cond Op
	typ      Type
	mem      ir.Mem
	shift    int32
	args     [4]int32
	imm      int64
}

type intKey struct {
	typ Type
	n   int64
}

type vectorKey struct {
	typ  Type
	data string
}

func (in *Instr) key() key {
	k := key{op: in.Op, cond: in.Cond, typ: in.Type, mem: in.Mem, shift: int32(in.Shift), imm: in.Imm}
	for i, a := range in.Args {
		if a != nil {
			k.args[i] = int32(a.ID) + 1
		}
	}
	return k
}

func (b *Builder) number(in Instr) *Instr {
	in.ID, in.early = b.NumInstrs, in.early || b.start == nil
	b.NumInstrs++
	return &in
}

func (b *Builder) add(in Instr, to *Block) *Instr {
	in.Block, in.Source = to, b.Source
	added := b.number(in)
	to.Instrs = append(to.Instrs, added)
	return added
}

// Emit appends an instruction like in, and returns it or its equivalent.
func (b *Builder) Emit(in Instr) *Instr {
	if in.Op == ir.Load || in.Op == LoadSplat || in.Op == LoadFloat16 {
		return b.load(in)
	}
	if !isPure(in.Op) {
		if in.Op != Prefetch && in.Op != PrefetchStore {
			b.changed = b.NumInstrs
		}
		return b.add(in, b.at)
	}
	if simpler := b.simplify(&in); simpler != nil {
		return simpler
	}
	k := in.key()
	if same := b.known[k]; same != nil && b.visible(same) {
		return same
	}
	in.zeros, in.early = zeros(&in), true
	latest := 0
	for _, a := range in.Args {
		if a != nil && a.Block != nil {
			in.early, latest = in.early && a.early, max(latest, a.Block.Index)
		}
	}
	added := b.add(in, b.home(latest))
	b.known[k] = added
	return added
}

// load appends a load, unless the block has just made the same one.
func (b *Builder) load(in Instr) *Instr {
	k := in.key()
	if same := b.known[k]; same == nil || same.Block != b.at || same.ID < b.changed {
		b.known[k] = b.add(in, b.at)
	}
	return b.known[k]
}

// IsFresh reports whether nothing can have been stored since a load.
func (b *Builder) IsFresh(load *Instr) bool {
	return load.ID > b.changed && load.Block.Loop == b.at.Loop
}

// home returns the block for a pure instruction whose operands are known by
// the block with the given index. It never picks a hotter block, except the entry.
func (b *Builder) home(known int) *Block {
	if known == 0 && b.at.Heat != Cold {
		return b.Blocks[0]
	}
	home := b.at
	for i := len(b.loops) - 1; i >= 0 && known < b.loops[i].Header.Index && b.at.Heat <= b.loops[i].Header.Heat; i-- {
		home = b.loops[i].Preheader()
	}
	return home
}

// Op appends an operation whose type follows from its first operand.
func (b *Builder) Op(op Op, args ...*Instr) *Instr {
	t := args[0].Type
	if op.IsComparison() {
		t = t.Truth()
	}
	return b.Convert(op, t, args...)
}

// Convert appends an operation with a result of type t.
func (b *Builder) Convert(op Op, t Type, args ...*Instr) *Instr {
	in := Instr{Op: op, Type: t}
	copy(in.Args[:], args)
	return b.Emit(in)
}

// OpInt appends an operation on x and a constant in every lane.
func (b *Builder) OpInt(op Op, x *Instr, n int64) *Instr {
	if op == ir.Shl || op == ir.ShrS || op == ir.ShrU {
		return b.Op(op, x, b.Int(x.Type.Scalar(), n))
	}
	return b.Op(op, x, b.Int(x.Type, n))
}

// Select appends a choice by a mask, or by whether a scalar is other than zero.
func (b *Builder) Select(cond, yes, no *Instr) *Instr {
	if !cond.Type.IsScalar() {
		return b.Convert(ir.Select, yes.Type, cond, yes, no)
	}
	in := b.test(ir.Select, cond)
	in.Type, in.Args[2], in.Args[3] = yes.Type, yes, no
	return b.Emit(in)
}

// Int returns the constant with n in every lane. For a mask, n is 0 or -1.
func (b *Builder) Int(t Type, n int64) *Instr {
	k := intKey{t, t.Int().Signed(uint64(n))}
	in := b.ints[k]
	switch {
	case in != nil:
		return in
	case t.IsScalar():
		in = b.number(Instr{Op: ir.Const, Type: t, Imm: k.n, zeros: uint8(bits.TrailingZeros64(uint64(k.n))), early: true})
	default:
		in = b.Lanes(t, func(int) int64 { return n })
	}
	b.ints[k] = in
	return in
}

// Float returns the vector with x in every lane.
func (b *Builder) Float(t Type, x float64) *Instr {
	if t.Wide() {
		return b.Int(t, int64(math.Float64bits(x)))
	}
	return b.Int(t, int64(math.Float32bits(float32(x))))
}

// Lanes returns the vector or mask constant whose ith lane is lane(i).
func (b *Builder) Lanes(t Type, lane func(i int) int64) *Instr {
	data := make([]byte, 0, 64)
	for i := 0; len(data) < b.vectorBytes; i++ {
		if t.Wide() {
			data = binary.LittleEndian.AppendUint64(data, uint64(lane(i)))
		} else {
			data = binary.LittleEndian.AppendUint32(data, uint32(lane(i)))
		}
	}
	if known := b.vectors[vectorKey{t, string(data)}]; known != nil {
		return known
	}
	in := b.add(Instr{Op: ir.Const, Type: t, Data: string(data), early: true}, b.Blocks[0])
	b.vectors[vectorKey{t, in.Data}] = in
	return in
}

// InFrame returns the address at an offset in the batch's frame.
func (b *Builder) InFrame(offset int64) Address { return Address{Base: b.frame, Disp: offset} }

// Reserve returns the address of some more bytes of the frame.
func (b *Builder) Reserve(bytes int) Address {
	at := b.InFrame(int64(b.FrameSize))
	b.FrameSize += (bytes + frame.Align - 1) &^ (frame.Align - 1)
	return at
}

// maxDisp bounds the displacement of an access.
const maxDisp = 1 << 30

// Access appends an access of memory, with the operands that follow the address.
func (b *Builder) Access(op Op, t Type, mem ir.Mem, at Address, operands ...*Instr) *Instr {
	if x := at.Index; x != nil && x.Type == I64 && x.Block != nil && !b.inLoop(x) && !b.inLoop(at.Base) && at.Base != b.frame {
		at.Base, at.Index, at.Shift = b.Op(ir.Add, at.Base, b.OpInt(ir.Shl, x, int64(at.Shift))), nil, 0
	}
	if x := at.Index; x != nil && x.Op == ir.Shl && x.Type == I64 && x.Args[1].IsConst() {
		if shift := int64(at.Shift) + x.Args[1].Imm&63; shift <= 3 {
			at.Index, at.Shift = x.Args[0], uint8(shift)
		}
	}
	if x := at.Index; x != nil && x.Op == ir.Add && x.Type == I64 && x.Args[1].IsConst() {
		at.Index, at.Disp = x.Args[0], at.Disp+x.Args[1].Imm<<at.Shift
	}
	if x := at.Index; x != nil && x.Op == ir.Add && x.Type == I64 && !b.inLoop(at.Base) && at.Base != b.frame {
		// The part of a sum that the loop does not change joins the base, ahead of the loop.
		if i := slices.IndexFunc(x.Args[:2], func(a *Instr) bool { return a.Block != nil && !b.inLoop(a) }); i >= 0 && b.inLoop(x) {
			at.Base, at.Index = b.Op(ir.Add, at.Base, b.OpInt(ir.Shl, x.Args[i], int64(at.Shift))), x.Args[1-i]
		}
	}
	if at.Index.IsConst() {
		at.Index, at.Shift, at.Disp = nil, 0, at.Disp+at.Index.Imm<<at.Shift
	}
	if at.Disp < -maxDisp || at.Disp > maxDisp {
		at.Base, at.Disp = b.OpInt(ir.Add, at.Base, at.Disp), 0
	}
	in := Instr{Op: op, Type: t, Mem: mem, Args: [4]*Instr{at.Base, at.Index}, Shift: at.Shift, Imm: at.Disp}
	copy(in.Args[2:], operands)
	return b.Emit(in)
}

// Store appends a store of a scalar or a vector.
func (b *Builder) Store(mem ir.Mem, at Address, x *Instr) { b.Access(ir.Store, Void, mem, at, x) }
