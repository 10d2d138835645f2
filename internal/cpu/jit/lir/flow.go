package lir

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// A Builder appends instructions to a function. It simplifies them, reuses
// equal ones, and places each pure one outside as many loops as it can.
//
// A block stays open until it is joined to its successor, so the caller can
// still add to it what the join turns out to need.
type Builder struct {
	Func
	// MasksOperations says that the machine can apply an operation under a mask,
	// and can negate a comparison for nothing.
	MasksOperations bool
	// Source is given to new instructions.
	Source *ir.Value

	vectorBytes int

	at    *Block
	path  []*Block // the dominators of at, by depth
	loops []*Loop  // open, outermost first
	start *Block   // see MarkStart

	frame   *Instr
	known   map[key]*Instr
	ints    map[intKey]*Instr
	vectors map[vectorKey]*Instr
	changed int // the ID of the last instruction that may have changed memory
	mayBail bool
}

// NewBuilder returns a builder that stands in the entry block.
func NewBuilder(vectorBytes int) *Builder {
	b := &Builder{vectorBytes: vectorBytes, known: map[key]*Instr{}, ints: map[intKey]*Instr{}, vectors: map[vectorKey]*Instr{}}
	b.FrameSize = int(frame.Size)
	b.frame = b.number(Instr{Op: Frame, Type: I64})
	b.Start(&Block{}, Hot)
	return b
}

// Here returns the block that the builder stands in.
func (b *Builder) Here() *Block { return b.at }

// Start moves to a block that Fork has returned.
func (b *Builder) Start(block *Block, heat Heat) {
	block.Index, block.Heat = len(b.Blocks), heat
	if block.idom != nil {
		block.depth = block.idom.depth + 1
	}
	if len(b.loops) > 0 {
		block.Loop = b.loops[len(b.loops)-1]
	}
	b.Blocks = append(b.Blocks, block)
	b.Resume(block)
}

// Resume moves to a block that is still open.
func (b *Builder) Resume(block *Block) {
	b.at = block
	b.path = b.path[:min(len(b.path), block.depth+1)]
	for len(b.path) <= block.depth {
		b.path = append(b.path, nil)
	}
	for ; block != nil && b.path[block.depth] != block; block = block.idom {
		b.path[block.depth] = block
	}
}

func (b *Builder) visible(in *Instr) bool {
	return in.Block.depth < len(b.path) && b.path[in.Block.depth] == in.Block
}

// Fork ends the block with a branch on whether a scalar is other than zero.
func (b *Builder) Fork(cond *Instr) (yes, no *Block) {
	yes, no = &Block{idom: b.at}, &Block{idom: b.at}
	end := b.test(Branch, cond)
	end.Source = b.Source
	b.at.End, b.at.Succs = &end, [2]*Block{yes, no}
	return yes, no
}

// Join ends open blocks with jumps to a new one, and moves there.
func (b *Builder) Join(heat Heat, preds ...*Block) {
	block := &Block{preds: preds, idom: preds[0]}
	for i, p := range preds {
		p.End, p.Succs[0] = &Instr{Op: Jump}, block
		// Neighbours are close in the tree, so this is linear where comparing
		// each with the result so far would not be.
		if d := commonDominator(p, preds[max(i-1, 0)]); d.depth < block.idom.depth {
			block.idom = d
		}
	}
	b.Start(block, heat)
}

func commonDominator(x, y *Block) *Block {
	for x != y {
		if x.depth < y.depth {
			x, y = y, x
		}
		x = x.idom
	}
	return x
}

// Phi returns the value that is from[i] after the ith block of the last Join.
// Some entries may be nil. What comes out of a loop always becomes a parameter.
func (b *Builder) Phi(from ...*Instr) *Instr {
	some := from[slices.IndexFunc(from, func(in *Instr) bool { return in != nil })]
	differs := func(in *Instr) bool { return in != some && (in != nil || some.Op != ir.Const) }
	if !slices.ContainsFunc(from, differs) && (some.Block == nil || some.Block.Loop == nil || some.Block.Loop.Last == nil) {
		return some
	}
	for i, p := range b.at.preds {
		p.Outs = append(p.Outs, from[i])
	}
	return b.param(some.Type)
}

func (b *Builder) param(t Type) *Instr {
	p := b.number(Instr{Op: ir.Param, Type: t, Block: b.at})
	b.at.Params = append(b.at.Params, p)
	return p
}

// Loop opens a loop and moves to its header.
func (b *Builder) Loop() {
	l := &Loop{Outer: b.at.Loop, Depth: len(b.loops) + 1}
	b.loops = append(b.loops, l)
	b.Join(b.at.Heat, b.at)
	l.Header = b.at
}

// Carry gives the loop just opened a parameter, which starts as first, or as
// anything if that is nil.
func (b *Builder) Carry(t Type, first *Instr) *Instr {
	b.at.idom.Outs = append(b.at.idom.Outs, first)
	return b.param(t)
}

// Repeat ends the block with a jump to the header of the innermost loop.
func (b *Builder) Repeat(next ...*Instr) {
	b.at.End, b.at.Succs[0], b.at.Outs = &Instr{Op: Jump}, b.loops[len(b.loops)-1].Header, next
}

// EndLoop closes the innermost loop. Blocks started from now on are outside it.
func (b *Builder) EndLoop() { b.popLoop().Last = b.Blocks[len(b.Blocks)-1] }

// DropLoop forgets the innermost loop, and moves back to where it was opened.
func (b *Builder) DropLoop() {
	l := b.popLoop()
	b.Blocks = b.Blocks[:l.Header.Index]
	b.Resume(l.Preheader())
	b.at.Outs = nil
}

func (b *Builder) popLoop() *Loop {
	l := b.loops[len(b.loops)-1]
	b.loops = b.loops[:len(b.loops)-1]
	return l
}

// Unreachable returns an open block that sees the values of another, and that nothing jumps to.
func (b *Builder) Unreachable(after *Block) *Block {
	b.Start(&Block{idom: after}, Cold)
	return b.at
}

// Return ends the block and the function.
func (b *Builder) Return() { b.at.End = &Instr{Op: ir.Return} }

// MarkStart says that the code which bailouts abandon starts here. The
// fallback will see the values defined so far.
func (b *Builder) MarkStart() {
	b.Fallback = &Block{idom: b.at}
	b.Join(Hot, b.at)
	b.start = b.at
	b.Join(Hot, b.at)
}

// StartFallback moves to the fallback, unless no bailout leads there.
func (b *Builder) StartFallback() bool {
	if !b.mayBail {
		b.Fallback = nil
		return false
	}
	b.Start(b.Fallback, Warm)
	return true
}

// Early reports whether in could be computed at the start that MarkStart marks.
func (in *Instr) Early() bool { return in.early }

// BailUnless abandons the code for the fallback if a scalar is zero.
func (b *Builder) BailUnless(cond *Instr) {
	switch {
	case cond.Is(1):
	case cond.Op == ir.And && b.inLoop(cond):
		b.BailUnless(cond.Args[0])
		b.BailUnless(cond.Args[1])
	default:
		bailout := b.test(Bailout, cond)
		if k := bailout.key(); b.known[k] == nil || !b.visible(b.known[k]) {
			b.known[k], b.mayBail = b.add(bailout, b.at), true
		}
	}
}

// BailUnlessAtStart is BailUnless for an early condition, which it tests at the start.
func (b *Builder) BailUnlessAtStart(cond *Instr) {
	b.lift(cond)
	at := b.at
	b.at = b.start
	b.BailUnless(cond)
	b.at = at
}

// lift moves in to the start. Finish removes it from its old block.
func (b *Builder) lift(in *Instr) {
	if in == nil || in.Block == nil || in.Block.Index <= b.start.Index {
		return
	}
	for _, a := range in.Args {
		b.lift(a)
	}
	in.Block = b.start
	b.start.Instrs = append(b.start.Instrs, in)
}

// inLoop reports whether in is computed inside the loop that the builder stands in.
func (b *Builder) inLoop(in *Instr) bool {
	return in.Block != nil && (b.at.Loop == nil || in.Block.Index >= b.at.Loop.Header.Index)
}

// test returns an instruction whose condition is that cond is not zero.
func (b *Builder) test(op Op, cond *Instr) Instr {
	if cond.Op.IsComparison() && (op == ir.Select || b.inLoop(cond)) {
		return Instr{Op: op, Cond: cond.Op, Args: cond.Args}
	}
	return Instr{Op: op, Cond: ir.Ne, Args: [4]*Instr{cond, b.Int(cond.Type, 0)}}
}
