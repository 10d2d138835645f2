// Package ranges keeps a value for ranges of an allocation's bytes.
//
// It imports nothing else of this module.
package ranges

import (
	"cmp"
	"slices"
)

// A Map gives some bytes a value. The zero value is empty. Its methods take the bytes
// lo to hi-1, of which there are some.
type Map[V any] struct {
	sorted []Entry[V] // and disjoint
}

// An Entry is the value of the bytes Lo to Hi-1.
type Entry[V any] struct {
	Lo, Hi int
	Value  V
}

// Empty reports whether no byte has a value.
func (m *Map[V]) Empty() bool { return len(m.sorted) == 0 }

// search returns the indexes of the entries that meet some bytes.
func (m *Map[V]) search(lo, hi int) (from, to int) {
	from, _ = slices.BinarySearchFunc(m.sorted, lo+1, func(e Entry[V], lo int) int { return cmp.Compare(e.Hi, lo) })
	to, _ = slices.BinarySearchFunc(m.sorted, hi, func(e Entry[V], hi int) int { return cmp.Compare(e.Lo, hi) })
	return from, max(from, to)
}

// Meeting returns the entries that meet some bytes, in order. They are good until m changes.
func (m *Map[V]) Meeting(lo, hi int) []Entry[V] {
	from, to := m.search(lo, hi)
	return m.sorted[from:to]
}

// Remove takes the chosen values away from some bytes.
func (m *Map[V]) Remove(lo, hi int, chosen func(V) bool) {
	from, to := m.search(lo, hi)
	var kept []Entry[V]
	for _, e := range m.sorted[from:to] {
		if !chosen(e.Value) {
			kept = append(kept, e)
			continue
		}
		if e.Lo < lo {
			kept = append(kept, Entry[V]{e.Lo, lo, e.Value})
		}
		if hi < e.Hi {
			kept = append(kept, Entry[V]{hi, e.Hi, e.Value})
		}
	}
	m.sorted = slices.Replace(m.sorted, from, to, kept...)
}

// Set gives some bytes a value.
func (m *Map[V]) Set(lo, hi int, v V) {
	if old := m.Meeting(lo, hi); len(old) == 1 && old[0].Lo == lo && old[0].Hi == hi {
		old[0].Value = v
		return
	}
	m.Remove(lo, hi, func(V) bool { return true })
	i, _ := m.search(lo, hi)
	m.sorted = slices.Insert(m.sorted, i, Entry[V]{lo, hi, v})
}
