package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels give each segment, on a GPU, the running sums that scanTiles would.

// A scanner is one of the threads that scan a segment or a piece together. In each round they
// take a run each. Their number is a power of two, so every round is a subtree of the order.
type scanner[T Number] struct {
	lane, width int
	rounds      int // at most 2^roundLevels

	inclusive  bool
	start, end T    // the running sums before x, and after it if it is a whole block
	continued  bool // whether x is a piece of a longer segment, so that end is known
	first      T    // stands for start in an exclusive scan
}

// scan scans x into dst. across is [tree.scan] for the threads.
func (s scanner[T]) scan(dst, x []T, across func(v, start T) (before, after, total T)) {
	var sums cascade[T]
	for round := range s.rounds {
		i := (round*s.width + s.lane) * run
		var l line[T]
		eachOfRun(x, i, func(k int, p *T) { l[k+1] = *p })
		before, after, total := across(l.upsweep(runLevels, add), s.start)
		l.downsweep(runLevels, before, add)
		if s.start = sums.push(roundLevels, round, total, s.start); s.lane == s.width-1 {
			after = s.start
		}
		if l[run] = after; s.continued && i+run == block {
			l[run] = s.end
		}
		if i == 0 {
			l[0] = s.first
		}
		storeRun(dst, i, l, s.inclusive)
	}
}

// A subgroup scans a short segment, and a group a block, in 2^roundLevels rounds.
const roundLevels = 3

//lockstep:kernel name=launchScanByClusters group=groupSize warm=gpu types=float32
func scanByClusters[T Number](t kernel.Thread, dst, x []T, s segments, inclusive bool) {
	s.byClusters(t, run, func(c cluster, _ int, in span) {
		me := scanner[T]{lane: c.lane, width: c.width, rounds: c.rounds, inclusive: inclusive, start: identity[T]()}
		me.scan(part(dst, in), part(x, in), func(v, start T) (before, after, total T) {
			siblings, total := reduceCluster(c, v, add)
			before = prefix(start, siblings, c.lane, add)
			return before, kernel.Shuffle(t, before, t.Lane()+1), total
		})
	})
}

// sumPairwise adds up the whole pieces of the segments that have several.
//
//lockstep:kernel name=launchSumPairwise group=groupSize warm=gpu types=float32
func sumPairwise[T Number](t kernel.Thread, partials, x []T, s segments, l level) {
	const tiles = block / tile
	r, runs, me := kernel.Shared[tree[T]](t), kernel.Shared[[tiles * groupSize]T](t), t.LocalX()
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		if p.alone() || p.n < block {
			return
		}
		x := (*[block]T)(x[p.start:])
		var sums [tiles]T
		for k := range tiles {
			i := k*tile + me*run
			sums[k] = x[i] + x[i+1] + (x[i+2] + x[i+3])
		}
		for k, sum := range sums {
			runs[k*groupSize+me] = sum
		}
		t.Barrier()
		r.reduce(t, sumStrip(func(k int) T { return runs[me*tiles+k] }), add, func(sum T) { partials[p.slot(1)] = sum })
	})
}

// scanPieces is given the inclusive scan of what sumPairwise wrote.
//
//lockstep:kernel name=launchScanPieces group=groupSize warm=gpu types=float32
func scanPieces[T Number](t kernel.Thread, dst, x, partials []T, s segments, l level, inclusive bool) {
	r := kernel.Shared[tree[T]](t)
	s.eachPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		me := scanner[T]{lane: t.LocalX(), width: groupSize, rounds: (p.n + tile - 1) / tile, inclusive: inclusive, start: identity[T]()}
		if me.continued = !p.alone(); me.continued {
			me.end = partials[p.slot(1)]
		}
		if p.k > 0 {
			me.start = partials[p.slot(1)-1]
			me.first = me.start
		}
		me.scan(part(dst, p.span), part(x, p.span), func(v, start T) (before, after, total T) {
			before, after, total = r.scan(t, v, start, add)
			t.Barrier()
			return before, after, total
		})
	})
}
