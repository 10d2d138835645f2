package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// A cluster is the neighbouring lanes of a subgroup that share a short segment.
// All of a subgroup's clusters run in step.
type cluster struct {
	t           kernel.Thread
	lane, width int
	whole       bool // it is the subgroup; known when compiling
	leads       bool // this lane writes the result
	rounds      int  // how often its lanes must take each elements to cover the segment
}

// clusterLevels returns the logarithm of the width of cluster that suits count segments, if a
// lane takes each elements. length is that of a row, or of all ragged segments together.
func clusterLevels(count, length, each int, ragged bool) (n int) {
	if ragged {
		each, length = 2*each*count, 3*length // leaves room for half as much again as the mean
	}
	for n < levels && each<<n < length {
		n++
	}
	return n
}

// byClusters visits the short segments. A subgroup first gives one to each of its clusters,
// whose lanes take up to each elements. Then it takes in turn, as a whole, those that were
// too long for that. A cluster with nothing to do gets an empty span and no leader.
func (s segments) byClusters(t kernel.Thread, each int, visit func(c cluster, i int, in span)) {
	count := s.len()
	shift := uint32(clusterLevels(count, s.length, each, s.ragged())) % lanes
	width := 1 << shift
	lane := t.Lane() & (width - 1)
	for first := t.X() / lanes * (lanes >> shift); first < count; first += t.GroupsX() * groupSize >> shift {
		i := first + t.Lane()>>shift
		var in span
		if i < count {
			in = s.at(i)
		}
		fits := width < lanes && in.n <= each*width
		left := kernel.Ballot(t, lane == 0 && i < count && !fits && in.n <= short)
		if width < lanes {
			if !fits {
				in.n = 0
			}
			visit(cluster{t, lane, width, false, lane == 0 && i < count && fits, 1}, i, in)
		}
		for ; left != 0; left &= left - 1 {
			i := first + bits.TrailingZeros32(left)>>shift
			in := s.at(i)
			visit(cluster{t, t.Lane(), lanes, true, t.Lane() == 0, (in.n + each*lanes - 1) / (each * lanes)}, i, in)
		}
	}
}

// reduceCluster combines the lanes' values pairwise with a commutative op. It also returns,
// level by level, the subtree beside the one that holds the caller's lane.
func reduceCluster[T any](c cluster, v T, op func(a, b T) T) (siblings [levels]T, total T) {
	for level := range levels {
		if 1<<level < c.width {
			siblings[level] = kernel.Shuffle(c.t, v, c.t.Lane()^1<<level)
			v = op(v, siblings[level])
		}
	}
	return siblings, v
}

// eachOfLane has a cluster visit all of x. A lane gets every width-th element, in order,
// and loads a strip of them before it uses any.
func eachOfLane[T any](c cluster, x []T, visit func(i int, v T)) {
	for round := range c.rounds {
		index := func(k int) int { return (round*strip+k)*c.width + c.lane }
		var loaded [strip]T
		for k := range strip {
			if i := index(k); uint(i) < uint(len(x)) {
				loaded[k] = x[i]
			}
		}
		for k, v := range loaded {
			if i := index(k); uint(i) < uint(len(x)) {
				visit(i, v)
			}
		}
	}
}
