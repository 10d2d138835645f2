// Package ranges keeps a value for ranges of an allocation's bytes.
//
// It imports nothing else of this module.
package ranges

import (
	"iter"
	"slices"
	"sort"
)

// A Map gives some bytes a value. The zero value is empty. Its methods take the bytes
// lo to hi-1, of which there are some.
type Map[V any] struct {
	blocks []block[V] // in order, and none is empty
}

// A block is entries that are sorted and disjoint. Its length is bounded, so that a change moves few of them.
type block[V any] []Entry[V]

const maxBlock = 256

// An Entry is the value of the bytes Lo to Hi-1.
type Entry[V any] struct {
	Lo, Hi int
	Value  V
}

// Empty reports whether no byte has a value.
func (m *Map[V]) Empty() bool { return len(m.blocks) == 0 }

// search returns the indexes of the items that meet some bytes. The items are sorted and disjoint.
func search[T any](items []T, bounds func(T) (lo, hi int), lo, hi int) (from, to int) {
	from = sort.Search(len(items), func(i int) bool { _, end := bounds(items[i]); return end > lo })
	to = sort.Search(len(items), func(i int) bool { start, _ := bounds(items[i]); return start >= hi })
	return from, max(from, to)
}

func (e Entry[V]) bounds() (lo, hi int) { return e.Lo, e.Hi }
func (b block[V]) bounds() (lo, hi int) { return b[0].Lo, b[len(b)-1].Hi }

// Meeting returns the entries that meet some bytes, in order. m must not change meanwhile.
func (m *Map[V]) Meeting(lo, hi int) iter.Seq[Entry[V]] {
	return func(yield func(Entry[V]) bool) {
		first, end := search(m.blocks, block[V].bounds, lo, hi)
		for _, b := range m.blocks[first:end] {
			from, to := search(b, Entry[V].bounds, lo, hi)
			for _, e := range b[from:to] {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Remove takes the chosen values away from some bytes.
func (m *Map[V]) Remove(lo, hi int, chosen func(V) bool) {
	first, end := search(m.blocks, block[V].bounds, lo, hi)
	var left []block[V]
	for _, b := range m.blocks[first:end] {
		left = append(left, b.remove(lo, hi, chosen).split()...)
	}
	m.blocks = slices.Replace(m.blocks, first, end, left...)
}

func (b block[V]) remove(lo, hi int, chosen func(V) bool) block[V] {
	from, to := search(b, Entry[V].bounds, lo, hi)
	var kept []Entry[V]
	for _, e := range b[from:to] {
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
	return slices.Replace(b, from, to, kept...)
}

// split returns the entries of b as blocks that are neither empty nor too long.
func (b block[V]) split() []block[V] {
	switch {
	case len(b) == 0:
		return nil
	case len(b) > maxBlock:
		return []block[V]{b[:len(b)/2], slices.Clone(b[len(b)/2:])}
	}
	return []block[V]{b}
}

// Set gives some bytes a value.
func (m *Map[V]) Set(lo, hi int, v V) {
	m.Remove(lo, hi, func(V) bool { return true })
	if m.Empty() {
		m.blocks = append(m.blocks, block[V]{{lo, hi, v}})
		return
	}
	i, _ := search(m.blocks, block[V].bounds, lo, hi)
	i = min(i, len(m.blocks)-1)
	at, _ := search(m.blocks[i], Entry[V].bounds, lo, hi)
	m.blocks = slices.Replace(m.blocks, i, i+1, slices.Insert(m.blocks[i], at, Entry[V]{lo, hi, v}).split()...)
}
