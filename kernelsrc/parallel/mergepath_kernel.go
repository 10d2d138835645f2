package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A group sorts or merges up to runRoom keys, of which each thread makes runSlots neighbouring ones.
// A group that works alone takes up to maxSlots.
const (
	runSlots, maxSlots = 8, 16
	runRoom            = runSlots * groupSize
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

// A merger is the keys that a group sorts or merges in shared memory. Their number is known when compiling.
type merger[W word] struct {
	t       kernel.Thread
	keys    []W
	origins []uint16
	slots   int32 // how many places a thread makes: a power of two, up to most
}

func newMerger[W word](t kernel.Thread) merger[W] {
	return merger[W]{t, kernel.Shared[[runRoom]W](t)[:], kernel.Shared[[runRoom]uint16](t)[:], runSlots}
}

func (m merger[W]) most() int32 { return int32(len(m.keys) / groupSize) }

// swizzle spreads over the banks the places that threads access together.
func (m merger[W]) swizzle(place int32) uint32 { return uint32(place^place>>5) % uint32(len(m.keys)) }

func (m merger[W]) get(place int32) tagged[W] {
	return tagged[W]{m.keys[m.swizzle(place)], m.origins[m.swizzle(place)]}
}

func (m merger[W]) put(place int32, v tagged[W]) {
	m.keys[m.swizzle(place)], m.origins[m.swizzle(place)] = v.key, v.origin
}

// load has the group fill the first n places, at least one, with the keys of x. The
// others repeat the last, so that no load is under a condition.
func (m merger[W]) load(x []W, o order, n int, source func(place int) int) {
	var loaded [maxSlots]W
	for k := range m.most() {
		loaded[k] = x[source(min(int(k)*groupSize+m.t.LocalX(), n-1))]
	}
	for k := range m.most() {
		place := k*groupSize + int32(m.t.LocalX())
		m.put(place, tagged[W]{key(o, loaded[k]), uint16(place)})
	}
}

// each has the group visit the first n places. A thread counts its own in k.
func (m merger[W]) each(n int32, visit func(k uint32, place int32)) {
	for place := int32(m.t.LocalX()); place < n; place += groupSize {
		visit(uint32(place)/groupSize%uint32(m.most()), place)
	}
}

// storeMerged writes the first n places, which came from x at start, to the same part of their targets. Those may be x.
func storeMerged[W, V word](m merger[W], n int32, x pairs[W, V], start, size int, o order, target func(k uint32) pairs[W, V]) {
	m.each(n, func(k uint32, place int32) { target(k).keys[start+int(place)] = unkey(o, m.get(place).key) })
	for w := range size {
		var words [maxSlots]V
		for k := range m.most() {
			words[k] = x.values[(start+int(m.get(min(k*groupSize+int32(m.t.LocalX()), n-1)).origin))*size+w]
		}
		m.t.Barrier()
		m.each(n, func(k uint32, place int32) { target(k).values[(start+int(place))*size+w] = words[k] })
	}
}

// sort sorts each of the runs that fill the first n places, given the one that a place is in. It is one merge sort
// of them all, in which only the run that crosses the middle of two halves needs merging. A barrier must stand before it.
func (m merger[W]) sort(n int32, runAt func(place int32) (lo, hi int32)) {
	first := int32(m.t.LocalX()) * m.slots
	var mine [maxSlots]tagged[W]
	var joined [maxSlots]bool // to the next place
	for k := range m.most() {
		_, hi := runAt(first + k)
		mine[k], joined[k] = m.get(first+min(k, m.slots-1)), first+k+1 < hi && k+1 < m.slots
	}
	for range (min(n, m.slots) + 1) / 2 { // odd-even transposition, which is stable
		for i := range m.most() - 1 {
			if k := 2 * i % (m.most() - 1); joined[k] && mine[k+1].key < mine[k].key {
				mine[k], mine[k+1] = mine[k+1], mine[k]
			}
		}
	}
	for k := range m.most() {
		if k < m.slots {
			m.put(first+k, mine[k])
		}
	}
	m.t.Barrier()
	for length := m.slots; length < n; length *= 2 {
		middle := first&-length | length
		lo, hi := runAt(middle)
		m.merge(max(lo, middle-length), middle, min(hi, middle+length))
	}
}

// merge has each thread give its places their keys in the merge of the runs from lo to middle-1
// and from middle to hi-1. Places outside those keep theirs. A barrier must stand before it.
func (m merger[W]) merge(lo, middle, hi int32) {
	first := int32(m.t.LocalX()) * m.slots
	from, to := max(first, lo), min(first+m.slots, hi)
	takesPart := from < to && lo < middle && middle < hi
	var mine [maxSlots]tagged[W]
	if takesPart {
		a := mergePath(func(i int32) W { return m.keys[m.swizzle(i)] }, from, lo, middle, hi)
		b := from + middle - a
		left, right := m.get(a), m.get(b)
		for k := range m.most() {
			if k == m.slots {
				break
			}
			takesLeft, next := a < middle && (b >= hi || left.key <= right.key), b+1
			if takesLeft {
				next = a + 1
			}
			if v := m.get(next); takesLeft { // one load serves both sides
				mine[k], left, a = left, v, next
			} else {
				mine[k], right, b = right, v, next
			}
		}
	}
	if m.t.Barrier(); takesPart {
		for k := range m.most() {
			if from+k < to {
				m.put(from+k, mine[k])
			}
		}
	}
	m.t.Barrier()
}
