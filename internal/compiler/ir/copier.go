package ir

// A Copier builds a new kernel from an old one, value by value. Most passes are
// a Copier with a function that replaces some values; the [Builder] then
// folds whatever their changes expose.
type Copier struct {
	*Builder
	rewrite func(*Copier, *Value) bool
	copies  []*Value // by old ID
	lists   slab[*Value]
}

// Rewrite returns a copy of k, which it leaves unchanged. It calls rewrite, if
// not nil, on each reachable value. That either returns false to have the value
// copied, or appends a replacement and calls [Copier.Set] for what it defines.
// The copy shares k's objects.
func Rewrite(k *Kernel, rewrite func(c *Copier, v *Value) bool) *Kernel {
	out := k.Blank()
	Build(out, func(b *Builder) { b.Copier(k, rewrite).Region(k.Body) })
	return out
}

// Copier returns a copier that appends values of k to b, as in [Rewrite].
func (b *Builder) Copier(k *Kernel, rewrite func(c *Copier, v *Value) bool) *Copier {
	return &Copier{Builder: b, rewrite: rewrite, copies: make([]*Value, k.NumValues())}
}

// Get returns the new value that stands for old.
func (c *Copier) Get(old *Value) *Value {
	switch {
	case old.Op != Const:
		return c.copies[old.ID]
	case old.Obj != nil:
		return c.Ref(old.Obj)
	default:
		return c.Const(old.Type, old.Imm)
	}
}

// GetAll is Get on each of old.
func (c *Copier) GetAll(old []*Value) []*Value {
	out := c.lists.take(len(old))
	for i, v := range old {
		out[i] = c.Get(v)
	}
	return out
}

// Set makes v stand for old from now on. If old is a construct, jumps to it
// will go to v.
func (c *Copier) Set(old, v *Value) { c.copies[old.ID] = v }

// SetAll is Set on pairs, as far as both lists go.
func (c *Copier) SetAll(old, values []*Value) {
	for i := range min(len(old), len(values)) {
		c.Set(old[i], values[i])
	}
}

// Region copies or rewrites the values of r, up to where control ends.
func (c *Copier) Region(r Region) {
	for _, v := range r {
		if !c.Reachable() {
			return
		}
		c.Pos = v.Pos
		if c.rewrite == nil || !c.rewrite(c, v) {
			c.Copy(v)
		}
	}
}

// Copy appends a copy of v. What v holds may still be rewritten.
func (c *Copier) Copy(v *Value) {
	switch v.Op {
	case Block, If, Loop:
		c.SetAll(v.Results, c.CopyConstruct(v, c.GetAll(v.Args), func(r Region, _ *Value) { c.Region(r) }))
	case Break:
		c.Break(c.Get(v.Target), c.GetAll(v.Args)...)
	case Continue:
		c.Continue(c.Get(v.Target), c.GetAll(v.Args)...)
	default:
		c.Set(v, c.Emit(Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Imm: v.Imm, Obj: v.Obj, Args: c.GetAll(v.Args)}))
	}
}

// CopyConstruct appends a construct like v with the given new arguments, and
// returns its results. It calls fill for each of v's regions that can run, with
// the new construct, which by then stands for v.
func (c *Copier) CopyConstruct(v *Value, args []*Value, fill func(r Region, self *Value)) []*Value {
	region := func(r Region) func(*Value) {
		return func(self *Value) {
			c.Set(v, self)
			c.SetAll(v.Params, self.Params)
			self.NoUnroll, self.Parallel = v.NoUnroll, v.Parallel
			fill(r, self)
		}
	}
	switch v.Op {
	case If:
		return c.If(args[0], region(v.Body), region(v.Else))
	case Loop:
		return c.Loop(args, region(v.Body))
	default:
		return c.Block(region(v.Body))
	}
}
