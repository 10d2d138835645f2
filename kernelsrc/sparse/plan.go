package sparse

import (
	"math/bits"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A plan says how the kernels share out a matrix. It depends only on the lengths of
// the rows, and affects no result.
type plan struct {
	ends *lockstep.Buffer[int32] // of the rows

	// For the kernels in which a thread takes a row, or a segment of a long one.
	segmentStarts, segmentEnds *lockstep.Buffer[int32]
	threadTree                 tree

	// For vectorByTiles, on the devices that run it.
	tiles    *lockstep.Buffer[tile]
	chains   *lockstep.Buffer[chain]
	tileTree tree
}

// A tree adds up the segments of long rows. The first partial sums are those of the
// segments, in order. Each round is a launch of addPartials.
type tree struct {
	partials int
	rounds   []*lockstep.Buffer[run]
}

// byTiles reports whether a device multiplies vectors as a GPU does. The
// interpreters do, so that the GPU's kernel is checked on any machine.
func byTiles(s *lockstep.Stream) bool { return s.Device().Info().Kind != backend.CPU || interprets(s) }

func interprets(s *lockstep.Stream) bool {
	id := s.Device().Info().ID
	return id == "cpu:reference" || id == "cpu:check"
}

func newPlan(o *owner, starts []int32, onDevice *lockstep.Buffer[int32]) *plan {
	p := &plan{ends: job.Slice(o.Job, onDevice, 1, len(starts))}

	var threads splitter
	var los, his []int32
	for i := range len(starts) - 1 {
		threads.split(run{starts[i], starts[i+1], target(i)}, threadTerms, func(r run) {
			if r.to < 0 {
				los, his = append(los, r.lo), append(his, r.hi)
			}
		})
	}
	p.segmentStarts, p.segmentEnds, p.threadTree = upload(o, los), upload(o, his), threads.tree(o)

	if byTiles(o.Stream) {
		var groups splitter
		t := tiler{chains: make([]chain, 0, len(starts))}
		for i := range len(starts) - 1 {
			groups.split(run{starts[i], starts[i+1], target(i)}, tileTerms, t.add)
		}
		p.tiles, p.chains, p.tileTree = upload(o, t.tiles), upload(o, t.chains), groups.tree(o)
	}
	return p
}

// A splitter cuts long runs into segments, and gives each segment a partial sum.
type splitter struct {
	partials int32
	pending  []run // of partial sums, for the next round to add
}

// split passes r to emit, whole or in segments of the given size.
func (s *splitter) split(r run, size int32, emit func(run)) {
	if r.hi-r.lo <= size {
		emit(r)
		return
	}
	first := s.partials
	for lo := r.lo; lo < r.hi; s.partials++ {
		hi := lo + min(size, r.hi-lo)
		emit(run{lo, hi, ^target(s.partials)})
		lo = hi
	}
	s.pending = append(s.pending, run{first, s.partials, r.to})
}

// tree returns the rounds that add up all that has been split.
func (s *splitter) tree(o *owner) (t tree) {
	for len(s.pending) > 0 {
		var round []run
		sums := s.pending
		s.pending = nil
		for _, r := range sums {
			s.split(r, fanIn, func(r run) { round = append(round, r) })
		}
		t.rounds = append(t.rounds, upload(o, round))
	}
	t.partials = int(s.partials)
	return t
}

// A tiler packs rows into tiles, in order.
type tiler struct {
	tiles  []tile
	chains []chain
}

// add takes the next row or segment.
func (t *tiler) add(r run) {
	n := max(job.Pieces(int(r.hi-r.lo), chainTerms), 1) // an empty row needs a thread too, to store its zero
	if len(t.tiles) == 0 || !t.tiles[len(t.tiles)-1].fits(r, n) {
		t.tiles = append(t.tiles, tile{run: r, firstChain: uint32(len(t.chains))})
	}
	last := &t.tiles[len(t.tiles)-1]
	for i := range n {
		leaves := n - i // of the subtree whose sum ends in this chain's thread
		if i > 0 {
			leaves = min(leaves, i&-i)
		}
		lo, levels := int(r.lo)+i*chainTerms, bits.Len(uint(leaves-1))
		t.chains = append(t.chains, newChain(lo-int(last.lo), min(int(r.hi)-lo, chainTerms), levels, int(r.to-last.to), i == 0))
		last.levels = max(last.levels, uint32(levels))
	}
	last.hi, last.chains = r.hi, last.chains+uint32(n)
}

// fits reports whether a run of so many chains can join t. A segment has a tile to itself.
func (t tile) fits(r run, chains int) bool {
	return t.to >= 0 && r.to >= 0 && r.hi-t.lo <= tileTerms && int(t.chains)+chains <= groupSize
}
