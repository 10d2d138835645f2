package frontend

import (
	"go/token"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// Intrinsics go by their bare names, which package kernel and the files in std
// share where they mean the same.
var (
	plainIntrinsics = map[string]ir.Op{
		"FMA": ir.FMA, "Sqrt": ir.Sqrt, "Abs": ir.FAbs, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc,
		"RoundToEven": ir.RoundEven, "leadingZeros": ir.Clz, "onesCount": ir.Popcount, "mulHigh": ir.MulHiU,
		"Dot4": ir.Dot4, "Dot4Mixed": ir.Dot4Mixed,
	}
	// coordinates are methods of Thread, once X, Y or Z is appended.
	coordinates = map[string]ir.Op{"": ir.Global, "Size": ir.GridSize, "Local": ir.Local, "Group": ir.Group, "GroupSize": ir.GroupSize}
	// atomics holds the operation for unsigned and for signed types.
	atomics = map[string][2]ir.Op{
		"AtomicAdd": {ir.AtomicAdd, ir.AtomicAdd}, "AtomicAnd": {ir.AtomicAnd, ir.AtomicAnd},
		"AtomicOr": {ir.AtomicOr, ir.AtomicOr}, "AtomicXor": {ir.AtomicXor, ir.AtomicXor},
		"AtomicMin": {ir.AtomicMinU, ir.AtomicMinS}, "AtomicMax": {ir.AtomicMaxU, ir.AtomicMaxS},
		"AtomicSwap": {ir.AtomicSwap, ir.AtomicSwap}, "AtomicCompareAndSwap": {ir.AtomicCAS, ir.AtomicCAS},
	}
	// inKmath lists the functions of package math that kmath replaces.
	inKmath = strings.Fields(`Exp Exp2 Expm1 Log Log2 Log10 Log1p Pow Sin Cos Sincos Tan Asin Acos Atan Atan2
		Sinh Cosh Tanh Erf Erfc Cbrt Hypot`)
)

// intrinsic lowers a call of a built-in function that has no body.
func (l *lowerer) intrinsic(fn *closure, args []value, pos token.Pos) []value {
	name := fn.obj.Name()
	if name == "Barrier" {
		l.collective(ir.Fence | ir.FaultCheck)
		return nil
	}
	if l.viewCheck(name, args, pos) {
		return nil
	}
	t := l.layOut(fn.env.subst(fn.sig.Results().At(0).Type()), pos)
	switch name {
	case "Shared":
		return []value{l.shared(t, pos)}
	case "element":
		return []value{l.address(t, l.nth(l.target(args[0], pos), args[1].parts[0]))}
	case "assumeUniform":
		return []value{l.assumeUniform(args[0])}
	case "Shuffle":
		return []value{l.shuffle(t, args[1], args[2], pos)}
	case "TileFMA", "TileDot4":
		return []value{l.multiplyTiles(t, args[1], args[2], args[3])}
	}
	var operands []*ir.Value
	for _, arg := range args {
		operands = append(operands, arg.parts...)
	}
	if ops, ok := atomics[name]; ok {
		p, op := l.deref(args[0], pos), ops[0]
		if l.enforce(p.checks...); t.signed {
			op = ops[1]
		}
		operands = append(operands[partOffset:], p.ref)
		return []value{scalar(t, l.Emit(ir.Value{Op: op, Type: t.irType(), Mem: t.mem, Args: operands}))}
	}
	return []value{scalar(t, l.scalarIntrinsic(name, t, operands, pos))}
}

func (l *lowerer) scalarIntrinsic(name string, t *typ, args []*ir.Value, pos token.Pos) *ir.Value {
	if op, ok := plainIntrinsics[name]; ok {
		return l.Op(op, args...)
	}
	last := len(name) - 1
	if axis := strings.IndexByte("XYZ", name[last]); axis >= 0 {
		op := coordinates[name[:last]]
		l.UsesGroups = l.UsesGroups || op.NeedsGroups()
		return l.coordinate(op, axis)
	}
	switch name {
	case "Float32bits", "Float64bits":
		return l.visibleBits(args[0])
	case "Float32frombits", "Float64frombits":
		return l.Convert(ir.Bitcast, t.irType(), args[0])
	case "encodeHalf":
		return l.Convert(ir.ToHalf, ir.I32, l.Convert(ir.Bitcast, ir.F32, args[0]))
	case "decodeHalf":
		return l.Convert(ir.FromHalf, ir.F32, args[0])
	case "decodeBFloat16": // a NaN needs no care, since its bits cannot be seen
		return l.Convert(ir.Bitcast, ir.F32, l.OpInt(ir.Shl, args[0], 16))
	case "Copysign":
		sign := int64(-1) << (t.irType().Bits() - 1)
		bits := l.Op(ir.Or, l.OpInt(ir.And, l.bits(args[0]), ^sign), l.OpInt(ir.And, l.visibleBits(args[1]), sign))
		return l.Convert(ir.Bitcast, t.irType(), bits)
	case "Ballot":
		l.subgroupOperation()
		return l.Emit(ir.Value{Op: ir.Ballot, Type: ir.I32, Args: args})
	}
	if slices.Contains(inKmath, name) {
		l.refuse(pos, "math.%s gives different bits on different machines; use kmath.%[1]s, from %s/kmath", name, kernelPath)
	}
	l.refuse(pos, "math.%s gives different bits on different machines; compute it from the functions of %s/kmath", name, kernelPath)
	return nil
}

// visibleBits returns the bits of a float that the kernel is about to inspect.
func (l *lowerer) visibleBits(x *ir.Value) *ir.Value { return l.bits(l.Op(ir.Canonicalize, x)) }

// coordinate applies what a fixed group shape says about a position or size.
func (l *lowerer) coordinate(op ir.Op, axis int) *ir.Value {
	switch side := l.Group[axis]; {
	case side > 0 && op == ir.GroupSize:
		return l.int(side)
	case side == 1 && op == ir.Local:
		return l.int(0)
	case side == 1 && op == ir.Global:
		return l.Coord(ir.Group, axis)
	default:
		return l.Coord(op, axis)
	}
}

// collective appends a barrier. One that does nothing still marks a point that
// the whole group must reach.
func (l *lowerer) collective(flags uint64) {
	l.UsesGroups = true
	l.Emit(ir.Value{Op: ir.Barrier, Imm: flags})
}

func (l *lowerer) subgroupOperation() {
	l.UsesSubgroups = true
	l.collective(ir.FaultCheck)
}

// multiplyTiles returns c + a×b, as a t.
func (l *lowerer) multiplyTiles(t *typ, a, b, c value) value {
	l.subgroupOperation()
	sums := value{typ: t}
	for i, sum := range c.parts {
		sums.parts = append(sums.parts, l.Emit(ir.Value{Op: ir.MMA, Type: sum.Type, Imm: uint64(i), Args: slices.Concat(a.parts, b.parts, c.parts)}))
	}
	return sums
}

// assumeUniform marks the parts of v. A big value has none, and stays as it is.
func (l *lowerer) assumeUniform(v value) value {
	v.parts = slices.Clone(v.parts)
	for i, part := range v.parts {
		if part.Type != ir.Ref {
			v.parts[i] = l.Op(ir.AssumeUniform, part)
		}
	}
	return v
}

// unnamedShared names shared memory until a variable points to it.
const unnamedShared = "shared"

func (l *lowerer) shared(pointer *typ, pos token.Pos) value {
	t := l.elem(pointer, pos)
	switch {
	case l.loops > 0:
		l.refuse(pos, "each call of kernel.Shared is a new allocation, so it cannot stand in a loop; call it once, ahead of the loop")
	case !t.plain:
		l.refuse(pos, "shared memory cannot hold a %s; store indexes in place of pointers and slices", t)
	}
	l.collective(0)
	o := &ir.Object{Space: ir.Shared, Name: unnamedShared, Size: roundUp(t.size, 16), Offset: l.SharedBytes}
	if t.kind == kindArray {
		o.Stride = t.elem.size
	}
	l.SharedBytes += o.Size
	return l.address(pointer, l.object(o, t))
}

// shuffle moves a value of type t across the subgroup, 32 bits at a time.
func (l *lowerer) shuffle(t *typ, v, lane value, pos token.Pos) value {
	if !t.plain {
		l.refuse(pos, "a %s cannot be shuffled; shuffle indexes in place of pointers and slices", t)
	}
	l.subgroupOperation()
	from := l.OpInt(ir.And, l.resize(lane, ir.I32), kernel.SubgroupSize-1)
	var move func(x *ir.Value) *ir.Value
	move = func(x *ir.Value) *ir.Value {
		switch x.Type {
		case ir.Bool:
			return l.OpInt(ir.Ne, move(l.Op(ir.Select, x, l.Int(ir.I32, 1), l.Zero(ir.I32))), 0)
		case ir.F32, ir.F64:
			return l.Convert(ir.Bitcast, x.Type, move(l.bits(x)))
		case ir.I64:
			half := func(x *ir.Value) *ir.Value { return l.Convert(ir.ZExt, ir.I64, move(l.Convert(ir.Narrow, ir.I32, x))) }
			return l.Op(ir.Or, half(x), l.OpInt(ir.Shl, half(l.OpInt(ir.ShrU, x, 32)), 32))
		default:
			return l.Op(ir.Shuffle, x, from)
		}
	}
	p := l.spill("", t, v)
	l.eachScalar(t, false, func(offset *ir.Value, mem ir.Mem) { l.storeAt(p, offset, mem, move(l.loadAt(p, offset, mem))) })
	return l.take(p)
}
