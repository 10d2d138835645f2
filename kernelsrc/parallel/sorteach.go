package parallel

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// SortEach sorts each segment of keys, as [Sort] or [SortDescending] would.
//
// Scratch, here and in the functions below: that of [SortPairs], and for columns
// or rows with gaps another copy.
func SortEach[K Number](s *lockstep.Stream, keys *lockstep.Buffer[K], by Segments, o Order) error {
	return job.Run("parallel.SortEach", s, func(j *job.Job) {
		sortEach(j, keyed[K, uint32]{keys, none[uint32](j)}, cut(j, by, keys, -1, keys), o, false)
	})
}

// SortPairsEach is [SortEach], and moves each value along with its key. It is stable.
func SortPairsEach[K Number, V any](s *lockstep.Stream, keys *lockstep.Buffer[K], values *lockstep.Buffer[V], by Segments, o Order) error {
	return job.Run("parallel.SortPairsEach", s, func(j *job.Job) {
		requirePairs(j, keys, values)
		sortEach(j, keyed[K, V]{keys, values}, cut(j, by, keys, -1, keys, values), o, false)
	})
}

// ArgSort sets index to the positions of the keys in sorted order, those of equal keys ascending.
// The two are equally long and apart, and keys is left as it is.
//
// Scratch: a copy of the keys, and that of [SortPairs].
func ArgSort[I Index, K Number](s *lockstep.Stream, index *lockstep.Buffer[I], keys *lockstep.Buffer[K], o Order) error {
	return job.Run("parallel.ArgSort", s, func(j *job.Job) { argSort(j, index, keys, wholeBuffer(keys.Len()), o) })
}

// ArgSortEach is [ArgSort] on each segment, with positions counted from the segment's start.
// index is cut up as keys is.
func ArgSortEach[I Index, K Number](s *lockstep.Stream, index *lockstep.Buffer[I], keys *lockstep.Buffer[K], by Segments, o Order) error {
	return job.Run("parallel.ArgSortEach", s, func(j *job.Job) { argSort(j, index, keys, by, o) })
}

func argSort[I Index, K Number](j *job.Job, index *lockstep.Buffer[I], keys *lockstep.Buffer[K], by Segments, o Order) {
	j.Require(index.Device() != nil, "index is nil")
	j.Require(index.Len() == keys.Len(), "index has %d elements and keys has %d", index.Len(), keys.Len())
	j.Require(!index.Overlaps(keys), "index overlaps keys")
	l := cut(j, by, keys, -1, index)
	requireIndexes[I](j, l.length)
	x := keyed[K, I]{pack(j, l, keys), job.Slice(j, index, 0, l.packed().n)}
	if l.hasGaps() {
		x.values = job.Uninitialized[I](j, x.len())
	}
	if sortEach(j, x, l.packed(), o, true); l.hasGaps() {
		copySegments(j, index, l, x.values, l.packed())
	}
}

// sortEach sorts each segment of x. If numbered, it first sets the values to their positions.
func sortEach[K Number, V any](j *job.Job, x keyed[K, V], l layout, o Order, numbered bool) {
	switch {
	case !requireOrder(j, o) || !l.ragged() && l.length == 0:
	case l.hasGaps():
		rows := keyed[K, V]{pack(j, l, x.keys), pack(j, l, x.values)}
		sortEach(j, rows, l.packed(), o, numbered)
		copySegments(j, x.values, l, rows.values, l.packed()) // first, so that the keys stay if it is refused
		copySegments(j, x.keys, l, rows.keys, l.packed())
	default:
		byWord[V](carryEachAs[uint8, K, V], carryEachAs[uint16, K, V], carryEachAs[uint32, K, V], carryEachAs[uint64, K, V])(
			j, x, l, segmentSort{order: directed[K](o), numbered: numbered})
	}
}

func carryEachAs[U word, K Number, V any](j *job.Job, x keyed[K, V], l layout, how segmentSort) {
	byWord[K](sortEachAs[uint8, U, K, V], sortEachAs[uint16, U, K, V], sortEachAs[uint32, U, K, V], sortEachAs[uint64, U, K, V])(j, x, l, how)
}

func sortEachAs[W, U word, K Number, V any](j *job.Job, pairs keyed[K, V], l layout, how segmentSort) {
	s, x := j.Stream, keyed[W, U]{job.As[W](j, pairs.keys), job.As[U](j, pairs.values)}
	how.size = x.values.Len() / max(x.len(), 1)

	// A row is worth the launches of a sort of its own if it fills the device, and others would not.
	const fillsGPU = 1 << 22
	ownSorts := l.count == 1 || l.length >= fillsGPU
	if byCores(s) {
		ownSorts = l.count == 1 || l.fewLongRows(s)
	}
	switch passes := int(width[W]() / digitBits); {
	case !j.OK():
	case ownSorts && !l.ragged():
		for i := 0; i < l.count && j.OK(); i++ {
			row := x.slice(j, i*l.length, (i+1)*l.length)
			numberRows(j, row.values, 1, how)
			j.Scope(func() { sortWords(j, row, row, how.order, allBits) })
		}
	case byCores(s):
		spare := x.slice(j, 0, l.packed().n).spare(j)
		j.Note(launchSortAlone(s, lockstep.Grid(l.coreShares(s)), asPairs(x), asPairs(spare), l.segmentsBuffers, how))
	case !l.ragged() && l.length > short<<max(passes-3, 0): // merging would take longer
		x = x.slice(j, 0, l.packed().n)
		numberRows(j, x.values, l.count, how)
		radixSort(j, x, x, l.count, how.size, how.order, allBits)
	default:
		mergeSortEach(j, x, l, how)
	}
}

func asPairs[W, V word](x keyed[W, V]) pairsBuffers[W, V] { return pairsBuffers[W, V](x) }

// numberRows sets the values to their positions in so many rows, if the sort asks for that.
func numberRows[V word](j *job.Job, values *lockstep.Buffer[V], rows int, how segmentSort) {
	if how.numbered {
		j.Note(launchNumber(j.Stream, lockstep.Grid(values.Len()/rows, rows), values))
	}
}

func mergeSortEach[W, V word](j *job.Job, x keyed[W, V], l layout, how segmentSort) {
	// A run may reach almost its length past the share that it starts in, unless shares end where runs do.
	share, spareKeys := runRoom-short, 0
	switch {
	case l.ragged():
	case l.length <= short:
		share = runRoom - runRoom%l.length
	case l.length%short == 0:
		share = runRoom
	}
	if l.length > short {
		spareKeys = l.packed().n
	}
	s, spare := j.Stream, asPairs(x.slice(j, 0, spareKeys).spare(j))
	j.Note(launchSortRuns(s, groups(l.shares(share)), asPairs(x), spare, l.segmentsBuffers, share, how))
	grid := l.stages(1)[0].groups()
	for length := short; length < l.length && j.OK(); length *= 2 {
		j.Note(launchMergeRuns(s, grid, asPairs(x), spare, l.segmentsBuffers, length, how))
	}
}
