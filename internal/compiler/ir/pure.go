package ir

import "slices"

// A pureTable is a scoped hash table of pure values, for common subexpression
// elimination. Values leave it in the reverse of the order in which they came.
// Every pass fills one, so it must allocate less than a map would.
type pureTable struct {
	entries []pureEntry // oldest first
	buckets []int32     // each one's newest entry, counted from 1; their number is a power of two
}

type pureEntry struct {
	value *Value
	hash  uint32
	next  int32 // the bucket's next entry, counted from 1
}

func (t *pureTable) bucket(hash uint32) *int32 { return &t.buckets[hash&uint32(len(t.buckets)-1)] }

// find returns the value that computes the same as v, or nil.
func (t *pureTable) find(v *Value, hash uint32) *Value {
	if len(t.entries) == 0 {
		return nil
	}
	for i := *t.bucket(hash); i != 0; i = t.entries[i-1].next {
		if e := &t.entries[i-1]; e.hash == hash && computesSame(e.value, v) {
			return e.value
		}
	}
	return nil
}

func (t *pureTable) insert(v *Value, hash uint32) {
	if len(t.entries) == len(t.buckets) {
		old, size := t.entries, max(4*len(t.buckets), 64)
		t.entries, t.buckets = make([]pureEntry, 0, size), make([]int32, size)
		for _, e := range old {
			t.insert(e.value, e.hash)
		}
	}
	head := t.bucket(hash)
	t.entries = append(t.entries, pureEntry{v, hash, *head})
	*head = int32(len(t.entries))
}

// mark returns the start of a scope.
func (t *pureTable) mark() int { return len(t.entries) }

// forget removes the values that have come since mark.
func (t *pureTable) forget(mark int) {
	for _, e := range slices.Backward(t.entries[mark:]) {
		*t.bucket(e.hash) = e.next
	}
	t.entries = t.entries[:mark]
}

// computesSame reports whether two pure values are the same operation on the same operands.
func computesSame(v, w *Value) bool {
	if v.Op != w.Op || v.Type != w.Type || v.Mem != w.Mem || v.Imm != w.Imm || v.Obj != w.Obj {
		return false
	}
	return slices.Equal(v.Args, w.Args) ||
		v.Op.IsCommutative() && v.Args[0] == w.Args[1] && v.Args[1] == w.Args[0] && slices.Equal(v.Args[2:], w.Args[2:])
}

// hashOf is equal for values that compute the same.
func hashOf(v *Value) uint32 {
	var h uint64
	mix := func(n uint64) { h = (h ^ h>>32 ^ n) * 0x9e3779b97f4a7c15 }
	mix(uint64(v.Op))
	mix(v.Imm)
	if v.Obj != nil {
		mix(uint64(v.Obj.ID))
	}
	args := v.Args
	if v.Op.IsCommutative() {
		x, y := uint64(args[0].ID), uint64(args[1].ID)
		mix(min(x, y)<<32 | max(x, y))
		args = args[2:]
	}
	for _, a := range args {
		mix(uint64(a.ID))
	}
	return uint32(h >> 32)
}
