package passes

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Limits that every target can meet.
const (
	MaxPrivateBytes = 64 << 10 // in a thread's arrays that are indexed at run time
	MaxNesting      = 200      // of loops and branches, after inlining
)

func checkLimits(k *ir.Kernel, c *Context) (err error) {
	bytes, counted := 0, map[*ir.Object]bool{}
	var walk func(r ir.Region, depth int)
	walk = func(r ir.Region, depth int) {
		for _, v := range r {
			switch {
			case err != nil:
			case v.Construct != nil && depth == MaxNesting:
				err = c.Errorf(v.Pos, "loops and branches are nested more than %d deep once calls are inlined; flatten them", MaxNesting)
			case v.Construct != nil:
				walk(v.Body, depth+1)
				walk(v.Else, depth+1)
			case v.Op.IsAccess() && v.Obj.Space == ir.Private && !counted[v.Obj]:
				if counted[v.Obj], bytes = true, bytes+v.Obj.Size; bytes > c.MaxPrivateBytes {
					err = c.Errorf(v.Obj.Pos, "with this one, a thread's arrays take more than %d bytes; pass large arrays by pointer, or keep them in a buffer", c.MaxPrivateBytes)
				}
			}
		}
	}
	walk(k.Body, 0)
	return err
}

// finish makes a kernel fit for targets: bools in memory become bytes, private
// objects get their offsets, and the signature says what the kernel needs.
func finish(k *ir.Kernel) *ir.Kernel {
	k = prune(ir.Rewrite(k, boolsAsBytes))
	k.Params, k.Needs, k.PrivateBytes = slices.Clone(k.Params), 0, 0
	read, written := map[*ir.Object]bool{}, map[*ir.Object]bool{}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.IsAccess() {
			read[v.Obj], written[v.Obj] = read[v.Obj] || v.Op != ir.Store, written[v.Obj] || v.Op != ir.Load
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
			p := &k.Params[slices.IndexFunc(k.Params, func(p backend.Param) bool { return p.Buffer && p.Offset == o.Offset })]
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
