package legalize

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// leaveSSA gives each Param and Result a variable, which jumps set. A variable is
// read once, where its value becomes visible, so a jump's assignments cannot
// disturb one another and may run in any order.
func leaveSSA(k *ir.Kernel) *ir.Kernel {
	vars := newVariables(k)
	matches := func(v *ir.Value) bool {
		if v.Construct != nil {
			return len(v.Params)+len(v.Results) > 0
		}
		return v.Op.IsJump() && len(v.Args) > 0
	}
	assigned := map[*ir.Value]bool{} // jumps
	return replace(k, matches, func(c *ir.Copier, v *ir.Value) {
		if v.Construct == nil {
			if !assigned[v] {
				vars.assign(c, v.Receivers(), v.Args)
			}
			if v.Op == ir.Break {
				c.Break(c.Get(v.Target))
			} else {
				c.Continue(c.Get(v.Target))
			}
			return
		}
		var condition []*ir.Value
		if v.Op == ir.Loop {
			vars.assign(c, v.Params, v.Args)
		} else {
			condition = c.GetAll(v.Args)
		}
		// Set the default ahead of a conditional load. After it, the move would stall until the load ends.
		if v.Op == ir.If && v.Else[0].Op == ir.Break && v.Else[0].Target == v && v.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Load }) {
			vars.assign(c, v.Results, v.Else[0].Args)
			assigned[v.Else[0]] = true
		}
		c.CopyConstruct(v, condition, func(r ir.Region, _ *ir.Value) {
			vars.read(c, v.Params)
			c.Region(r)
		})
		vars.read(c, v.Results)
	})
}

// A variable is what [ir.GetVar] and [ir.SetVar] name.
type variable struct {
	number uint64
	typ    ir.Type
}

func (v variable) get(b *ir.Builder) *ir.Value {
	return b.Emit(ir.Value{Op: ir.GetVar, Type: v.typ, Imm: v.number})
}

func (v variable) set(b *ir.Builder, x *ir.Value) {
	b.Emit(ir.Value{Op: ir.SetVar, Imm: v.number, Args: []*ir.Value{x}})
}

// variables keeps values of a kernel in new variables of its copy.
type variables struct {
	next    uint64
	byValue map[*ir.Value]variable
}

func newVariables(k *ir.Kernel) *variables {
	vars := &variables{byValue: map[*ir.Value]variable{}}
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.GetVar || v.Op == ir.SetVar {
			vars.next = max(vars.next, v.Imm+1)
		}
	})
	return vars
}

func (vars *variables) add(t ir.Type) variable {
	vars.next++
	return variable{vars.next - 1, t}
}

// of returns the variable that holds an old value.
func (vars *variables) of(old *ir.Value) variable {
	v, ok := vars.byValue[old]
	if !ok {
		v = vars.add(old.Type)
		vars.byValue[old] = v
	}
	return v
}

// assign sets the variables of receivers to the copies of values.
func (vars *variables) assign(c *ir.Copier, receivers, values []*ir.Value) {
	for i, r := range receivers {
		if r != values[i] {
			vars.of(r).set(c.Builder, c.Get(values[i]))
		}
	}
}

// read makes what their variables now hold stand for the old values.
func (vars *variables) read(c *ir.Copier, old []*ir.Value) {
	for _, v := range old {
		c.Set(v, vars.of(v).get(c.Builder))
	}
}
