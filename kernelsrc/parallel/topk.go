package parallel

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// TopK sets dst to the first k elements of x in the given order, and index to their positions: the
// start of what [ArgSort] gives. So [Descending] gives the greatest first, and of equal elements the
// earliest. Both have k elements, and no two of the buffers overlap.
//
// If x has fewer, the rest of index is -1, which wraps if I is unsigned. The rest of dst is then
// the very last value of the order, which for floats is a NaN.
//
// Scratch: at most 16k bytes for each 2048 elements. If k is above 2048 or half of x, or x is short,
// it is sorted, with the scratch of ArgSort and another index.
func TopK[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], k int, o Order) error {
	return job.Run("parallel.TopK", s, func(j *job.Job) { topK(j, dst, index, x, k, wholeBuffer(x.Len()), o) })
}

// TopKEach is [TopK] on each segment, with positions counted from the segment's start. The results
// of segment i start at i*k.
func TopKEach[I Index, T Number](s *lockstep.Stream, dst *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], k int, by Segments, o Order) error {
	return job.Run("parallel.TopKEach", s, func(j *job.Job) { topK(j, dst, index, x, k, by, o) })
}

func topK[I Index, T Number](j *job.Job, dst *lockstep.Buffer[T], index *lockstep.Buffer[I], x *lockstep.Buffer[T], k int, by Segments, o Order) {
	j.Require(dst.Device() != nil && index.Device() != nil, "dst or index is nil")
	j.Require(k >= 0, "k is %d", k)
	j.Require(dst.Len() == index.Len(), "dst has %d elements and index has %d", dst.Len(), index.Len())
	j.Require(dst.Len() == 0 || k > 0 && dst.Len()%k == 0, "dst has %d elements, and must have k = %d for each segment", dst.Len(), k)
	j.Require(!dst.Overlaps(x) && !index.Overlaps(x) && !dst.Overlaps(index), "two of dst, index and x overlap")
	if requireOrder(j, o); k <= 0 {
		cut(j, by, x, -1)
		return
	}
	l := cut(j, by, x, dst.Len()/k, dst, index)
	if requireIndexes[I](j, l.length) {
		byWord[T](topKAs[uint8, I, T], topKAs[uint16, I, T], topKAs[uint32, I, T], topKAs[uint64, I, T])(j, keyed[T, I]{dst, index}, x, k, l, o)
	}
}

func topKAs[W word, I Index, T Number](j *job.Job, dst keyed[T, I], x *lockstep.Buffer[T], k int, l layout, o Order) {
	s, out := j.Stream, rankedBuffers[W]{job.As[W](j, dst.keys), asIndexes(j, dst.values)}
	mean := l.packed().n / max(l.count, 1)
	if k > maxSelected || mean < 2*k || mean < groupSize && !byCores(s) {
		sorted := keyed[T, I]{pack(j, l, x), job.Uninitialized[I](j, l.packed().n)}
		if sortEach(j, sorted, l.packed(), o, true); j.OK() {
			from := rankedBuffers[W]{job.As[W](j, sorted.keys), asIndexes(j, sorted.values)}
			j.Note(launchTakeFirst(s, lockstep.Grid(dst.len()), out, from, l.packed().segmentsBuffers, k, directed[T](o)))
		}
		return
	}
	if l.columns {
		x, l = pack(j, l, x), l.packed()
	}
	if byCores(s) {
		selectByCores(j, out, unranked[W](j, x), k, l, directed[T](o))
		return
	}
	selectByGroups(j, out, unranked[W](j, x), k, l, directed[T](o))
	chosen := rowLayout(j, dst.len(), l.count, k, k)
	chosen.found = l.found
	sortEach(j, dst, chosen, o, false)
}

// selectByCores finds the k least keys of each segment, sorted. Rows that are too few for
// the cores are first brought down in parts.
func selectByCores[W word](j *job.Job, dst, x rankedBuffers[W], k int, l layout, o order) {
	s, shares := j.Stream, l.coreShares(j.Stream)
	if parts := min(units(s)/max(l.count, 1), l.length/max(leastForCore, 64*k)); parts > 1 && !l.ragged() {
		n := l.count * parts * k
		partials := rankedScratch[W](j, n)
		j.Note(launchSelectAlone(s, lockstep.Grid(shares, parts), partials, x, l.segmentsBuffers, k, o))
		x, l = partials, rowLayout(j, n, l.count, parts*k, parts*k)
	}
	if j.OK() {
		j.Note(launchSelectAlone(s, lockstep.Grid(shares, 1), dst, x, l.segmentsBuffers, k, o))
	}
}

// selectByGroups finds the k least keys of each segment, in the order that they have there.
func selectByGroups[W word](j *job.Job, dst, x rankedBuffers[W], k int, l layout, o order) {
	launch := func(st stage, segments segmentsBuffers) rankedBuffers[W] {
		partials := rankedScratch[W](j, st.partials)
		j.Note(launchSelectInPieces(j.Stream, st.groups(), dst, partials, x, segments, st.level, o))
		return partials
	}
	if l.ragged() {
		shortOnes := l.segmentsBuffers
		shortOnes.owners = none[int](j)
		if launch(stage{level: level{keep: k}, tasks: [2]int{l.tasks(), 1}}, shortOnes); l.owners.Len() == 0 {
			return
		}
	}
	for _, st := range l.stages(k) {
		x = launch(st, l.segmentsBuffers)
	}
}
