package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Emulated returns those of a device's emulations that change the code of k.
func Emulated(k *ir.Kernel, device backend.Emulation) (used backend.Emulation) {
	if device == 0 {
		return 0
	}
	k.Body.Walk(func(v *ir.Value) {
		r, ok := ir.RoutineFor(v)
		if v.Op == ir.MMA && v.Type == ir.F64 { // as expand-tiles will spell it
			r, ok = ir.Routine{Op: ir.FMA, From: ir.F64, To: ir.F64}, true
		}
		switch {
		case isAtomic64(v):
			used |= backend.EmulateAtomic64
		case !ok:
		case replacedBy(r)&device != 0:
			used |= replacedBy(r)
		case r.Uses(ir.F32):
			used |= backend.EmulateSubnormals | backend.EmulateStrictMath
		default:
			used |= backend.EmulateStrictMath
		}
	})
	return used & device
}

// replacedBy returns the emulations of which any one always calls r.
func replacedBy(r ir.Routine) backend.Emulation {
	switch {
	case r.Op == ir.FloatConv:
		return backend.EmulateFloat32 | backend.EmulateFloat64
	case r.Uses(ir.F64):
		return backend.EmulateFloat64
	case r.Op == ir.FMA:
		return backend.EmulateFloat32 | backend.EmulateFMA
	case r.Op == ir.FDiv || r.Op == ir.Sqrt:
		return backend.EmulateFloat32 | backend.EmulateDivision
	case r.Operands() == 1:
		return backend.EmulateFloat32 | backend.EmulateConversions
	default:
		return backend.EmulateFloat32
	}
}

// emulateFloats replaces the operations that the device cannot do with calls of routines.
func emulateFloats(k *ir.Kernel, t Target) *ir.Kernel {
	matches := func(v *ir.Value) bool {
		r, ok := ir.RoutineFor(v)
		return ok && replacedBy(r)&t.Emulate != 0 || v.Op == ir.DivSmall && t.Emulate&backend.EmulateFloat32 != 0
	}
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		if v.Op != ir.DivSmall {
			copyAsCall(c, v)
			return
		}
		x, y := c.Get(v.Args[0]), c.Get(v.Args[1])
		c.Set(v, c.Op(ir.DivS, x, c.Op(ir.Select, c.OpInt(ir.Eq, y, 0), c.Int(ir.I32, 1), y)))
	})
}

// copyAsCall appends a call of the routine for v.
func copyAsCall(c *ir.Copier, v *ir.Value) {
	r, _ := ir.RoutineFor(v)
	args := c.GetAll(v.Args)
	for i, a := range args {
		args[i] = bitcast(c.Builder, a.Type.AsBits(), a)
	}
	c.Set(v, bitcast(c.Builder, v.Type, c.Call(r, args...)))
}

// bitcast returns the bits of x as the type t.
func bitcast(b *ir.Builder, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case x.Op == ir.Bitcast:
		return x.Args[0]
	default:
		return b.Convert(ir.Bitcast, t, x)
	}
}

// hideOperands is [backend.EmulateStrictMath]. Each operand passes through an optimisation
// barrier, so the compiler sees no constant and no operation behind it. Neighbouring
// operands get different barriers, or it could still fold x-x.
func hideOperands(k *ir.Kernel) *ir.Kernel {
	matches := func(v *ir.Value) bool {
		r, ok := ir.RoutineFor(v)
		return ok && r.From.IsFloat()
	}
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		args := c.GetAll(v.Args)
		for i, a := range args {
			t := a.Type.AsBits()
			args[i] = bitcast(c.Builder, a.Type, c.Op(ir.Xor, bitcast(c.Builder, t, a), opaqueZeroAlong(c.Builder, t, i)))
		}
		c.Set(v, c.Emit(ir.Value{Op: v.Op, Type: v.Type, Args: args}))
	})
}

// keptAsBits gives, for each type of float, the emulations under which it is kept in integers.
var keptAsBits = map[ir.Type]backend.Emulation{
	ir.F32: backend.EmulateFloat32 | backend.EmulateSubnormals | backend.EmulateStrictMath,
	ir.F64: backend.EmulateFloat64 | backend.EmulateStrictMath,
}

var memAsBits = map[ir.Mem]ir.Mem{ir.MemF32: ir.MemI32, ir.MemF64: ir.MemI64}

// floatsAsBits keeps floats in integers, and makes floats of them only for the hardware's
// arithmetic. So a device needs no type for float64, and cannot flush a subnormal or lose
// the sign of a zero while it moves, selects or negates one.
func floatsAsBits(k *ir.Kernel, t Target) *ir.Kernel {
	retype := func(old ir.Type) ir.Type {
		if t.Emulate&keptAsBits[old] != 0 {
			return old.AsBits()
		}
		return old
	}
	k = ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		_, computes := ir.RoutineFor(v)
		args := c.GetAll(v.Args)
		for i, a := range v.Args {
			if computes {
				args[i] = bitcast(c.Builder, a.Type, args[i])
			} else {
				args[i] = bitcast(c.Builder, retype(a.Type), args[i])
			}
		}
		switch to := retype(v.Type); {
		case v.Construct != nil:
			c.SetAll(v.Results, c.CopyConstruct(v, args, func(r ir.Region, _ *ir.Value) { c.Region(r) }))
		case v.Op == ir.Break:
			c.Break(c.Get(v.Target), args...)
		case v.Op == ir.Continue:
			c.Continue(c.Get(v.Target), args...)
		case computes:
			c.Set(v, bitcast(c.Builder, to, c.Emit(ir.Value{Op: v.Op, Type: v.Type, Args: args})))
		case v.Op == ir.Bitcast:
			c.Set(v, bitcast(c.Builder, to, args[0]))
		case to != v.Type && (v.Op == ir.FNeg || v.Op == ir.FAbs || v.Op == ir.Canonicalize):
			c.Set(v, onBits(c.Builder, v, args[0]))
		default:
			mem := v.Mem
			if retype(mem.Type()) != mem.Type() {
				mem = memAsBits[mem]
			}
			c.Set(v, c.Emit(ir.Value{Op: v.Op, Type: to, Mem: mem, Imm: v.Imm, Obj: v.Obj, Args: args}))
		}
		return true
	})
	if t.Emulate&backend.EmulateFloat64 != 0 {
		k.Needs &^= backend.Float64
	}
	return passes.DCE(k)
}

// onBits appends v, an FNeg, an FAbs or a Canonicalize, for an operand that is an integer.
// The mask is opaque, or LLVM would make an operation on floats of it again.
func onBits(b *ir.Builder, v, x *ir.Value) *ir.Value {
	magnitude := int64(x.Type.Mask() >> 1)
	switch v.Op {
	case ir.FNeg:
		return b.Op(ir.Xor, x, b.OpInt(ir.Xor, opaqueZero(b, x.Type), ^magnitude))
	case ir.FAbs:
		return b.Op(ir.And, x, b.OpInt(ir.Xor, opaqueZero(b, x.Type), magnitude))
	default:
		nan := v.Type.NaN()
		infinity := nan & (nan - 1)
		isNaN := b.Op(ir.LtU, b.Const(x.Type, infinity<<1), b.OpInt(ir.Shl, x, 1))
		return b.Op(ir.Select, isNaN, b.Const(x.Type, nan), x)
	}
}

// Function makes the body of a routine from a kernel that stores one result, computed from
// the arguments that follow its buffer. Variable 0 gets the result, and the next ones hold
// the operands. Checks are dropped: a routine fails none.
func Function(k *ir.Kernel) *ir.Kernel {
	return leaveSSA(passes.Simplify(k, func(c *ir.Copier, v *ir.Value) bool {
		switch v.Op {
		case ir.Arg:
			index := slices.IndexFunc(k.Params, func(p backend.Param) bool { return p.Offset == int(v.Imm) })
			c.Set(v, variable{uint64(index), v.Type}.get(c.Builder))
		case ir.Store:
			variable{0, v.Args[1].Type}.set(c.Builder, c.Get(v.Args[1]))
		default:
			return v.Op == ir.Check
		}
		return true
	}))
}
