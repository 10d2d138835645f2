package lower

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// maxChoices bounds the accesses that resolvePointers adds to a kernel.
const maxChoices = 1 << 16

// checkPointers refuses writes to tables, and pointers that outlive the
// iteration in which their variable was declared: Go would give each iteration
// a new variable, and a kernel has only one.
func checkPointers(k *ir.Kernel, c *passes.Context) (err error) {
	p, loops := findPointsTo(k), enclosingLoops(k)
	outlives := func(ref *ir.Value, bad func(o *ir.Object) bool) {
		if i := slices.IndexFunc(p.of(ref), bad); i >= 0 && err == nil {
			err = c.Errorf(p.of(ref)[i].Pos, "a pointer or slice keeps this variable past its iteration of the loop, which would need allocation; declare it ahead of the loop")
		}
	}
	choices := 0
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Continue {
			for _, a := range v.Args {
				outlives(a, func(o *ir.Object) bool { return slices.Contains(loops[o], v.Target) })
			}
		}
		if !v.Op.IsAccess() || err != nil {
			return
		}
		for i, target := range p.targets(v) {
			switch choices += min(i, 1); {
			case choices > maxChoices:
				err = c.Errorf(v.Pos, "the kernel's pointers choose among more than %d places in all; index one array instead", maxChoices)
			case v.Op.Writes() && target.Space == ir.Table:
				err = c.Errorf(v.Pos, "this may write to %s, and package-level variables are read-only in a kernel; use a slice parameter or a local copy", target.Name)
			case v.Op == ir.Store:
				outlives(v.Args[1], func(o *ir.Object) bool {
					return len(loops[o]) > 0 && !slices.Contains(loops[target], loops[o][len(loops[o])-1])
				})
			}
		}
	})
	return err
}

// checkInitializer refuses writes to tables in the initializer of a package-level variable.
func checkInitializer(k *ir.Kernel, c *passes.Context) (err error) {
	p := findPointsTo(k)
	k.Body.Walk(func(v *ir.Value) {
		if !v.Op.IsAccess() || !v.Op.Writes() {
			return
		}
		for _, target := range p.targets(v) {
			if target.Space == ir.Table && err == nil {
				err = c.Errorf(v.Pos, "%s is a read-only table, and a device would not see this write: have its own initializer return its value", target.Name)
			}
		}
	})
	return err
}

// enclosingLoops returns the loops around each Declare, outermost first.
func enclosingLoops(k *ir.Kernel) map[*ir.Object][]*ir.Value {
	loops := map[*ir.Object][]*ir.Value{}
	var walk func(r ir.Region, open []*ir.Value)
	walk = func(r ir.Region, open []*ir.Value) {
		for _, v := range r {
			switch {
			case v.Op == ir.Declare:
				loops[v.Obj] = open
			case v.Op == ir.Loop:
				walk(v.Body, append(slices.Clip(open), v))
			case v.Construct != nil:
				walk(v.Body, open)
				walk(v.Else, open)
			}
		}
	}
	walk(k.Body, nil)
	return loops
}

// resolvePointers gives every access a fixed object. A reference that may name several
// becomes an integer, and the access a branch for each. So no target needs generic
// addresses, and each knows exactly which buffers a kernel writes.
//
// With the object known, it also applies the rules that depend on its space.
func resolvePointers(k *ir.Kernel) *ir.Kernel {
	p := findPointsTo(k)
	k = ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		var result []*ir.Value
		switch {
		case v.Op == ir.Origin:
			result = choose(c, c.Get(v.Args[0]), p.of(v.Args[0]), func(o *ir.Object) *ir.Value { return origin(c, o) })
		case !v.Op.IsAccess():
			return false
		default:
			args, ref := c.GetAll(v.Args), (*ir.Value)(nil)
			if v.Obj == nil {
				args, ref = args[:len(args)-1], args[len(args)-1]
			}
			result = choose(c, ref, p.targets(v), func(o *ir.Object) *ir.Value { return access(c, v, o, args) })
		}
		if len(result) > 0 {
			c.Set(v, result[0])
		} else if v.Type != ir.Void {
			c.Set(v, c.Zero(v.Type)) // through nil, behind a check that fails
		}
		return true
	})
	eraseRefs(k)
	return k
}

// choose runs f for the one of objects that ref names, and returns its result
// if it has one.
func choose(c *ir.Copier, ref *ir.Value, objects []*ir.Object, f func(*ir.Object) *ir.Value) []*ir.Value {
	return c.Block(func(done *ir.Value) {
		for i, o := range objects {
			match := c.Bool(true)
			if i < len(objects)-1 {
				match = c.Op(ir.Eq, ref, c.Ref(o))
			}
			c.If(match, func(*ir.Value) { c.Break(done, f(o).Defines()...) }, nil)
		}
	})
}

func origin(c *ir.Copier, o *ir.Object) *ir.Value {
	if o.Space != ir.Buffer {
		return c.Zero(ir.I64)
	}
	return c.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Mem: ir.MemI64, Imm: uint64(o.Offset)})
}

// access appends the access v, on the object o.
func access(c *ir.Copier, v *ir.Value, o *ir.Object, args []*ir.Value) *ir.Value {
	emit := func(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
		return c.Emit(ir.Value{Op: op, Type: t, Mem: v.Mem, Obj: o, Args: slices.Clone(args)})
	}
	switch {
	case v.Op == ir.Store && o.Space == ir.Buffer && args[1].Type.IsFloat():
		return emit(ir.Store, ir.Void, args[0], c.Op(ir.Canonicalize, args[1]))
	case !v.Op.IsAtomic() || o.Space != ir.Private:
		return emit(v.Op, v.Type, args...)
	}
	// No other thread can see private memory.
	old, updated := emit(ir.Load, v.Type, args[0]), args[1]
	if v.Op == ir.AtomicCAS {
		updated = c.Op(ir.Select, c.Op(ir.Eq, old, args[1]), args[2], old)
	} else if v.Op != ir.AtomicSwap {
		updated = c.Op(v.Op.Combiner(), old, args[1])
	}
	emit(ir.Store, ir.Void, args[0], updated)
	return old
}

// eraseRefs turns references into their objects' IDs.
func eraseRefs(k *ir.Kernel) {
	k.Body.Walk(func(v *ir.Value) {
		for i, a := range v.Args {
			if a.Op == ir.Const && a.Type == ir.Ref {
				v.Args[i] = k.Const(ir.I32, a.Imm)
			}
		}
		if v.Mem == ir.MemRef {
			v.Mem = ir.MemI32
		}
		defined := v.Defines()
		if v.Op == ir.Loop {
			defined = slices.Concat(defined, v.Params)
		}
		for _, d := range defined {
			if d.Type == ir.Ref {
				d.Type = ir.I32
			}
		}
	})
}
