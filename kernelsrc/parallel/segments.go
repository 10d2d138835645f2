package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Segments says how a buffer is cut up, for the functions whose names end in Each. Those
// give each segment the very bits that it would get alone, wherever it starts and whatever
// the others are. An element that is in no segment keeps its value, and affects no result.
//
// [Rows], [Columns], [Offsets] and [Runs] make one, which only refers to its buffers.
// It is checked when it is used. The zero value is an error.
type Segments struct {
	// bind checks the segments against a buffer of n elements, and queues what finds them.
	// There may be at most room runs.
	bind    func(j *job.Job, n, room int) layout
	offsets lockstep.AnyBuffer // if the caller's, so that nothing may write them
}

// A layout is segments that are ready for launches.
type layout struct {
	segmentsBuffers
	n       int  // elements in the buffer
	columns bool // a segment's elements are stride apart, and segments start next to each other
}

// Rows are the rows of a row-major matrix at the start of a buffer. stride is the distance
// from one row to the next, and at least cols.
func Rows(rows, cols, stride int) Segments {
	return Segments{bind: func(j *job.Job, n, _ int) layout {
		if !requireMatrix(j, n, rows, cols, stride) {
			return layout{}
		}
		return rowLayout(j, n, rows, cols, stride)
	}}
}

// Columns are the columns of the matrix that [Rows] describes.
func Columns(rows, cols, stride int) Segments {
	return Segments{bind: func(j *job.Job, n, _ int) layout {
		switch {
		case !requireMatrix(j, n, rows, cols, stride):
			return layout{}
		case rows <= 1 || cols == 0 || stride == 1: // each column is in one piece
			return rowLayout(j, n, cols, rows, rows)
		}
		l := rowLayout(j, n, cols, rows, stride)
		l.columns = true
		return l
	}}
}

func requireMatrix(j *job.Job, n, rows, cols, stride int) bool {
	return j.Require(rows >= 0 && cols >= 0 && stride >= cols, "a matrix cannot have %d rows, %d columns and a stride of %d", rows, cols, stride) &&
		j.Require(rows == 0 || cols == 0 || cols <= n && rows-1 <= (n-cols)/stride, "%d rows of %d with a stride of %d do not fit %d elements", rows, cols, stride, n)
}

func rowLayout(j *job.Job, n, count, length, stride int) layout {
	if count == 0 || length == 0 {
		length, stride = 0, 0
	}
	words, ints := none[uint32](j), none[int](j)
	return layout{segmentsBuffers: segmentsBuffers{count, length, stride, indexesBuffers{words, ints}, words, ints, ints}, n: n}
}

// wholeBuffer returns all of n elements as one segment.
func wholeBuffer(n int) Segments { return Rows(1, n, n) }

// Offsets are the segments from offsets[i] up to, but not including, offsets[i+1]. So there is
// one more offset than there are segments, which may be empty. If the offsets decrease, or one is
// outside the buffer, the stream's next wait returns a fault.
func Offsets[I Index](offsets *lockstep.Buffer[I]) Segments {
	return Segments{offsets: offsets, bind: func(j *job.Job, n, _ int) layout {
		if !j.Require(offsets.Len() > 0, "there are no offsets, and even no segments take one") {
			return layout{}
		}
		s := segmentsBuffers{count: offsets.Len() - 1, length: n, offsets: asIndexes(j, offsets), failed: job.Scratch[uint32](j, 1), found: none[int](j)}
		if s.owners = newOwners(j, n); j.OK() {
			j.Note(launchCheckOffsets(j.Stream, lockstep.Grid(max(offsets.Len(), s.owners.Len())), s, min(n, greatestIndex[I]())))
		}
		return layout{segmentsBuffers: s, n: n}
	}}
}

// Runs are the segments in which neighbouring keys have the same bits. There is a key for each
// element. [Unique] gives the runs' keys and their number.
//
// A buffer for a result of each run may be longer than needed, and the rest of it is left as it
// was. If it is too short, the stream's next wait returns a fault.
func Runs[K Number](keys *lockstep.Buffer[K]) Segments {
	return Segments{bind: func(j *job.Job, n, room int) layout {
		if !j.Require(keys.Len() == n, "there are %d keys and %d elements", keys.Len(), n) {
			return layout{}
		}
		s, marks := segmentsBuffers{count: room, length: n, failed: job.Uninitialized[uint32](j, 1), owners: newOwners(j, n)}, runMarks(j, keys)
		if n <= math.MaxUint32 {
			s.offsets = asIndexes(j, job.Uninitialized[uint32](j, min(room, n)+1))
		} else {
			s.offsets = asIndexes(j, job.Uninitialized[int](j, min(room, n)+1))
		}
		if s.found = marks.total(j); j.OK() {
			j.Note(launchListRuns(j.Stream, lockstep.Grid(marks.starts.Len()*runListers), s, marks))
		}
		return layout{segmentsBuffers: s, n: n}
	}}
}

// newOwners returns room for the owners in a buffer of n elements. There are none if all segments must be short.
func newOwners(j *job.Job, n int) *lockstep.Buffer[int] {
	if n <= short {
		return none[int](j)
	}
	return job.Uninitialized[int](j, job.Pieces(n, block)*marksPerBlock+1)
}

// cut returns the layout of x, for a function that writes the given buffers. If that has results for each
// segment, room is for how many segments, and otherwise -1.
func cut[T any](j *job.Job, by Segments, x *lockstep.Buffer[T], room int, written ...interface{ Overlaps(lockstep.AnyBuffer) bool }) layout {
	j.Require(by.bind != nil, "the segments are the zero value")
	j.Require(x.Device() != nil, "a buffer is nil")
	for _, b := range written {
		j.Require(!b.Overlaps(by.offsets), "a buffer that is written overlaps the offsets")
	}
	switch {
	case !j.RequireStream():
		return layout{}
	case room < 0:
		return by.bind(j, x.Len(), x.Len())
	}
	l := by.bind(j, x.Len(), room)
	j.Require(l.count == room, "there are %d segments, and dst is for %d", l.count, room)
	return l
}

// cutForReduction is cut for a function that gives dst an element for each segment.
func cutForReduction[R, T any](j *job.Job, by Segments, dst *lockstep.Buffer[R], x *lockstep.Buffer[T]) layout {
	j.Require(dst.Device() != nil, "dst is nil")
	j.Require(!dst.Overlaps(x), "dst overlaps x")
	return cut(j, by, x, dst.Len(), dst)
}

func (l layout) ragged() bool { return l.failed.Len() > 0 }

// hasGaps reports whether the segments are columns, or rows that do not follow one another.
func (l layout) hasGaps() bool { return l.columns || !l.ragged() && l.count > 1 && l.stride > l.length }

// tasks returns how many segments a grid must cover. It is not 0 for ragged ones, so that a launch
// reports a failed check.
func (l layout) tasks() int {
	if l.ragged() {
		return max(l.count, 1)
	}
	return l.count
}

// shares is tasks for shares of the elements, where there are no gaps.
func (l layout) shares(size int) int {
	if l.ragged() {
		return max(job.Pieces(l.n, size), 1)
	}
	return job.Pieces(l.count*l.length, size)
}

// inPieces reports whether groups take all the segments: rows that are long, or too few to fill the device anyway.
func (l layout) inPieces(s *lockstep.Stream) bool {
	return !l.ragged() && (l.length > short || l.length > 0 && l.count <= units(s))
}

// pieceStages returns the stages for the segments that forShort leaves, if there may be any.
func (l layout) pieceStages(j *job.Job) []stage {
	if j.OK() && (l.inPieces(j.Stream) || l.owners.Len() > 0) {
		return l.stages(1)
	}
	return nil
}

// forShort picks one of the kernels for the short segments, if there may be any, and its grid. On a GPU a cluster takes
// a segment, with a strip in each lane. On a CPU a subgroup does if it has minLength elements, and otherwise a thread alone.
func forShort[L any](j *job.Job, l layout, minLength int, alone, byVectors, byClusters L) (launch L, grid lockstep.Shape, ok bool) {
	length := l.length
	if l.ragged() { // threads then gather, and wait for the longest, so they lose sooner
		length = 4 * (l.n / l.tasks())
	}
	switch s := j.Stream; {
	case !j.OK() || l.inPieces(s):
		return launch, grid, false
	case !byCores(s):
		return byClusters, lockstep.Grid(l.clusters(s, strip)), true
	case shufflesVectors(s) && length >= minLength:
		return byVectors, lockstep.Grid(l.coreShares(s) * lanes), true
	default:
		return alone, lockstep.Grid(l.tasks()), true
	}
}

// clusters returns how many threads to launch for clusters whose lanes each hold so many elements.
func (l layout) clusters(s *lockstep.Stream, each int) int {
	if l.found.Len() > 0 { // the kernel counts the runs, and loops
		const mostPerUnit = 64
		return min(l.n+1, mostPerUnit*clusterGroup*units(s))
	}
	return l.tasks() << sharingLevels(l.count, l.length, each, l.ragged())
}

// coreShares returns into how many shares to cut the segments, so that all cores stay busy where lengths differ.
func (l layout) coreShares(s *lockstep.Stream) int { return min(l.tasks(), 64*units(s)) }

// fewLongRows reports whether a CPU's cores are busier if they all work on each row in turn.
func (l layout) fewLongRows(s *lockstep.Stream) bool {
	return !l.ragged() && l.count < 2*units(s) && l.length >= leastForCore*units(s)
}

// rowsFillGPU reports whether the segments are rows of several pieces, and so many that a group for each keeps a GPU busy.
func (l layout) rowsFillGPU(s *lockstep.Stream) bool {
	return !byCores(s) && !l.ragged() && l.count >= 3*units(s) && block < l.length && l.length <= math.MaxInt32
}

// A stage is a launch over the pieces at one level.
type stage struct {
	level
	tasks    [2]int // along x and y
	partials int    // how many elements it writes for the next stage
}

func (s stage) groups() lockstep.Shape { return s.groupsOf(groupSize) }

func (s stage) groupsOf(threads int) lockstep.Shape {
	return lockstep.Grid(s.tasks[0]*threads, s.tasks[1])
}

// stages returns the launches that bring each segment down to one piece, if a piece gives keep results.
func (l layout) stages(keep int) (all []stage) {
	for n, longest := l.n, l.length; ; longest = (span{n: longest}).partials(keep).n {
		s := stage{level: level{len(all), keep}, tasks: [2]int{l.count, max(job.Pieces(longest, block), 1)}}
		if l.ragged() {
			s.tasks = [2]int{job.Pieces(l.n, block), 1}
		}
		if longest <= block {
			return append(all, s)
		}
		n = span{start: n}.partials(keep).start
		s.partials = n
		all = append(all, s)
	}
}

// packed returns the layout of a copy of the segments that has no gaps.
func (l layout) packed() layout {
	if !l.ragged() {
		l.n, l.stride, l.columns = l.count*l.length, l.length, false
	}
	return l
}

// pack returns a copy of x in the layout l.packed(). x has equally many elements for each of l's.
func pack[T any](j *job.Job, l layout, x *lockstep.Buffer[T]) *lockstep.Buffer[T] {
	p := l.packed()
	b := job.Uninitialized[T](j, x.Len()/max(l.n, 1)*p.n)
	copySegments(j, b, p, x, l)
	return b
}

// copySegments copies between a layout and its packed form, in either direction.
func copySegments[T any](j *job.Job, dst *lockstep.Buffer[T], to layout, src *lockstep.Buffer[T], from layout) {
	switch n := min(dst.Len(), src.Len()); {
	case !j.OK() || n == 0:
	case to.hasGaps() || from.hasGaps():
		byWord[T](copyAs[uint8, T], copyAs[uint16, T], copyAs[uint32, T], copyAs[uint64, T])(j, dst, to, src, from)
	default:
		j.Note(lockstep.Copy(j.Stream, job.Slice(j, dst, 0, n), job.Slice(j, src, 0, n)))
	}
}

func copyAs[W word, T any](j *job.Job, dst *lockstep.Buffer[T], to layout, src *lockstep.Buffer[T], from layout) {
	steps := func(l layout) [2]int {
		if l.columns {
			return [2]int{l.stride, 1}
		}
		return [2]int{1, l.stride}
	}
	grid, words := lockstep.Grid(to.length, to.count), job.As[W](j, src)
	if to.columns || from.columns {
		grid = grid.Group(8, 32) // whole sectors of memory on both sides
	}
	j.Note(launchCopyMatrix(j.Stream, grid, job.As[W](j, dst), words, steps(to), steps(from), words.Len()/from.n))
}

// acrossColumns returns the grid for a kernel whose threads run along the rows of a matrix. Such a
// kernel's loops can end apart, so a GPU would otherwise get narrow groups, which read short pieces of many rows.
func acrossColumns(s *lockstep.Stream, cols, rows int) lockstep.Shape {
	if byCores(s) || cols < lanes || rows < groupSize/lanes {
		return lockstep.Grid(cols, rows)
	}
	return lockstep.Grid(cols, rows).Group(lanes, groupSize/lanes)
}

// downColumns returns how to cut a matrix's columns into parts, each for one thread.
func downColumns(s *lockstep.Stream, rows, cols, stride int) matrix {
	// A CPU's prefetcher follows about streamedRows rows at once, if they have at least streamedColumns.
	const streamedRows, streamedColumns = 16, 512
	if byCores(s) && cols >= streamedColumns && rows > 4*streamedRows {
		return matrix{rows, stride, streamedRows}
	}
	// Parts are as long as leaves enough threads to fill the device.
	m := matrix{rows, stride, 64}
	for m.size < short && job.Pieces(rows, 2*m.size)*cols >= groupsPerUnit*groupSize*units(s) {
		m.size *= 2
	}
	return m
}
