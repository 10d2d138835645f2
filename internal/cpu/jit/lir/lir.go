// Package lir is the JIT's low-level intermediate form: SSA in basic blocks,
// where a value fits one register and an instruction is about one of the
// processor's. It knows no instruction set, only the size of a vector.
//
// Of this module, the package imports only frame and ir.
package lir

import (
	"encoding/binary"
	"math"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Func is the code of one kernel.
type Func struct {
	// Blocks has the entry first. Only the jump that repeats a loop goes
	// backwards, and the blocks of a loop are consecutive.
	Blocks []*Block
	// Fallback is where a failed Bailout goes. It has no parameters.
	Fallback *Block
	// NumInstrs bounds the IDs.
	NumInstrs int
	// FrameSize is how much of the frame is taken.
	FrameSize int
}

// A Block is a basic block. Only a Jump leads to one with parameters.
type Block struct {
	Index  int
	Params []*Instr
	Instrs []*Instr
	End    *Instr // a Jump, Branch or Return
	Succs  [2]*Block
	Outs   []*Instr // what a Jump gives to the parameters; nil where anything will do
	Loop   *Loop    // the innermost around the block, or nil
	Heat   Heat
	Moves  []Move // that a Jump makes first; set by the register allocator

	preds []*Block
	idom  *Block
	depth int // in the dominator tree
}

// Dominator returns the last block that every path to b passes.
func (b *Block) Dominator() *Block { return b.idom }

// Frequency guesses how often b runs.
func (b *Block) Frequency() float64 {
	f := [...]float64{Hot: 1, Warm: 1.0 / 4, Cold: 1.0 / 256}[b.Heat]
	if b.Loop != nil {
		f = math.Ldexp(f, 3*min(b.Loop.Depth, 20))
	}
	return f
}

// Heat says how often a block runs, compared with the rest of its loop.
type Heat uint8

// The heats.
const (
	Hot  Heat = iota
	Warm      // often enough, but the straight path should be another
	Cold
)

func (h Heat) String() string { return [...]string{Hot: "hot", Warm: "warm", Cold: "cold"}[h] }

// A Loop is the blocks from Header to Last.
type Loop struct {
	Outer        *Loop
	Header, Last *Block
	Depth        int // from 1
	// MaxRounds, unless zero, bounds the rounds of a loop that leaves its Poll to those around it.
	MaxRounds int64
}

// Preheader returns the block that enters l.
func (l *Loop) Preheader() *Block { return l.Header.idom }

// An Instr is an instruction or a block's parameter, and the value that it defines.
type Instr struct {
	Op    Op
	Type  Type
	Mem   ir.Mem // of an access
	Shift uint8  // of an access
	Cond  Op     // a comparison of integers
	Args  [4]*Instr
	Imm   int64
	Data  string
	ID    int
	Block *Block // nil for scalar constants and the Frame, which take no register
	Loc   Loc    // set by the register allocator

	Source *ir.Value // that it was first made for, or nil

	zeros uint8 // low bits known to be zero
	early bool  // see Early
}

// Operands returns the Args that in reads when it runs.
func (in *Instr) Operands() []*Instr {
	if in.Op == Shuffle {
		return in.Args[:2]
	}
	return in.Args[:]
}

// IsConst reports whether in is a scalar constant.
func (in *Instr) IsConst() bool { return in != nil && in.Op == ir.Const && in.Type.IsScalar() }

// Is reports whether in is the scalar constant n.
func (in *Instr) Is(n int64) bool { return in.IsConst() && in.Imm == n }

// Zeros returns how many low bits of a scalar are known to be zero.
func (in *Instr) Zeros() int { return int(in.zeros) }

// Words returns the 32-bit lanes of a vector constant.
func (in *Instr) Words() []int {
	words := make([]int, len(in.Data)/4)
	for i := range words {
		words[i] = int(int32(binary.LittleEndian.Uint32([]byte(in.Data[4*i : 4*i+4]))))
	}
	return words
}

// An Address is Base + Index<<Shift + Disp. Index may be nil.
type Address struct {
	Base, Index *Instr
	Shift       uint8
	Disp        int64
}

// Plus returns a, n bytes on.
func (a Address) Plus(n int64) Address {
	a.Disp += n
	return a
}

// A Loc is where an instruction puts its result, or finds an operand.
type Loc struct {
	Kind LocKind
	N    int32
}

// A LocKind is a kind of Loc.
type LocKind uint8

// The kinds of Loc.
const (
	Nowhere  LocKind = iota // a constant that is fetched at each use, or the Frame
	Register                // N is its number in its class
	Slot                    // N is its offset in the frame
	Spare                   // a register that the instruction set keeps, to break cycles of moves
)

// A Move copies a value on the way from one block to another.
type Move struct {
	Type     Type
	To, From Loc
	Const    *Instr // if From is Nowhere
}

// A Class is a set of registers that can hold the same types.
type Class uint8

// A Machine is what the stages before emission know of an instruction set.
type Machine interface {
	// VectorBytes returns the size of a vector.
	VectorBytes() int
	// Has reports whether op exists for vectors of type t. It is asked only
	// about operations that can be put together from others: see package vectorize.
	Has(op Op, t Type) bool
	// Class returns the class of the registers that hold t.
	Class(t Type) Class
	// Registers returns the registers of a class that are free to allocate.
	// Whatever else an instruction needs, even if all of its operands are in
	// memory, the instruction set keeps for itself.
	Registers(c Class) []int32
}
