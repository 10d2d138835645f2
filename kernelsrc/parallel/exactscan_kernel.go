package parallel

import "github.com/lockstep-go/lockstep/kernel"

// heads returns a bit for each of the n positions from first on that starts a segment. If a segment
// goes on at first it also returns where that starts, and otherwise first.
func (s segments) heads(first, n, count int) (heads uint32, start int) {
	start = first
	for i := s.owner(first, 0, count); i < count && s.at(i).start < first+n; i++ {
		if p := s.at(i).start; p < first {
			start = p
		} else {
			heads |= 1 << uint32(p-first)
		}
	}
	return heads, start
}

// scanWindows scans with estimates. Only a thread that they leave in doubt adds again, with a cell.
//
//lockstep:kernel name=launchScanWindows group=panes registers=80 warm=gpu types=float32
func scanWindows[F Float](t kernel.Thread, dst, x []F, starts []estimate[F], digits []int, s segments) {
	var staged []F
	switch any(F(0)).(type) { // under an if, both would count against the device's shared memory
	case float32:
		staged = kernel.Shared[[panes * pane32]F](t)[:]
	default:
		staged = kernel.Shared[[panes * pane64]F](t)[:]
	}
	totals := kernel.Shared[[panes]estimate[F]](t) // what each pane has of its last segment
	count, me, n, top := s.len(), t.LocalX(), pane[F](), t.GroupX()*len(staged)
	if count == 0 {
		return
	}
	skipped, inside := bounded(s.at(0).start-top, len(staged)), span{top, bounded(s.at(count-1).end()-top, len(staged))}
	dst, x, mine := part(dst, inside), part(x, inside), staged[me*n:][:n]
	whole := skipped == 0 && len(x) >= len(staged) // and so needs no tests
	if whole {
		for k := range n {
			staged[k*panes+me] = x[k*panes+me]
		}
	} else {
		visitFew(x, me, panes, n, 0, func(i int, v F) { staged[i] = v })
	}
	heads, start := s.heads(top+me*n, n, count)
	anyHeads := kernel.Ballot(t, heads != 0) != 0
	scanPane := func(e estimate[F], visit func(k int, e estimate[F])) estimate[F] {
		scan := func(heads uint32) {
			for k, v := range mine {
				if heads>>(uint32(k)%32)&1 != 0 {
					e = estimate[F]{}
				}
				e.add(v)
				visit(k, e)
			}
		}
		if anyHeads {
			scan(heads)
		} else {
			scan(0)
		}
		return e
	}
	t.Barrier()
	totals[me] = scanPane(estimate[F]{}, func(int, estimate[F]) {})
	t.Barrier()

	// A thread's entry is the total of the pane before, or for the first of the windows before.
	var entry estimate[F]
	if me > 0 && start < top+me*n {
		entry = totals[me-1]
	} else if start < top {
		entry = starts[t.GroupX()]
	}
	from := int32(max(start-top, -1))
	before := sumEntries(t, entry, int32(me)-(from+int32(n))/int32(n))

	// Where nothing is lost, as is usual for float64, rounding needs no test.
	allSure := kernel.Ballot(t, before.doubt != 0) == 0
	if allSure {
		scanPane(before, func(k int, e estimate[F]) { mine[k], allSure = e.sum.hi+e.sum.lo, allSure && e.doubt == 0 })
		if !allSure { // and the terms are needed again
			for k := range mine {
				mine[k] = term(x, me*n+k)
			}
		}
	}
	if !allSure {
		allSure = true
		scanPane(before, func(k int, e estimate[F]) {
			v, sure := e.value()
			mine[k], allSure = v, allSure && sure
		})
	}
	if !allSure {
		var words [cell64]uint32
		cell := nthCell[F](words[:], 0)
		if start < top {
			gather(cell, gathered[F](digits, start, t.GroupX(), t.GroupsX()))
		}
		addPanes(cell, x, totals[:], max(int(from), 0), me*n)
		for k := range mine {
			if heads>>(uint32(k)%32)&1 != 0 {
				clear(cell)
			}
			addTerm(cell, term(x, me*n+k))
			mine[k] = round[F](cell)
		}
	}
	if t.Barrier(); whole {
		for k := range n {
			dst[k*panes+me] = staged[k*panes+me]
		}
		return
	}
	for i := me; i < len(dst); i += panes {
		if i >= skipped {
			dst[i] = staged[i]
		}
	}
}

// sumEntries returns the sum of the thread's entry and so many earlier ones.
func sumEntries[F Float](t kernel.Thread, sum estimate[F], earlier int32) estimate[F] {
	lasts, lane, subgroup := kernel.Shared[[panes / lanes]estimate[F]](t), t.Lane(), t.LocalX()/lanes
	for step := 1; step < lanes; step *= 2 {
		if other := kernel.Shuffle(t, sum, lane-step); int32(step) <= min(earlier, int32(lane)) {
			sum = mergeEstimates(sum, other)
		}
	}
	if lane == lanes-1 {
		lasts[subgroup] = sum
	}
	t.Barrier()
	for k := 0; k < subgroup && int32(lane+k*lanes) < earlier; k++ {
		sum = mergeEstimates(sum, lasts[subgroup-1-k])
	}
	return sum
}

// addPanes adds to a cell the elements from lo up to the pane that starts at hi. It takes a whole pane from its total, if that is exact.
func addPanes[F Float](cell []uint32, x []F, totals []estimate[F], lo, hi int) {
	var sum expansion[F]
	for n := pane[F](); lo < hi; {
		terms, taken := pair[F]{hi: term(x, lo)}, 1
		if total := totals[lo/n%panes]; lo%n == 0 && total.doubt == 0 {
			terms, taken = total.sum, n
		}
		sum.add(cell, terms.hi)
		sum.add(cell, terms.lo)
		lo += taken
	}
	sum.flush(cell)
}

// estimateCell returns a cell's rounded sum, and an estimate of it.
func estimateCell[F Float](words [cell64]uint32) (v F, e estimate[F]) {
	cell := nthCell[F](words[:], 0)
	for range 3 {
		e = estimate[F]{pair[F]{e.sum.lo, e.doubt}, round[F](cell)}
		addTerm(cell, -e.doubt)
	}
	return e.sum.hi, estimate[F]{e.sum, kernel.Abs(e.doubt)}
}

// scanWindowsAlone is scanWindows for a CPU. A core brings its cell up to date only where the estimate leaves
// a doubt, and then takes a new one from it. It skips the windows that are done, if there is a list of them.
//
//lockstep:kernel name=launchScanWindowsAlone group=1 warm=cpu types=float32
func scanWindowsAlone[F Float](t kernel.Thread, dst, x []F, done []bool, starts []estimate[F], digits []int, s segments) {
	terms, words := kernel.Shared[[panes * pane32]F](t), kernel.Shared[[cell64]uint32](t) // a copy of x, which dst may be
	cell, count := nthCell[F](words[:], 0), s.len()
	scanPart := func(w, start int, in span) {
		dst, e, added := part(dst, in), estimate[F]{}, 0
		if start < in.start {
			e = starts[w]
		}
		x, k := part(x, in), 0
		for sum := e.sum; e.doubt == 0 && k < len(x) && sum.absorb(x[k]) == 0; k++ { // rounds with no test
			terms[k], dst[k], e.sum = x[k], sum.hi+sum.lo, sum
		}
		for ; k < len(x); k++ {
			terms[k] = x[k]
			e.add(x[k])
			v, sure := e.value()
			if !sure {
				if added == 0 {
					if clear(cell); start < in.start {
						gather(cell, gathered[F](digits, start, w, len(starts)))
					}
				}
				addAll(cell, k+1-added, func(k int) F { return terms[added+k] }).flush(cell)
				v, e = estimateCell[F](*words)
				added = k + 1
			}
			dst[k] = v
		}
	}
	eachOfShare(t, len(starts), func(w int) {
		if w < len(done) && done[w] {
			return
		}
		lo, hi := w*window[F](), (w+1)*window[F]()
		for i := s.owner(lo, 0, count); i < count && s.at(i).start < hi; i++ {
			whole := s.at(i)
			scanPart(w, whole.start, span{max(whole.start, lo), min(whole.end(), hi) - max(whole.start, lo)})
		}
	})
}
