package passes

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Finish makes a kernel fit for targets: bools in memory become bytes, private
// objects get their offsets, and the signature says what the kernel needs.
func Finish(k *ir.Kernel) *ir.Kernel {
	k = DCE(ir.Rewrite(k, boolsAsBytes))
	k.Params, k.Needs, k.PrivateBytes = slices.Clone(k.Params), 0, 0
	read, written := map[*ir.Object]bool{}, map[*ir.Object]bool{}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.IsAccess() {
			read[v.Obj], written[v.Obj] = read[v.Obj] || v.Op.Reads(), written[v.Obj] || v.Op.Writes()
		}
		if v.Op.IsAtomic() && v.Type == ir.I64 {
			k.Needs |= backend.Atomic64
		}
		if v.Type == ir.F64 || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return a.Type == ir.F64 }) {
			k.Needs |= backend.Float64
		}
	})

	// Other forms of the kernel share its objects, so lay out copies.
	old, copies := k.Objects, map[*ir.Object]*ir.Object{}
	k.Objects = nil
	for _, o := range old {
		if o.Space != ir.Buffer && !read[o] && !written[o] {
			continue
		}
		copies[o] = new(*o)
		k.Objects = append(k.Objects, copies[o])
		switch o.Space {
		case ir.Private:
			copies[o].Offset = k.PrivateBytes
			k.PrivateBytes += (o.Size + 7) &^ 7
		case ir.Buffer:
			// What the optimiser finds does not change what a caller may pass.
			p := &k.Params[k.ParamIndex(o)]
			p.Reads, p.Writes = p.Reads || read[o], p.Writes || written[o]
		}
	}
	k.Body.Walk(func(v *ir.Value) { v.Obj = copies[v.Obj] })
	return k
}

func boolsAsBytes(c *ir.Copier, v *ir.Value) bool {
	if v.Mem != ir.MemBool {
		return false
	}
	asByte := ir.Value{Op: v.Op, Mem: ir.MemU8, Imm: v.Imm, Obj: v.Obj, Args: c.GetAll(v.Args)}
	if v.Op == ir.Store {
		asByte.Args[1] = c.Op(ir.Select, asByte.Args[1], c.Int(ir.I32, 1), c.Zero(ir.I32))
		c.Emit(asByte)
	} else {
		asByte.Type = ir.I32
		c.Set(v, c.OpInt(ir.Ne, c.Emit(asByte), 0))
	}
	return true
}
