package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels give each segment, on a GPU, the running sums that scanTiles would.

// A scanner is one of the threads that scan a segment or a piece together. In each round they take 2^levels
// neighbouring elements each. Their number is a power of two, so every round is a subtree of the order.
type scanner[T Number] struct {
	lane, width, levels int
	sums                cascade[T] // of the rounds, of which there are up to 2^roundLevels

	inclusive  bool
	start, end T    // the running sums before the round, and after the piece if it is a whole block
	continued  bool // whether it is a piece of a longer segment, so that end is known
	first      T    // stands for the first start in an exclusive scan
}

const roundLevels = 3

// scan turns the thread's elements of a round into its results. across is [tree.scan] for the threads.
func (s *scanner[T]) scan(round int, l *line[T], across func(v, start T) (before, after, total T)) {
	n, i := 1<<s.levels, (round*s.width+s.lane)<<s.levels
	before, after, total := across(l.upsweep(s.levels, add), s.start)
	l.downsweep(s.levels, before, add)
	if s.start = s.sums.push(roundLevels, round, total, s.start); s.lane == s.width-1 {
		after = s.start
	}
	if l[n] = after; s.continued && i+n == block {
		l[n] = s.end
	}
	if i == 0 {
		l[0] = s.first
	}
	l.keepResults(n, s.inclusive)
}

// loadFew returns n terms that lie a step apart.
func loadFew[T Number](x []T, first, step, n int) (l line[T]) {
	for k := range n {
		l[k+1] = term(x, first+k*step)
	}
	return l
}

//lockstep:kernel name=launchScanByClusters group=clusterGroup warm=gpu types=float32
func scanByClusters[T Number](t kernel.Thread, dst, x []T, s segments, inclusive bool) {
	s.byClusters(t, run, func(c cluster, _ int, in span) {
		me := scanner[T]{lane: c.lane, width: c.width, levels: runLevels, inclusive: inclusive, start: identity[T]()}
		dst, x := part(dst, in), part(x, in)
		for round := range c.rounds {
			first := (round*c.width + c.lane) * run
			l := loadFew(x, first, 1, run)
			me.scan(round, &l, func(v, start T) (before, after, total T) {
				siblings, total := reduceCluster(c, v, add)
				before = prefix(start, siblings, c.lane, add)
				return before, kernel.Shuffle(t, before, t.Lane()+1), total
			})
			for k := range run {
				setTerm(dst, first+k, l[k])
			}
		}
	})
}

// sumPairwise adds up the whole pieces of rows that have several.
//
//lockstep:kernel name=launchSumPairwise group=groupSize warm=gpu types=float32
func sumPairwise[T Number](t kernel.Thread, partials, x []T, s segments, l level) {
	const tiles = block / tile
	r, runs, me := kernel.Shared[tree[T]](t), kernel.Shared[[tiles * groupSize]T](t), t.LocalX()
	s.rowPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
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

// scanPieces is given the inclusive scan of what sumPairwise wrote. A piece can start anywhere, so its accesses
// cannot be wide. It passes through shared memory instead, so that neighbouring threads access neighbours.
//
//lockstep:kernel name=launchScanPieces group=groupSize registers=64 warm=gpu types=float32
func scanPieces[T Number](t kernel.Thread, dst, x, partials []T, s segments, l level, inclusive bool) {
	const size = strip * groupSize
	r, strips := kernel.Shared[tree[T]](t), kernel.Shared[[groupSize][strip + 1]T](t) // of odd length, for the banks
	mine := &strips[t.LocalX()]
	staged := func(k int) *T { return &strips[k*groupSize/strip+t.LocalX()/strip][t.LocalX()%strip] }
	s.rowPiece(t.GroupX(), t.GroupY(), l, func(p piece) {
		me := scanner[T]{lane: t.LocalX(), width: groupSize, levels: stripLevels, inclusive: inclusive, start: identity[T]()}
		if me.continued = !p.alone(); me.continued {
			me.end = partials[p.slot(1)]
		}
		if p.k > 0 {
			me.start = partials[p.slot(1)-1]
			me.first = me.start
		}
		dst, x := part(dst, p.span), part(x, p.span)
		next := loadFew(x, t.LocalX(), groupSize, strip)
		for round := range (p.n + size - 1) / size {
			l, first := next, round*size+t.LocalX()
			for k := range strip {
				*staged(k) = l[k+1]
			}
			next = loadFew(x, first+size, groupSize, strip) // a round ahead, so as not to wait for it
			t.Barrier()
			for k := range strip {
				l[k+1] = mine[k]
			}
			me.scan(round, &l, func(v, start T) (before, after, total T) { return r.scan(t, v, start, add) })
			for k := range strip {
				mine[k] = l[k]
			}
			t.Barrier()
			for k := range strip {
				setTerm(dst, first+k*groupSize, *staged(k))
			}
		}
	})
}
