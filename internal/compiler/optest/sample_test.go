package optest

import (
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A sample is an operation in one of its forms.
type sample struct {
	op ir.Op
	ir.Form
	imm   uint64
	space ir.Space // of its object
}

func (s sample) String() string {
	text := fmt.Sprintf("%s %v to %s", s.op, s.Args, s.Result)
	if s.Mem != ir.NoMem {
		text += ", as " + s.Mem.String()
	}
	if s.op.HasObject() {
		text += ", in " + s.space.String() + " memory"
	}
	if s.op.Imm() != ir.ImmNone {
		text += fmt.Sprint(", immediate ", s.imm)
	}
	return text
}

// gpuOnly reports whether only GPUs see s.
func (s sample) gpuOnly() bool { return s.op.Level() == ir.GPU || s.Mem.Type().IsVector() }

// samplesOf returns the samples of op, or none if it is not one that passes hand to targets.
func samplesOf(op ir.Op) (all []sample) {
	if op.Level() != ir.Everywhere && op.Level() != ir.GPU {
		return nil
	}
	if handWritten[op] != nil {
		return []sample{{op: op}}
	}
	for _, f := range op.Forms() {
		if slices.Contains(f.Args, ir.Ref) || f.Mem == ir.MemRef || f.Mem == ir.MemBool { // lowering removes these
			continue
		}
		for _, space := range spacesOf(op, f) {
			for _, imm := range immediatesOf(op) {
				all = append(all, sample{op, f, imm, space})
			}
		}
	}
	return all
}

func spacesOf(op ir.Op, f ir.Form) []ir.Space {
	switch {
	case op.IsAtomic() || f.Mem.Type().IsVector():
		return []ir.Space{ir.Buffer, ir.Shared}
	case op.IsAccess():
		return []ir.Space{ir.Buffer, ir.Shared, ir.Private}
	case op == ir.Declare:
		return []ir.Space{ir.Private}
	default:
		return []ir.Space{ir.Buffer}
	}
}

func immediatesOf(op ir.Op) []uint64 {
	switch op.Imm() {
	case ir.ImmAxis:
		return []uint64{0, 1, 2}
	case ir.ImmOffset:
		return []uint64{paramOffset}
	case ir.ImmElement:
		return []uint64{1, 2}
	case ir.ImmBarrier:
		return []uint64{ir.Fence, ir.FaultCheck, ir.Fence | ir.FaultCheck}
	default:
		return []uint64{0}
	}
}

// handWritten has a use of each operation whose row does not say enough to make one.
var handWritten = map[ir.Op]func(*builder) *ir.Value{
	ir.Block: controlFlow, ir.If: controlFlow, ir.Loop: controlFlow,
	ir.Break: controlFlow, ir.Continue: controlFlow, ir.Return: controlFlow, ir.Unreachable: controlFlow,
	ir.Pack: func(b *builder) *ir.Value {
		return b.Emit(ir.Value{Op: ir.Pack, Type: ir.Vec2, Args: []*ir.Value{b.input(ir.I32, 0), b.input(ir.F32, 1)}})
	},
}

// controlFlow triples an input until it passes a limit, in a loop that only leaves by way of a block.
func controlFlow(b *builder) *ir.Value {
	first := b.OpInt(ir.And, b.input(ir.I32, 0), 255)
	return b.Block(func(block *ir.Value) {
		b.If(b.OpInt(ir.Eq, first, 0), func(*ir.Value) { b.Break(block, b.Int(ir.I32, -1)) }, nil)
		b.Loop([]*ir.Value{first}, func(loop *ir.Value) {
			x := loop.Params[0]
			b.If(b.Op(ir.LtS, b.Int(ir.I32, 100), x), func(*ir.Value) { b.Break(block, x) }, nil)
			b.Continue(loop, b.OpInt(ir.Mul, x, 3))
		})
	})[0]
}
