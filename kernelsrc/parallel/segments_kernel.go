package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A segment of up to short elements is the work of a thread or a subgroup. A longer
// one is cut, from its own start, into pieces of a block, each the work of a group.
const short = tile

// A span is where a segment lies in a buffer.
type span struct{ start, n int }

func (s span) end() int { return s.start + s.n }

func part[T any](x []T, s span) []T { return x[s.start:][:s.n] }

// bounded returns n, or the nearer of 0 and limit. Knowing that range, the compiler keeps a loop's indexes in 32 bits.
func bounded(n, limit int) int { return max(min(n, limit), 0) }

// partials returns where a segment of several pieces has their results, if each gives up to
// keep. Such spans never overlap and are in order, so they are the segments of another level.
func (s span) partials(keep int) span {
	return span{s.start / block * 2 * keep, s.n/block*keep + min(s.n%block, keep)}
}

// segments is what a kernel knows of a [Segments]: rows, or else ragged segments with offsets.
type segments struct {
	count  int // for runs, the most that there may be
	length int // of each row, or of the buffer that ragged segments lie in
	stride int

	// These are empty for rows.
	offsets indexes
	failed  []uint32 // what checkOffsets or listRuns found wrong
	// For each mark, which is a multiple of short, the first segment that ends after it. That is
	// complemented, and so negative, if it does not hold the mark or is known to be short.
	owners []int

	found []int // for runs, how many there are
}

const badOffsets, tooManyRuns = 1, 2

func (s segments) ragged() bool { return len(s.failed) > 0 }

// len returns the number of segments. Each kernel that takes ragged ones calls it before it writes anything.
func (s segments) len() int {
	if s.ragged() && s.failed[0] != 0 {
		if s.failed[0] == tooManyRuns {
			panic("parallel: the keys have more runs than dst has room for")
		}
		panic("parallel: the offsets decrease, or one is outside the buffer")
	}
	if len(s.found) > 0 {
		return min(s.found[0], s.count)
	}
	return s.count
}

func (s segments) at(i int) span {
	if s.ragged() {
		start := s.offsets.at(i)
		return span{start, s.offsets.at(i+1) - start}
	}
	return span{i * s.stride, s.length}
}

// owner returns the first of segments lo to hi-1 that ends after position p, or else hi.
// Rows must have no gaps.
func (s segments) owner(p, lo, hi int) int {
	if s.ragged() {
		return search(lo, hi, func(i int) bool { return s.offsets.at(i+1) > p })
	}
	return min(p/s.length, hi)
}

// checkOffsets sets failed if the offsets decrease or one is above limit, and fills in owners.
//
//lockstep:kernel name=launchCheckOffsets
func checkOffsets(t kernel.Thread, s segments, limit int) {
	i := t.X()
	if i <= s.count && uint(s.offsets.at(i)) > uint(limit) || i < s.count && s.at(i).n < 0 {
		kernel.AtomicOr(&s.failed[0], badOffsets)
	}
	if i < len(s.owners) {
		owner := s.owner(i*short, 0, s.count)
		if owner == s.count || s.at(owner).n <= short || s.at(owner).start > i*short {
			owner = ^owner
		}
		s.owners[i] = owner
	}
}

// ownerOfMark returns the first segment that ends after a mark, whether long or not.
func (s segments) ownerOfMark(mark int) int { return max(s.owners[mark], ^s.owners[mark]) }

// A level says what a launch over pieces reads: at depth 0 the segments, and
// otherwise the partials of the depth before.
type level struct{ depth, keep int }

// A piece is up to a block of a segment, at some level.
type piece struct {
	span
	segment int
	k       int  // its number in the segment
	whole   span // the segment
}

// alone reports whether the piece is the whole segment.
func (p piece) alone() bool { return p.whole.n <= block }

// slot returns where the piece's results start among the partials.
func (p piece) slot(keep int) int { return p.whole.partials(keep).start + p.k*keep }

// marksPerBlock is how many owners a block of the buffer has.
const marksPerBlock = block / short

// eachPiece visits the pieces of task (x, y). With owners, those are the long segments'
// pieces that start in block x of the buffer, so all tasks have about the same work.
// Otherwise it is piece y of segment x, unless that segment is ragged and long.
//
// A segment has fewer pieces at each deeper level. The tasks of its first ones take them.
func (s segments) eachPiece(x, y int, l level, visit func(p piece)) {
	count, marks := s.len(), 1
	if len(s.owners) > 0 {
		marks = marksPerBlock + 1
	}
	step := 1
	if l.depth > 0 { // only segments of over a block are left, and those hold the first or the last mark
		step = marksPerBlock
	}
	for m, previous := 0, -1; m < marks; m += step {
		i, k := x, y
		if marks > 1 {
			i = s.owners[x*marksPerBlock+m]
		}
		if i < 0 || i >= count || i == previous {
			continue
		}
		whole := s.at(i)
		previous = i
		mine := !s.ragged() || whole.n <= short
		if marks > 1 {
			k = (max(x*block-whole.start, 0) + block - 1) / block
			mine = whole.n > short && whole.start+k*block < (x+1)*block
		}
		if mine {
			l.ifPiece(i, k, whole, visit)
		}
	}
}

// rowPiece is eachPiece for rows, which takes a kernel fewer registers.
func (s segments) rowPiece(x, y int, l level, visit func(p piece)) {
	l.ifPiece(x, y, span{x * s.stride, s.length}, visit)
}

// ifPiece visits piece k of segment i, which lies at whole in the buffer, if this level has one.
func (l level) ifPiece(i, k int, whole span, visit func(p piece)) {
	left := true
	for range l.depth {
		left, whole = left && whole.n > block, whole.partials(l.keep)
	}
	if left && (k == 0 || k*block < whole.n) {
		visit(piece{span{whole.start + k*block, bounded(whole.n-k*block, block)}, i, k, whole})
	}
}

// visitPiece is visitAll for up to a block and a group of any size, with a batch of so many rows, up to mostLoaded. It pads the last.
func visitPiece[T any](t kernel.Thread, x []T, rows int, pad T, visit func(i int, v T)) {
	me, threads, start := t.LocalX(), t.GroupSize(), 0
	for size := rows * threads; start+size <= min(len(x), block); start += size {
		whole := x[start:][:size]
		var column [mostLoaded]T
		for k := range rows {
			column[k] = whole[k*threads+me]
		}
		for k := range rows {
			visit(start+k*threads+me, column[k])
		}
	}
	if start < len(x) {
		visitFew(x, start+me, threads, rows, pad, visit)
	}
}

// ifShort has a thread visit the segment at its position, if that is short.
func (s segments) ifShort(t kernel.Thread, visit func(i int, in span)) {
	if i := t.X(); i < s.len() {
		if in := s.at(i); in.n <= short {
			visit(i, in)
		}
	}
}

// eachOfShare has a group visit its share of the numbers below n.
func eachOfShare(t kernel.Thread, n int, visit func(i int)) {
	size := (n + t.GroupsX() - 1) / t.GroupsX()
	for i := t.GroupX() * size; i < min((t.GroupX()+1)*size, n); i++ {
		visit(i)
	}
}

// copyMatrix copies elements of size words. Element (x, y) lies at x*steps[0] + y*steps[1].
//
//lockstep:kernel name=launchCopyMatrix types=uint32
func copyMatrix[W word](t kernel.Thread, dst, src []W, dstSteps, srcSteps [2]int, size int) {
	move(dst, t.X()*dstSteps[0]+t.Y()*dstSteps[1], src, t.X()*srcSteps[0]+t.Y()*srcSteps[1], size)
}
