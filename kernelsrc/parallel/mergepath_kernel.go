package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A group sorts or merges up to runRoom keys, of which each thread makes runSlots neighbouring ones.
const (
	runSlots = 8
	runRoom  = runSlots * groupSize
)

// mergePath returns where the run from lo to middle-1 goes on, once its stable merge with
// the run from middle to hi-1 has filled the places before the given one.
func mergePath[W word, I int | int32](keyAt func(I) W, place, lo, middle, hi I) I {
	both := place + middle // the sum of the places at which the two runs go on
	return search(max(lo, both-hi), min(place, middle), func(i I) bool { return keyAt(both-i-1) < keyAt(i) })
}

// A tagged is a key, and the place in a merger that it started at.
type tagged[W word] struct {
	key    W
	origin uint16
}

// A merger is the keys that a group sorts or merges in shared memory.
type merger[W word] struct {
	keys    [runRoom]W
	origins [runRoom]uint16
}

// swizzle spreads over the banks the places that threads access together.
func swizzle(place int32) uint32 { return uint32(place^place>>5) % runRoom }

func (m *merger[W]) get(place int32) tagged[W] {
	return tagged[W]{m.keys[swizzle(place)], m.origins[swizzle(place)]}
}

func (m *merger[W]) put(place int32, v tagged[W]) {
	m.keys[swizzle(place)], m.origins[swizzle(place)] = v.key, v.origin
}

// load has the group fill the first n places, at least one, with the keys of x. The
// others repeat the last, so that no load is under a condition.
func (m *merger[W]) load(t kernel.Thread, x []W, o order, n int, source func(place int) int) {
	var loaded [runSlots]W
	for k := range loaded {
		loaded[k] = x[source(min(k*groupSize+t.LocalX(), n-1))]
	}
	for k, bits := range loaded {
		place := int32(k*groupSize + t.LocalX())
		m.put(place, tagged[W]{key(o, bits), uint16(place)})
	}
}

// sortSlots sorts a thread's places, where keys can pass only between those that are joined to the next.
func (m *merger[W]) sortSlots(t kernel.Thread, joined func(place int32) bool) {
	first := int32(t.LocalX() * runSlots)
	var mine [runSlots]tagged[W]
	var open [runSlots]bool
	for k := range int32(runSlots) {
		mine[k], open[k] = m.get(first+k), joined(first+k)
	}
	for range runSlots / 2 { // odd-even transposition, which is stable
		for i := range runSlots - 1 {
			if k := 2 * i % (runSlots - 1); open[k] && mine[k+1].key < mine[k].key {
				mine[k], mine[k+1] = mine[k+1], mine[k]
			}
		}
	}
	for k := range int32(runSlots) {
		m.put(first+k, mine[k])
	}
}

// merge has each thread give its places their keys in the merge of the runs from lo to middle-1
// and from middle to hi-1. Places outside those keep theirs. Barriers must stand before and after it.
func (m *merger[W]) merge(t kernel.Thread, lo, middle, hi int32) {
	first := int32(t.LocalX() * runSlots)
	from, to := max(first, lo), min(first+runSlots, hi)
	takesPart := from < to && lo < middle
	var mine [runSlots]tagged[W]
	if takesPart {
		a := mergePath(func(i int32) W { return m.keys[swizzle(i)] }, from, lo, middle, hi)
		b := from + middle - a
		left, right := m.get(a), m.get(b)
		for k := range mine {
			if a < middle && (b >= hi || left.key <= right.key) {
				mine[k], left, a = left, m.get(a+1), a+1
			} else {
				mine[k], right, b = right, m.get(b+1), b+1
			}
		}
	}
	if t.Barrier(); takesPart {
		for k := range int32(runSlots) {
			if from+k < to {
				m.put(from+k, mine[k])
			}
		}
	}
}
