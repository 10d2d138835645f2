package analysis

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// AliasClass returns a key that is equal for two objects if a write to one may
// change the other. It is nil for all buffers that are not Disjoint.
func AliasClass(o *ir.Object) *ir.Object {
	if o.Space == ir.Buffer && !o.Disjoint {
		return nil
	}
	return o
}

// Effects sums up what the code of a region does to memory.
type Effects struct {
	k        *ir.Kernel
	accesses map[*ir.Object][]*ir.Value // by AliasClass
	written  map[*ir.Object]bool        // likewise
	// Collective is set if threads wait for each other there.
	Collective bool
}

// EffectsOf returns the effects of a region of k.
func EffectsOf(k *ir.Kernel, r ir.Region) *Effects {
	e := &Effects{k: k, accesses: map[*ir.Object][]*ir.Value{}, written: map[*ir.Object]bool{}}
	r.Walk(func(v *ir.Value) {
		if e.Collective = e.Collective || v.Op.IsCollective(); v.Op.IsAccess() {
			class := AliasClass(v.Obj)
			e.accesses[class], e.written[class] = append(e.accesses[class], v), e.written[class] || v.Op.Writes()
		}
	})
	return e
}

// Preserves reports whether a load from o gives the same anywhere in the region. Between
// barriers only a race would let another thread change it.
func (e *Effects) Preserves(o *ir.Object) bool {
	return o.Space != ir.Private && !e.written[AliasClass(o)] && (!e.Collective || e.k.ReadOnly(o))
}

// Accesses returns the accesses to o's alias class, in program order.
func (e *Effects) Accesses(o *ir.Object) []*ir.Value { return e.accesses[AliasClass(o)] }
