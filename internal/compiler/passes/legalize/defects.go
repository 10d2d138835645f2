package legalize

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// opaqueZero returns a zero that no compiler can know: the top byte of the grid's
// width, which [backend.MaxThreads] keeps clear. It serves as an optimisation barrier.
func opaqueZero(b *ir.Builder, t ir.Type) *ir.Value { return opaqueZeroAlong(b, t, 0) }

// opaqueZeroAlong takes it from the grid's size along any axis. No compiler can know that two are equal.
func opaqueZeroAlong(b *ir.Builder, t ir.Type, axis int) *ir.Value {
	switch t {
	case ir.I32:
		return argument(b, ir.MemU8, backend.BlockGrid+8*axis+7)
	case ir.I64:
		return b.Convert(ir.ZExt, t, opaqueZeroAlong(b, ir.I32, axis))
	default:
		return b.Convert(ir.Bitcast, t, opaqueZeroAlong(b, t.AsBits(), axis))
	}
}

// hideNegations avoids [backend.LostNegation]. Versions 13.0 and 13.2 of NVIDIA's
// assembler fuse two signed 32-bit minima or maxima into one instruction, and lose
// the sign of an operand that is a negated uniform value.
//
// An opaque zero hides both halves of the pattern. It stands between nested minima
// or maxima, and in every negation, since the OpenCL compiler also makes minima
// and maxima out of branches and of 64-bit values. That also keeps Intel's compiler
// from assuming that a negated int8 or int16 has the opposite sign.
func hideNegations(k *ir.Kernel) *ir.Kernel {
	matches := func(v *ir.Value) bool {
		nested := (v.Op == ir.MinS || v.Op == ir.MaxS) && v.Type == ir.I32 && (v.Args[0].Op == v.Op || v.Args[1].Op == v.Op)
		return nested || negated(v) != nil
	}
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		if x := negated(v); x != nil {
			c.Set(v, c.Op(ir.Sub, opaqueZero(c.Builder, v.Type), c.Get(x)))
			return
		}
		args := c.GetAll(v.Args)
		for i, a := range args {
			if a.Op == v.Op {
				args[i] = c.Op(ir.Add, a, opaqueZero(c.Builder, v.Type))
			}
		}
		c.Set(v, c.Op(v.Op, args...))
	})
}

// negated returns the integer of which v is the negation, or nil.
func negated(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.Sub && v.Args[0].Is(0):
		return v.Args[1]
	case v.Op == ir.Mul && v.Args[1].Is(-1):
		return v.Args[0]
	default:
		return nil
	}
}

// hideZeros avoids [backend.LostZeroSign]. LLVM 15 turns x < 0 ? -0.0f : x into
// x <= 0 ? -0.0f : x, so no ordering of floats may show it a zero.
func hideZeros(k *ir.Kernel) *ir.Kernel {
	isZero := func(v *ir.Value) bool { return v.Op == ir.Const && v.Imm&(v.Type.Mask()>>1) == 0 }
	matches := func(v *ir.Value) bool {
		return (v.Op == ir.FLt || v.Op == ir.FLe) && slices.ContainsFunc(v.Args, isZero)
	}
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		args := c.GetAll(v.Args)
		for i, a := range args {
			if isZero(a) {
				args[i] = opaqueZero(c.Builder, a.Type)
			}
		}
		c.Set(v, c.Op(v.Op, args...))
	})
}

// separateRetries avoids [backend.MergedRetries]. NVIDIA's assembler makes a 64-bit atomic in shared
// memory a loop of compare-and-swap, and gives that the header of a loop around it if nothing stands
// between. It then runs that loop's barriers and shuffles as if a warp were still together.
//
// Any other work may be hoisted, so a 32-bit atomic that changes nothing stands ahead of each.
func separateRetries(k *ir.Kernel) *ir.Kernel {
	atRisk := map[*ir.Value]bool{}
	for _, outer := range outermostLoops(k.Body) {
		if outer.Contains(func(v *ir.Value) bool { return v.Op.IsCollective() }) {
			outer.Body.Walk(func(v *ir.Value) { atRisk[v] = isAtomic64(v) && v.Obj.Space == ir.Shared })
		}
	}
	return replace(k, func(v *ir.Value) bool { return atRisk[v] }, func(c *ir.Copier, v *ir.Value) {
		args := c.GetAll(v.Args)
		c.Emit(ir.Value{Op: ir.AtomicOr, Type: ir.I32, Mem: ir.MemI32, Obj: v.Obj, Args: []*ir.Value{args[0], opaqueZero(c.Builder, ir.I32)}})
		c.Set(v, c.Emit(ir.Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Obj: v.Obj, Args: args}))
	})
}

func outermostLoops(r ir.Region) (loops []*ir.Value) {
	r.WalkWithLoop(func(v, around *ir.Value) {
		if v.Op == ir.Loop && around == nil {
			loops = append(loops, v)
		}
	})
	return loops
}
