package optest

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// A mode says what kind of operands an operation gets. Targets have other code for each.
type mode string

const (
	varying  mode = "operands that differ between threads"
	uniform  mode = "operands that all threads share"
	constant mode = "a constant last operand"
	repeated mode = "the same operand twice"
)

var allModes = []mode{varying, uniform, constant, repeated}

// The shape of a launch. There is a thread for each pair of inputs, and each
// result that it records takes a cell.
const (
	inputsPerType = 16
	threads       = inputsPerType * inputsPerType
	groupSize     = 64
	cell          = 16 // bytes

	outOffset   = backend.BlockHeaderSize
	inOffset    = outOffset + 16
	paramOffset = inOffset + 16
	blockSize   = paramOffset + 8
)

var (
	intInputs = [inputsPerType]int64{
		0, 1, -1, 2, 3, -7, 31, 64, 200, 40000, math.MaxInt32, math.MinInt32, 0x1234_5678_9abc_def1, 1<<53 + 1, math.MaxInt64, math.MinInt64,
	}
	floatInputs = [inputsPerType]float64{
		0, math.Copysign(0, -1), 1, -1.5, 2.5, 0.1, 3, -1e-3, 1e-40, 5e-324, 3e9, -1e19, 3e38, math.Inf(1), math.Inf(-1), math.NaN(),
	}
	// mems gives each type of operand its form in memory, and by its index its part of the input buffer.
	mems = []ir.Mem{ir.MemI32, ir.MemI64, ir.MemF32, ir.MemF64, ir.MemVec2, ir.MemVec4}
)

func memIndex(t ir.Type) int {
	return slices.IndexFunc(mems, func(m ir.Mem) bool { return m.Type() == t })
}

// inputs returns the content of the input buffer.
func inputs() []byte {
	var k ir.Kernel
	data := make([]byte, len(mems)*inputsPerType*cell)
	for m, mem := range mems {
		for i := range inputsPerType {
			bits := uint64(intInputs[i])
			if t := mem.Type(); t.IsFloat() {
				bits = ir.Eval(ir.Canonicalize, t, t, k.Float(t, floatInputs[i]).Imm, 0, 0)
			}
			mem.Encode(data[(m*inputsPerType+i)*cell:], bits)
		}
	}
	return data
}

// A row is the part of the output buffer in which all threads record one value.
type row struct {
	sample
	mode  mode
	value *ir.Value // nil if the row is only scratch memory
}

// A program is a kernel that tries some samples, and what its output means.
type program struct {
	*ir.Kernel
	rows []row
}

type builder struct {
	*ir.Builder
	out, in, shared *ir.Object
	rows            []row
	now             row // what is being built
}

// build returns a kernel that tries each sample in each mode.
func build(samples []sample, modes ...mode) program {
	b := &builder{
		out:    &ir.Object{ID: 1, Name: "out", Size: cell, Offset: outOffset},
		in:     &ir.Object{ID: 2, Name: "in", Size: cell, Offset: inOffset, Index: 1},
		shared: &ir.Object{ID: 3, Name: "shared", Size: groupSize * cell, Space: ir.Shared},
	}
	k := &ir.Kernel{
		Name: "sample", Symbol: "go_sample", Objects: []*ir.Object{b.out, b.in, b.shared},
		UsesGroups: true, Group: [3]int{groupSize, 1, 1}, SharedBytes: b.shared.Size,
		Needs: backend.Float64 | backend.Atomic64, Sites: []backend.Site{{Cause: "sample"}}, BlockSize: blockSize,
		Params: []backend.Param{
			{Name: "out", Size: cell, Offset: outOffset, Buffer: true, Reads: true, Writes: true},
			{Name: "in", Size: cell, Offset: inOffset, Buffer: true, Reads: true},
			{Name: "n", Size: 8, Offset: paramOffset},
		},
	}
	ir.Build(k, func(inner *ir.Builder) {
		b.Builder = inner
		for _, s := range samples {
			k.UsesSubgroups = k.UsesSubgroups || s.op.IsSubgroupOp()
			for _, m := range modes {
				b.now = row{sample: s, mode: m}
				b.try(s)
			}
		}
	})
	return program{k, b.rows}
}

func (b *builder) try(s sample) {
	if write := handWritten[s.op]; write != nil {
		b.record(write(b))
		return
	}
	v := ir.Value{Op: s.op, Type: s.Result, Mem: s.Mem, Imm: s.imm}
	for i, t := range s.Args {
		v.Args = append(v.Args, b.input(t, i))
	}
	switch last := len(v.Args) - 1; {
	case last < 1:
	case b.now.mode == constant && !s.Args[last].IsVector():
		v.Args[last] = b.Const(s.Args[last], 3)
	case b.now.mode == repeated && s.Args[last] == s.Args[last-1]:
		v.Args[last] = v.Args[last-1]
	}
	b.confine(s.op, v.Args)
	if s.op.HasObject() {
		v.Obj = b.object(s.space)
	}
	if !s.op.IsAccess() {
		b.record(b.Emit(v))
		return
	}
	// Each thread has a cell to itself, which it fills before and reads after.
	v.Args[0] = b.ownCell(v.Obj)
	b.store(v.Obj, s.Mem, v.Args[0], b.input(s.Mem.Type(), 0))
	result := b.Emit(v)
	left := b.load(v.Obj, s.Mem, v.Args[0])
	b.record(result)
	b.record(left)
}

// confine replaces the operands on which op has no defined result.
func (b *builder) confine(op ir.Op, args []*ir.Value) {
	switch {
	case op.IsDivision():
		y := args[1]
		args[1] = b.Op(ir.Select, b.OpInt(ir.LeU, b.OpInt(ir.Add, y, 1), 1), b.Int(y.Type, 1), y)
	case op.IsShift():
		args[1] = b.OpInt(ir.And, args[1], int64(args[1].Type.Bits()-1))
	case op == ir.Shuffle:
		args[1] = b.OpInt(ir.And, args[1], kernel.SubgroupSize-1)
	}
}

// input returns the operand at an index, of type t.
func (b *builder) input(t ir.Type, index int) *ir.Value {
	if t == ir.Bool {
		return b.OpInt(ir.LtS, b.input(ir.I32, index), 2)
	}
	thread := b.Coord(ir.Global, 0)
	if b.now.mode == uniform {
		thread = b.OpInt(ir.Add, b.OpInt(ir.Mul, b.Coord(ir.Group, 0), 67), 0x45)
	}
	// The first two operands are the thread's two digits, and others are sums of them.
	choice := thread
	if index > 0 {
		choice = b.Op(ir.Add, b.OpInt(ir.DivU, thread, inputsPerType), b.OpInt(ir.Mul, thread, int64(index-1)))
	}
	m := memIndex(t)
	choice = b.OpInt(ir.Add, b.OpInt(ir.And, choice, inputsPerType-1), int64(m*inputsPerType))
	return b.load(b.in, mems[m], b.OpInt(ir.Mul, choice, cell))
}

func (b *builder) object(space ir.Space) *ir.Object {
	switch space {
	case ir.Shared:
		return b.shared
	case ir.Private:
		o := &ir.Object{ID: len(b.Objects) + 1, Space: space, Size: cell, Offset: b.PrivateBytes}
		b.Objects, b.PrivateBytes = append(b.Objects, o), b.PrivateBytes+cell
		return o
	default:
		return b.out
	}
}

// ownCell returns the offset of a cell of o that no other thread touches. In the
// output buffer, that takes a new row.
func (b *builder) ownCell(o *ir.Object) *ir.Value {
	switch o.Space {
	case ir.Shared:
		return b.OpInt(ir.Mul, b.Coord(ir.Local, 0), cell)
	case ir.Private:
		return b.Zero(ir.I64)
	default:
		b.rows = append(b.rows, b.now)
		return b.OpInt(ir.Add, b.OpInt(ir.Mul, b.Coord(ir.Global, 0), cell), int64((len(b.rows)-1)*threads*cell))
	}
}

// record stores v, if it has a type, in a new row.
func (b *builder) record(v *ir.Value) {
	stored := v
	switch {
	case v.Type == ir.Void:
		return
	case v.Type == ir.Bool:
		stored = b.Op(ir.Select, v, b.Int(ir.I32, 1), b.Zero(ir.I32))
	case v.Type.IsFloat():
		stored = b.Op(ir.Canonicalize, v)
	}
	b.store(b.out, mems[memIndex(stored.Type)], b.ownCell(b.out), stored)
	b.rows[len(b.rows)-1].value = v
}

func (b *builder) load(o *ir.Object, mem ir.Mem, offset *ir.Value) *ir.Value {
	return b.Emit(ir.Value{Op: ir.Load, Type: mem.Type(), Mem: mem, Obj: o, Args: []*ir.Value{offset}})
}

func (b *builder) store(o *ir.Object, mem ir.Mem, offset, x *ir.Value) {
	b.Emit(ir.Value{Op: ir.Store, Mem: mem, Obj: o, Args: []*ir.Value{offset, x}})
}
