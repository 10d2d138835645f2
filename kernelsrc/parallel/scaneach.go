package parallel

import (
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// InclusiveScanEach is [InclusiveScan] on each segment. dst is cut up as x is.
func InclusiveScanEach[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.InclusiveScanEach", s, func(j *job.Job) { scanEach(j, dst, x, cutForScan(j, by, dst, x), true) })
}

// ExclusiveScanEach is [ExclusiveScan] on each segment. dst is cut up as x is.
func ExclusiveScanEach[T Number](s *lockstep.Stream, dst, x *lockstep.Buffer[T], by Segments) error {
	return job.Run("parallel.ExclusiveScanEach", s, func(j *job.Job) { scanEach(j, dst, x, cutForScan(j, by, dst, x), false) })
}

func cutForScan[T Number](j *job.Job, by Segments, dst, x *lockstep.Buffer[T]) layout {
	j.Require(dst.Device() != nil, "dst is nil")
	requireScannable(j, dst, x)
	return cut(j, by, x, -1, dst)
}

func scanEach[T Number](j *job.Job, dst, x *lockstep.Buffer[T], l layout, inclusive bool) {
	if l.columns {
		rows := pack(j, l, x)
		scanEach(j, rows, rows, l.packed(), inclusive)
		copySegments(j, dst, l, rows, l.packed())
		return
	}
	switch s := j.Stream; {
	case !j.OK() || !l.ragged() && l.length == 0:
	case !byCores(s) && l.owners.Len() > 0:
		scanByChunks(j, dst, x, l, inclusive)
	case !byCores(s):
		if !l.inPieces(s) {
			j.Note(launchScanByClusters(s, lockstep.Grid(l.clusters(s, run)), dst, x, l.segmentsBuffers, inclusive))
		}
		if stages := l.pieceStages(j); len(stages) > 0 {
			scanStages(j, dst, x, l, stages, inclusive)
		}
	case l.fewLongRows(s):
		for i := 0; i < l.count && j.OK(); i++ {
			lo, hi := i*l.stride, i*l.stride+l.length
			j.Scope(func() { scan(j, job.Slice(j, dst, lo, hi), job.Slice(j, x, lo, hi), inclusive, 0) })
		}
	default:
		j.Note(launchScanAlone(s, lockstep.Grid(l.coreShares(s)), dst, x, l.segmentsBuffers, inclusive))
	}
}

// scanByChunks is scanEach on a GPU, for ragged segments of which some may be long.
func scanByChunks[T Number](j *job.Job, dst, x *lockstep.Buffer[T], l layout, inclusive bool) {
	s, segments, marks := j.Stream, l.segmentsBuffers, l.owners.Len()
	tiles, sums, nodes := job.Uninitialized[markedTile](j, marks), job.Uninitialized[T](j, marks), job.Uninitialized[T](j, marks)
	launch := launchScanRagged[T]
	if reflect.TypeFor[T]().Size() == 8 {
		launch = launchScanRaggedWide[T]
	}
	if j.OK() && j.Note(launchSumMarkedTiles(s, lockstep.Grid(marks*lanes), tiles, sums, x, segments)) &&
		j.Note(launchSweepMarkedTiles(s, lockstep.Grid(marks), nodes, sums, tiles, segments)) {
		j.Note(launch(s, lockstep.Grid(l.shares(marksPerChunk*tile)*chunkLines), dst, x, nodes, tiles, segments, inclusive))
	}
}

func scanStages[T Number](j *job.Job, dst, x *lockstep.Buffer[T], l layout, stages []stage, inclusive bool) {
	st := stages[0]
	partials := job.Uninitialized[T](j, st.partials)
	if len(stages) > 1 && j.Note(launchSumPairwise(j.Stream, st.groups(), partials, x, l.segmentsBuffers, st.level)) {
		scanStages(j, partials, partials, l, stages[1:], true)
	}
	if j.OK() {
		j.Note(launchScanPieces(j.Stream, st.groups(), dst, x, partials, l.segmentsBuffers, st.level, inclusive))
	}
}

// ExactScan sets dst[i] to the [ExactSum] of x[0] to x[i]. The two are equally long, and
// either the same buffer or apart.
//
// Scratch: 125 bytes for each 3968 float32s, and 593 for each 3456 float64s.
func ExactScan[F Float](s *lockstep.Stream, dst, x *lockstep.Buffer[F]) error {
	return job.Run("parallel.ExactScan", s, func(j *job.Job) { exactScan(j, dst, x, cutForScan(j, wholeBuffer(x.Len()), dst, x)) })
}

// ExactScanEach is [ExactScan] on each segment. dst is cut up as x is.
func ExactScanEach[F Float](s *lockstep.Stream, dst, x *lockstep.Buffer[F], by Segments) error {
	return job.Run("parallel.ExactScanEach", s, func(j *job.Job) { exactScan(j, dst, x, cutForScan(j, by, dst, x)) })
}

func exactScan[F Float](j *job.Job, dst, x *lockstep.Buffer[F], l layout) {
	if l.hasGaps() {
		rows := pack(j, l, x)
		exactScan(j, rows, rows, l.packed())
		copySegments(j, dst, l, rows, l.packed())
		return
	}
	_, _, words := format[F]()
	s, segments, windows := j.Stream, l.segmentsBuffers, l.shares(window[F]())
	digits, starts := job.Uninitialized[int](j, (words-1+flagCount)*windows), job.Uninitialized[estimate[F]](j, windows)
	sumGrid, sum := lockstep.Grid(windows*panes), launchSumWindows[F]
	if j.OK() && byCores(s) {
		sumGrid, sum = lockstep.Grid(windows*slabColumns), launchSumWindowsByCores[F]
	}
	if windows > 1 && j.OK() && j.Note(sum(s, sumGrid, digits, x, segments)) {
		if scan(j, digits, digits, false, 0); j.OK() {
			j.Note(launchEstimateStarts(s, lockstep.Grid(windows*startReaders), starts, digits, segments))
		}
	}
	switch {
	case !j.OK():
	case !byCores(s):
		j.Note(launchScanWindows(s, lockstep.Grid(windows*panes), dst, x, starts, digits, segments))
	default:
		done := job.Empty[bool](j)
		if shufflesVectors(s) && x.Len() >= l.count*lanes/2 { // segments that mostly fill their vectors
			done = job.Uninitialized[bool](j, windows)
			j.Note(launchScanWindowsByVectors(s, lockstep.Grid(windows*lanes), dst, x, done, starts, digits, segments))
		}
		if j.OK() {
			j.Note(launchScanWindowsAlone(s, lockstep.Grid(min(windows, 4*sharesPerCore*units(s))), dst, x, done, starts, digits, segments))
		}
	}
}
