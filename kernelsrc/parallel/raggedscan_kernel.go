package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// These kernels scan ragged segments on a GPU, at about one speed whatever their lengths. A segment is cut, from
// its own start, into tiles, and a tile into lines. A whole tile holds one mark of the buffer, and a whole line
// one multiple of side. So each has a place of its own, and those of a segment are neighbours.

// A markedTile is the tile that holds a mark. For a mark outside all segments, it starts at their nearer end.
type markedTile struct {
	segment, start int
	number         int // in its segment, from 1, or 0 if it is not whole
}

func (s segments) tileAt(m int) markedTile {
	count, i := s.len(), s.ownerOfMark(m)
	start := s.offsets.at(i)
	if i == count || start > m*tile {
		return markedTile{i, start, 0}
	}
	earlier := (m*tile - start) / tile
	if start += earlier * tile; start+tile > s.offsets.at(i+1) {
		return markedTile{i, start, 0}
	}
	return markedTile{i, start, earlier + 1}
}

// sumMarkedTiles has a subgroup find each mark's tile, and add it up if it is whole.
//
//lockstep:kernel name=launchSumMarkedTiles group=clusterGroup registers=96 warm=gpu types=float32
func sumMarkedTiles[T Number](t kernel.Thread, tiles []markedTile, sums, x []T, s segments) {
	m := t.X() / lanes
	if m >= len(tiles) {
		return
	}
	var sum T
	found := s.tileAt(m)
	if found.number > 0 {
		whole := (*[tile]T)(x[found.start:])
		var rows [tile / columns][strip]T // all loaded before the first shuffle
		for i := range rows {
			for k := range strip {
				rows[i][k] = whole[i*columns+k*lanes+t.Lane()]
			}
		}
		sum = sumRow(t, rows[0]) + sumRow(t, rows[1]) + (sumRow(t, rows[2]) + sumRow(t, rows[3]))
	}
	if t.Lane() == 0 {
		tiles[m], sums[m] = found, sum
	}
}

// sweepMarkedTiles makes of each segment's sums the nodes of a Fenwick tree, as [line.upsweep] does.
// A thread adds up a small node alone. A subgroup shares out the others, of which it has few.
//
//lockstep:kernel name=launchSweepMarkedTiles group=clusterGroup warm=gpu types=float32
func sweepMarkedTiles[T Number](t kernel.Thread, nodes, sums []T, tiles []markedTile, s segments) {
	m, size := min(t.X(), len(tiles)-1), 0
	if t.X() < len(tiles) {
		size = tiles[m].number & -tiles[m].number
	}
	if s.len() == 0 {
		return
	}
	if 0 < size && size <= strip {
		nodes[m] = sumStrip(func(k int) T { return term(sums[:m+1], m+1-size+k) })
	}
	for left := kernel.Ballot(t, size > strip); left != 0; left &= left - 1 {
		lane := bits.TrailingZeros32(left)
		n, end := kernel.Shuffle(t, size, lane), t.X()-t.Lane()+lane+1
		each, sum := max(n/lanes, 1), identity[T]()
		if t.Lane() < n {
			sum = sumSubtree(part(sums, span{end - n + t.Lane()*each, each}))
		}
		if sum = kernel.Reduce(t, sum, add); t.Lane() == 0 {
			setTerm(nodes, end-1, sum)
		}
	}
}

// sumSubtree has a thread add pairwise. The number of terms is a power of two.
func sumSubtree[T Number](x []T) T {
	if len(x) < side {
		return sumStrip(func(k int) T { return term(x, k) })
	}
	return sumLines(x)
}

// afterTiles returns the running sum after some tiles, given their nodes.
func afterTiles[T Number](nodes []T) T {
	sum := identity[T]()
	for taken, n := uint32(0), uint32(len(nodes)); taken < n; {
		taken += 1 << 31 >> (uint32(bits.LeadingZeros32(n-taken)) % 32)
		sum += nodes[taken-1]
	}
	return sum
}

// afterFew returns the running sum after n values, fewer than a strip, given the one before them.
func afterFew[T Number](sum T, n uint32, at func(k uint32) T) T {
	if n&4 != 0 {
		sum += at(0) + at(1) + (at(2) + at(3))
	}
	if n&2 != 0 {
		sum += at(n&4) + at(n&4+1)
	}
	if n&1 != 0 {
		sum += at(n & 6)
	}
	return sum
}

// A group scans a chunk of the buffer: from the tile at one mark up to the tile at a later one.
const (
	marksPerChunk = 2
	longestChunk  = (marksPerChunk + 1) * tile
	chunkLines    = longestChunk / side
	tileLines     = tile / side
)

// A chunk is the shared memory of such a group. Positions count from the chunk's start, and the line
// that holds position i*side has place i. With 8-byte elements it just fits 32 KiB.
type chunk[T Number] struct {
	staged [longestChunk + chunkLines + side]T // with a gap after each side elements, for the banks

	heads  [chunkLines]extent
	totals [chunkLines + tileLines]T           // of each line
	strips [(chunkLines + tileLines) / strip]T // the sum of the strip of lines that ends at place i is at i/strip
	starts [chunkLines + 1]T                   // the running sum before the line, unless that opens its segment
}

// An extent is where a segment lies in a chunk. One that has begun earlier starts at -tile.
type extent struct{ start, end int16 }

func (c *chunk[T]) at(p uint32) *T { return &c.staged[p+p/side] }

// firstMoved returns the first positions that a subgroup and a thread move.
// A subgroup takes as many neighbouring lines as it has lanes, so that most have all their elements or none.
func firstMoved(t kernel.Thread) (bySubgroup, byThread int) {
	top := t.LocalX() / lanes * lanes * side
	return top, top + t.LocalX()%lanes
}

// moved is at for element k of those that a thread moves.
func (c *chunk[T]) moved(first, k int) *T { return &c.staged[first+first/side+k*(lanes+lanes/side)] }

// fill has the group copy x to the chunk.
func (c *chunk[T]) fill(t kernel.Thread, x []T) {
	if top, first := firstMoved(t); top < len(x) {
		var loaded [side]T
		for k := range side {
			loaded[k] = term(x, first+k*lanes)
		}
		for k, v := range loaded {
			*c.moved(first, k) = v
		}
	}
}

// drain has the group copy the chunk to dst.
func (c *chunk[T]) drain(t kernel.Thread, dst []T) {
	if top, first := firstMoved(t); top < len(dst) {
		for k := range side {
			setTerm(dst, first+k*lanes, *c.moved(first, k))
		}
	}
}

func placeOf(p uint32) uint32 { return (p + side - 1) / side }

// load returns the nodes of the n elements from position p on, and their sum.
func (c *chunk[T]) load(p, n uint32) (l line[T], sum T) {
	for k := range uint32(side) {
		if k < n {
			l[k+1] = *c.at(p + k)
		}
	}
	sum = l.upsweep(sideLevels, add)
	return l, sum
}

// store replaces those elements by their results.
func (c *chunk[T]) store(p, n uint32, l line[T], opens, inclusive bool) {
	before := identity[T]()
	if !opens {
		before = c.starts[placeOf(p)]
	}
	if l.downsweep(sideLevels, before, add); opens {
		l[0] = 0
	}
	if n == side {
		l[side] = c.starts[placeOf(p)+1]
	}
	l.keepResults(side, inclusive)
	for k := range uint32(side) {
		if k < n {
			*c.at(p + k) = l[k]
		}
	}
}

// setHeads stores the extent of a segment that has a whole line: at the place of the first, and at the first
// place of each later subgroup that it reaches. So each line has its segment's extent before it in its subgroup.
func (c *chunk[T]) setHeads(e extent) {
	for i := placeOf(uint32(max(e.start, 0))); i < chunkLines && int32(i*side) < int32(e.end) && e.end-max(e.start, 0) >= side; i = i&^(lanes-1) + lanes {
		c.heads[i] = e
	}
}

// lineAt returns where the thread's whole line starts, and how many its segment has up to its end, modulo a tile's
// if it has begun earlier. If there is no such line, that number is 0.
func (c *chunk[T]) lineAt(t kernel.Thread) (p, number uint32) {
	me := uint32(t.LocalX())
	earlier := kernel.Ballot(t, c.heads[me].end > 0) << (lanes - 1 - me%lanes)
	e := c.heads[max(int32(me)-int32(bits.LeadingZeros32(earlier)), 0)]
	number = uint32(int32(me*side)-int32(e.start))/side + 1
	if end := int32(e.start) + int32(number*side); earlier != 0 && end <= int32(e.end) {
		return min(uint32(end-side), longestChunk-side), number
	}
	return 0, 0
}

// scanRagged mostly waits for memory, so it takes few registers and leaves room for many groups.
//
//lockstep:kernel name=launchScanRagged group=chunkLines registers=40 warm=gpu types=float32
func scanRagged[T Number](t kernel.Thread, dst, x, nodes []T, tiles []markedTile, s segments, inclusive bool) {
	scanChunk(t, dst, x, nodes, tiles, s, inclusive)
}

// scanRaggedWide has the registers for a line of 8-byte elements.
//
//lockstep:kernel name=launchScanRaggedWide group=chunkLines registers=56 warm=gpu types=float64
func scanRaggedWide[T Number](t kernel.Thread, dst, x, nodes []T, tiles []markedTile, s segments, inclusive bool) {
	scanChunk(t, dst, x, nodes, tiles, s, inclusive)
}

// scanChunk has each thread take a whole line, and then the rests of some segments.
func scanChunk[T Number](t kernel.Thread, dst, x, nodes []T, tiles []markedTile, s segments, inclusive bool) {
	c, me, mark := kernel.Shared[chunk[T]](t), uint32(t.LocalX()), t.GroupX()*marksPerChunk
	first, last, count := tiles[mark], tiles[mark+marksPerChunk], s.len()
	lo, n := first.start, bounded(last.start-first.start, longestChunk)
	if n == 0 {
		return
	}
	c.fill(t, part(x, span{lo, n}))
	// The last two subgroups seldom have elements or lines, so they take the segments and the tiles.
	eachSegment := func(visit func(e extent)) {
		s.eachNonEmpty(first.segment+chunkLines-1-t.LocalX(), min(last.segment+1, count), chunkLines, func(in span) {
			visit(extent{int16(max(in.start-lo, -tile)), int16(bounded(in.end()-lo, n))})
		})
	}
	if k := t.LocalX() - (chunkLines - 2*lanes); 0 <= k && k <= marksPerChunk && mark+k > 0 {
		if m, before := mark+k, tiles[mark+k-1]; before.number > 0 && before.start+tile >= lo {
			c.starts[placeOf(uint32(before.start+tile-lo))] = afterTiles(nodes[m-before.number : m])
		}
	}
	eachSegment(c.setHeads)
	t.Barrier()

	var l line[T]
	p, number := c.lineAt(t)
	if number > 0 {
		l, c.totals[me] = c.load(p, side)
	}
	if t.Barrier(); number > 0 && number%strip == 0 {
		c.strips[me/strip] = sumStrip(func(k int) T { return c.totals[max(me, strip-1)-(strip-1)+uint32(k)] })
	}
	t.Barrier()
	if lines := number % tileLines; lines > 0 {
		top, sum := min(me+1-lines, chunkLines-1), identity[T]()
		if number > tileLines {
			sum = c.starts[top]
		}
		sum = afterFew(sum, lines/strip, func(k uint32) T { return c.strips[(top+strip-1)/strip+k] })
		c.starts[me+1] = afterFew(sum, lines%strip, func(k uint32) T { return c.totals[top+lines/strip*strip+k] })
	}
	if t.Barrier(); number > 0 {
		c.store(p, side, l, number == 1, inclusive)
	}
	eachSegment(func(e extent) {
		rest := uint32(e.end-e.start) % side
		if p := min(uint32(e.end)-rest, longestChunk-1); rest > 0 {
			l, _ := c.load(p, rest)
			c.store(p, rest, l, e.end-e.start < side, inclusive)
		}
	})
	t.Barrier()
	c.drain(t, part(dst, span{lo, n}))
}

// eachNonEmpty visits every step-th ragged segment from lo up to hi. It passes many empty ones at once, by a search.
func (s segments) eachNonEmpty(lo, hi, step int, visit func(in span)) {
	for i := lo; i < hi; i += step {
		if in := s.at(i); in.n > 0 {
			visit(in)
		} else if i+step < hi && s.offsets.at(i+step) == in.start {
			i += (s.owner(in.start, i+step, hi) - i - 1) / step * step
		}
	}
}
