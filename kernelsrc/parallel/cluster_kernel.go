package parallel

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// clusterGroup is the size of a group of clusters. It is small, since the group stays until its slowest subgroup ends.
const clusterGroup = 2 * lanes

// A cluster is the neighbouring lanes of a subgroup that share a short segment.
// All of a subgroup's clusters run in step.
type cluster struct {
	t           kernel.Thread
	lane, width int
	whole       bool // it is the subgroup; known when compiling
	leads       bool // this lane writes the result
	rounds      int  // how often its lanes must take each elements to cover the segment
}

// clusterLevels returns the logarithm of the width of cluster that holds n elements, if a lane takes each.
// A whole subgroup takes any number.
func clusterLevels(n, each int) uint32 {
	return uint32(bits.Len32(uint32(bounded(n-1, each*lanes-1) / each)))
}

// sharingLevels returns the logarithm of how many of a subgroup's lanes there are for each of count segments. length is that
// of a row, or of all ragged segments together. A subgroup takes two rounds' worth of short rows. Of ragged segments it takes enough
// for several to be alike, but only a few thousand elements.
func sharingLevels(count, length, each int, ragged bool) uint32 {
	if ragged {
		return clusterLevels(length>>bits.Len(uint(count)), 2*short/lanes)
	}
	return clusterLevels(length, 2*each)
}

// byClusters visits the short segments. A subgroup takes up to one for each lane, and goes through them by the width of
// cluster that they need, if a lane takes each elements. A cluster with nothing to do gets an empty span and no leader.
func (s segments) byClusters(t kernel.Thread, each int, visit func(c cluster, i int, in span)) {
	s.byClustersFrom(t, 0, each, visit)
}

// byClustersFrom is byClusters for the groups from the given one on.
func (s segments) byClustersFrom(t kernel.Thread, group, each int, visit func(c cluster, i int, in span)) {
	count, subgroup, threads := s.len(), max(t.X()/lanes-group*t.GroupSize()/lanes, 0), (t.GroupsX()-group)*t.GroupSize()
	sharing := min(sharingLevels(count, s.length, each, s.ragged()), levels) // the min lets a guard keep indexes in 32 bits
	for first := subgroup * (lanes >> sharing); first < count; first += threads >> sharing {
		needs, mine := ^uint32(0), shortSpan{}
		if i := first + t.Lane(); t.Lane() < lanes>>sharing && i < count {
			if in := s.at(i); in.n <= short {
				needs, mine = clusterLevels(in.n, each), shortSpan{in.start, int32(in.n)}
			}
		}
		for left := kernel.Ballot(t, needs < levels); left != 0; {
			shift := kernel.Shuffle(t, needs, bits.TrailingZeros32(left)) % 8
			alike := kernel.Ballot(t, needs == shift)
			left &^= alike
			for done := 0; done < bits.OnesCount32(alike); done += lanes >> shift {
				rank, lane := done+t.Lane()>>shift, t.Lane()&(1<<shift-1)
				holder, busy := nthBit(alike, rank), rank < bits.OnesCount32(alike)
				in := mine.of(t, holder)
				if !busy {
					in = span{}
				}
				visit(cluster{t, lane, 1 << shift, false, busy && lane == 0, 1}, first+holder, in)
			}
		}
		for left := kernel.Ballot(t, needs == levels); left != 0; left &= left - 1 {
			holder := bits.TrailingZeros32(left)
			in := mine.of(t, holder)
			visit(cluster{t, t.Lane(), lanes, true, t.Lane() == 0, (in.n + each*lanes - 1) / (each * lanes)}, first+holder, in)
		}
	}
}

// A shortSpan is the span of a short segment, in fewer words to shuffle.
type shortSpan struct {
	start int
	n     int32
}

// of returns the given lane's.
func (s shortSpan) of(t kernel.Thread, lane int) span {
	return span{kernel.Shuffle(t, s.start, lane), bounded(int(kernel.Shuffle(t, s.n, lane)), short)}
}

// nthBit returns the position of the set bit of x that has n others below it.
func nthBit(x uint32, n int) (at int) {
	if x&(x+1) == 0 { // as for rows
		return n
	}
	for step := lanes / 2; step > 0; step /= 2 {
		if bits.OnesCount32(x<<(uint32(lanes-at-step)%lanes)) <= n {
			at += step
		}
	}
	return at
}

// reduceCluster combines the lanes' values pairwise with a commutative op. It also returns,
// level by level, the subtree beside the one that holds the caller's lane.
func reduceCluster[T any](c cluster, v T, op func(a, b T) T) (siblings [levels]T, total T) {
	for level := range levels {
		if 1<<level >= c.width {
			break
		}
		siblings[level] = kernel.Shuffle(c.t, v, c.t.Lane()^1<<level)
		v = op(v, siblings[level])
	}
	return siblings, v
}

// eachOfLane has a cluster visit all of x, and some padding. A lane gets every width-th element, in order.
func eachOfLane[T any](c cluster, x []T, pad T, visit func(i int, v T)) {
	for round := range c.rounds {
		visitFew(x, round*strip*c.width+c.lane, c.width, strip, pad, visit)
	}
}
