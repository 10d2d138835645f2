package fft

import (
	"math"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

const (
	// blockBytes is how much of a group's columns goes through its first stages
	// together: half of a first-level cache.
	blockBytes = 16 << 10
	// runBytes is how much of a row a group should take, to use a page well while it is there.
	runBytes = 512
	// threadBytes is the most that a thread holds.
	threadBytes = 32 << 10
)

// capacities returns the values of capacity that are built, in ascending order.
func (t target) capacities() []int { return []int{128, capacity, threadBytes / t.numberBytes} }

// extent returns how many neighbouring columns can share vectors, in a batch of rows.
func (p pass) extent(rows int) int {
	switch {
	case p.inner > 1:
		return p.inner
	case p.before > 1:
		return p.before
	case p.after > 1:
		return p.after
	default:
		return rows
	}
}

// laneCost estimates the cycles that a pass takes for each vector of numbers.
func (t target) laneCost(p pass, rows int) float64 {
	if p.length > threadBytes/t.numberBytes {
		return math.Inf(1)
	}
	cost := 16 + 4*float64(len(p.radices)) + float64(p.length)/64
	if p.srcStep() == 1 {
		cost -= float64(p.length) / 80 // no rows lie far apart
	}
	// A vector that is partly filled goes to memory lane by lane.
	extent := p.extent(rows)
	return cost * float64(extent/t.lanes+3*min(extent%t.lanes, 1)) * float64(t.lanes) / float64(extent)
}

// byLanes prepares a transform for the CPU's JIT. Short rows go side by side in a
// vector if a batch has enough of them, and otherwise each is cut into columns.
func byLanes[F Float](b *builder, c *circle, radices []int, inner int) operation[F] {
	passes := func(rows int) []pass {
		return cut(radices, inner, func(p pass) float64 { return b.laneCost(p, rows) })
	}
	prepare := func(passes []pass) (s schedule[F]) {
		for _, p := range passes {
			s = append(s, laneOperation[F](b, c, p))
		}
		return s
	}
	enough := 2 * b.lanes
	forFew, forMany := passes(1), passes(enough)
	few := prepare(forFew)
	if len(forMany) == len(forFew) {
		return few.run
	}
	return bySize(enough*c.n, few.run, prepare(forMany).run)
}

// digitReversal returns the slot of each of a column's numbers.
func (p pass) digitReversal() []int32 {
	order := []int32{0}
	span := p.length
	for _, r := range slices.Backward(p.radices) {
		span /= r
		later := order
		for q := 1; q < r; q++ {
			for _, slot := range later {
				order = append(order, slot+int32(q*span))
			}
		}
	}
	return order
}

// blocks returns the stages for a column's slots from from on, depth first down to the given size.
// The roots follow so many twiddles.
func blocks(radices []int, from, size, twiddles int) (all []block) {
	length := product(radices)
	span, rest := 1, radices
	if last := len(radices) - 1; length > size && last > 0 {
		span, rest = length/radices[last], radices[last:]
		for part := range radices[last] {
			all = append(all, blocks(radices[:last], from+part*span, size, twiddles)...)
		}
	}
	for _, r := range rest {
		all = append(all, block{int32(r), int32(span), int32(from), int32(from + length), int32(rootIndex(twiddles, r, 1, 0))})
		span *= r
	}
	return all
}

func laneOperation[F Float](b *builder, c *circle, p pass) operation[F] {
	t := b.target
	by := sweep{readsRows: p.srcStep() == 1, writesRows: p.dstStep() == 1, later: p.before > 1, twiddlesByLane: p.before > 1 && p.inner == 1}
	// A vector of real parts, and then one of imaginary parts, for each twiddle in turn.
	side := 1
	if by.twiddlesByLane {
		side = t.lanes
	}
	count := job.Pieces(p.before, side) * side * p.length
	table := twiddleTable(b, p, c, count, func(table []number[F], k, i int, w number[F]) {
		at := 2*(k&-side*p.length+i*side) + k&(side-1)
		parts := unsafe.Slice(&table[0].re, 2*len(table))
		parts[at], parts[at+side] = w.re, w.im
	})
	twiddles, order := job.As[F](b.Job, upload(b, table)), upload(b, p.digitReversal())
	stages := upload(b, blocks(p.radices, 0, blockBytes/(t.lanes*t.numberBytes), count))

	return func(j *job.Job, dst, src *numbers[F], d direction[F]) {
		l, by := p.layout(src.Len()), by
		by.extent = p.extent(int(l.columns))
		rows, vectors := int(l.columns)/by.extent, by.extent/t.lanes
		size := t.shareOut(&by, p, vectors, rows)
		var defs []lockstep.Definition
		if size != capacity || t.lanes != lanes {
			defs = []lockstep.Definition{lockstep.Define("capacity", size), lockstep.Define("lanes", t.lanes)}
		}
		grid := lockstep.Grid((job.Pieces(vectors, by.share)+min(by.extent%t.lanes, 1))*t.lanes, rows)
		if j.OK() {
			j.Note(launchPassByLanes(j.Stream, grid, dst, src, twiddles, order, stages, l, by, d.inverse(), d.scale, defs...))
		}
	}
}

// shareOut sets the share and the width of a sweep, and returns the capacity that it needs.
// A long share spreads the cost of zeroing that, but every core should have a few.
func (t target) shareOut(by *sweep, p pass, vectors, rows int) int {
	const tasksEach = 4
	all := t.capacities()
	by.share, by.width = max(min(vectors, vectors*rows/(tasksEach*t.units)), 1), 1
	if p.srcStep()*t.numberBytes > runBytes {
		by.width = min(max(runBytes/(t.lanes*t.numberBytes), 1), by.share, all[len(all)-1]/p.length)
	}
	by.share -= by.share % by.width
	return all[slices.IndexFunc(all, func(size int) bool { return size >= by.width*p.length })]
}
