package main

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A block is 32 positions or 32 features: one for each lane.
type block = [lanes]float32

// A cache has one layer's keys and values. The axes are sequence, head, block of positions and
// block of features. Within those, lanes take the positions of keys and the features of values.
type cache struct {
	keys, values kernel.View4[[lanes]block]
}

// heads is what attention needs besides the cache.
type heads struct {
	rotations kernel.View2[complex64] // by position and pair of features
	queries   kernel.View3[block]     // by token, head and block of features
	weights   kernel.View3[block]     // scratch, by token, head and block of positions
}

const (
	attendSize      = 256 // threads, and so the most features that a head can have
	attendSubgroups = attendSize / lanes
)

// attend averages the values up to a token's position, by the softmax of its query times their
// keys. A group takes one head of one token, and its subgroups take blocks of positions in turn.
// Later positions may be in the cache already or not, so they are kept out of all arithmetic.
//
//lockstep:kernel group=attendSize,1,1 registers=128
func attend(t kernel.Thread, out kernel.View2[float32], h heads, c cache, batch []token) {
	group, sums := parallel.NewGroup[float32](t), kernel.Shared[[attendSubgroups][attendSize]float32](t)
	head, tok, lane, features := t.Y(), batch[t.Z()], t.Lane(), 2*h.rotations.Len(1)
	shared := head * c.keys.Len(1) / h.queries.Len(1) // several queries share a head of keys and values
	keys := c.keys.Pick(0, int(tok.sequence)).Pick(0, shared)
	values := c.values.Pick(0, int(tok.sequence)).Pick(0, shared)
	query, weights := h.queries.Pick(0, t.Z()).Row(head), h.weights.Pick(0, t.Z()).Row(head)
	last := int(tok.position)

	most := float32(math.Inf(-1))
	for p := t.Subgroup(); p <= last/lanes; p += attendSubgroups {
		var score float32
		for f := range query.Len() {
			q, k := query.Ptr(f), keys.Ptr(p, f)
			for i := range lanes {
				score = kernel.FMA(q[i], k[i][lane], score)
			}
		}
		if score /= kernel.Sqrt(float32(features)); p*lanes+lane > last {
			score = float32(math.Inf(-1))
		}
		weights.Ptr(p)[lane], most = score, max(most, score)
	}
	most = group.Reduce(most, func(a, b float32) float32 { return max(a, b) })

	var total float32
	for p := t.Subgroup(); p <= last/lanes; p += attendSubgroups {
		w := &weights.Ptr(p)[lane]
		*w = kmath.Exp(*w - most)
		total += *w
	}
	total = group.Reduce(total, add)

	for f := range query.Len() {
		var sum float32
		for p := t.Subgroup(); p <= last/lanes; p += attendSubgroups {
			w, v, seen := weights.Ptr(p), values.Ptr(p, f), int32(last-p*lanes)
			for i := range int32(lanes) {
				if next := kernel.FMA(w[i], v[i][lane], sum); i <= seen {
					sum = next
				}
			}
		}
		sums[t.Subgroup()][f*lanes+lane] = sum
	}
	t.Barrier()
	if feature := t.LocalX(); feature < features {
		var sum float32
		for i := range attendSubgroups {
			sum += sums[i][feature]
		}
		out.Set(t.Z(), head*features+feature, sum/total)
	}
}
