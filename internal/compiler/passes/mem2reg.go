package passes

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Past these limits variables stay in memory, which is only slower.
const (
	// maxRounds bounds the rounds. Each removes one level of pointers to variables.
	maxRounds = 12
	// maxCarried bounds the values that a round passes to constructs and jumps. It
	// grows with the product of a loop's variables and its exits.
	maxCarried = 1 << 23
)

// Mem2Reg builds SSA form. It turns into values the private objects whose
// references do not escape and whose accesses all have constant offsets.
func Mem2Reg(k *ir.Kernel) *ir.Kernel {
	for round := range maxRounds {
		p := newPromoter(k)
		if round > 0 && !p.worthwhile || p.carried > maxCarried {
			break
		}
		// The copy after DCE folds the constants that DCE has forwarded.
		k = DCE(ir.Rewrite(DCE(ir.Rewrite(k, p.rewrite)), nil))
	}
	return k
}

// A slot is one scalar of a promoted object.
type slot struct {
	obj    *ir.Object
	offset uint64
	mem    ir.Mem
}

// A liveRange is a stretch of the kernel, counted in values in program order.
type liveRange struct{ first, last int }

type objectUse struct {
	liveRange                // from its first Declare to its last access
	escapes, indexed, loaded bool
}

type promoter struct {
	uses       map[*ir.Object]*objectUse
	worthwhile bool
	clock      int
	carried    int

	slots   map[slot]*binding
	results map[*ir.Value][]*binding // by construct: the slots it changes for the code after it
	params  map[*ir.Value][]*binding // by loop: those of them that live from one iteration to the next
}

// A binding holds a slot's value at the point that the copy has reached.
type binding struct {
	slot
	value *ir.Value
	seen  *ir.Value // the last construct to list it
}

func newPromoter(k *ir.Kernel) *promoter {
	p := &promoter{
		uses: map[*ir.Object]*objectUse{}, slots: map[slot]*binding{},
		results: map[*ir.Value][]*binding{}, params: map[*ir.Value][]*binding{},
	}
	k.Body.Walk(p.survey)
	for o := range p.uses {
		p.worthwhile = p.worthwhile || p.promoted(o)
	}
	p.clock = 0
	p.stores(k.Body)
	for target, jumps := range k.Body.Jumps() {
		p.carried += len(jumps) * len(p.results[target])
	}
	return p
}

func (p *promoter) survey(v *ir.Value) {
	p.clock++
	use := func(o *ir.Object) *objectUse {
		if p.uses[o] == nil {
			p.uses[o] = &objectUse{liveRange: liveRange{first: p.clock}}
		}
		return p.uses[o]
	}
	for _, a := range v.Args {
		if a.Op == ir.Const && a.Obj != nil {
			use(a.Obj).escapes = true
		}
	}
	if v.Obj != nil {
		u := use(v.Obj)
		u.last = p.clock
		u.escapes = u.escapes || v.Op.IsAtomic()
		u.loaded = u.loaded || v.Op == ir.Load
		u.indexed = u.indexed || v.Op.IsAccess() && v.Args[0].Op != ir.Const
	}
}

// promoted reports whether o goes away. One that is never loaded just vanishes.
func (p *promoter) promoted(o *ir.Object) bool {
	if o == nil || o.Space != ir.Private {
		return false
	}
	u := p.uses[o]
	return !u.escapes && (!u.indexed || !u.loaded)
}

func (p *promoter) binding(access *ir.Value) *binding {
	s := slot{access.Obj, access.Args[0].Imm, access.Mem}
	if p.slots[s] == nil {
		p.slots[s] = &binding{slot: s}
	}
	return p.slots[s]
}

// stores fills results and params, and returns the slots that r may change.
func (p *promoter) stores(r ir.Region) (changed []*binding) {
	for _, v := range r {
		p.clock++
		if v.Op == ir.Store && p.promoted(v.Obj) && p.uses[v.Obj].loaded {
			changed = append(changed, p.binding(v))
		}
		if v.Construct == nil {
			continue
		}
		first := p.clock
		for _, b := range append(p.stores(v.Body), p.stores(v.Else)...) {
			life := p.uses[b.obj].liveRange
			if b.seen == v || life.first > first && life.last <= p.clock {
				continue
			}
			b.seen, p.results[v] = v, append(p.results[v], b)
			if v.Op == ir.Loop && life.first < first {
				p.params[v] = append(p.params[v], b)
			}
		}
		if p.carried += len(p.results[v]); p.carried <= maxCarried {
			changed = append(changed, p.results[v]...)
		}
	}
	return changed
}

func (p *promoter) rewrite(c *ir.Copier, v *ir.Value) bool {
	switch {
	case v.Construct != nil:
		p.construct(c, v)
	case v.Op == ir.Break:
		c.Break(c.Get(v.Target), append(c.GetAll(v.Args), current(c, p.results[v.Target])...)...)
	case v.Op == ir.Continue:
		c.Continue(c.Get(v.Target), append(c.GetAll(v.Args), current(c, p.params[v.Target])...)...)
	case !p.promoted(v.Obj):
		return false
	case v.Op == ir.Load:
		c.Set(v, p.binding(v).current(c))
	case v.Op == ir.Store && p.uses[v.Obj].loaded:
		p.binding(v).value = c.Get(v.Args[1])
	}
	return true
}

func (p *promoter) construct(c *ir.Copier, v *ir.Value) {
	before := current(c, p.results[v])
	results := c.CopyConstruct(v, append(c.GetAll(v.Args), current(c, p.params[v])...), func(r ir.Region, self *ir.Value) {
		bind(p.results[v], before)
		bind(p.params[v], self.Params[len(v.Params):])
		c.Region(r)
	})
	if c.Reachable() {
		c.SetAll(v.Results, results)
		bind(p.results[v], results[len(v.Results):])
	}
}

func (b *binding) current(c *ir.Copier) *ir.Value {
	if b.value == nil {
		return c.Zero(b.mem.Type())
	}
	return b.value
}

func current(c *ir.Copier, bindings []*binding) []*ir.Value {
	values := make([]*ir.Value, len(bindings))
	for i, b := range bindings {
		values[i] = b.current(c)
	}
	return values
}

func bind(bindings []*binding, values []*ir.Value) {
	for i, b := range bindings {
		b.value = values[i]
	}
}
