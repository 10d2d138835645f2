package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A group of an exact scan takes a window of the buffer, whatever segments lie in it. What a
// segment has gathered in earlier windows is a sum of cells, and so of integers. Their digits and
// their three flags are laid out as rows with a column for each window, and one scan of all the
// rows gives any such sum as a difference. These digits have signs, so that a negative sum has few too.
const flagCount = 3

// Each thread takes a pane of the window. Its length is odd, for the banks of shared memory.
const panes, pane32, pane64 = 128, 31, 21

// windowAdders is how many threads add up a window on a GPU.
const windowAdders = 2 * lanes

func pane[F Float]() int {
	if isNarrow[F]() {
		return pane32
	}
	return pane64
}

func window[F Float]() int { return panes * pane[F]() }

// addWindow writes the cell of those elements of the group's window whose segment goes on after it.
func addWindow[F Float](t kernel.Thread, digits []int, x []F, s segments, add adder[F]) {
	cell, count, end := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0), s.len(), (t.GroupX()+1)*window[F]()
	if i := s.owner(end, 0, count); i < count {
		n := bounded(end-s.at(i).start, window[F]())
		if sum := add(cell, part(x, span{min(end, len(x)) - n, n})); t.LocalX() == 0 {
			sum.flush(cell)
		}
	}
	t.Barrier()
	flags := len(cell) - 1
	for d := t.LocalX(); d < flags+flagCount; d += t.GroupSize() {
		v := int(int32(cell[min(d, flags)]))
		if d >= flags {
			v = v >> uint32(d-flags) & 1
		} else if d > 0 {
			v += int(cell[d-1] >> 31)
		}
		digits[d*t.GroupsX()+t.GroupX()] = v
	}
}

//lockstep:kernel name=launchSumWindows group=windowAdders warm=gpu types=float32
func sumWindows[F Float](t kernel.Thread, digits []int, x []F, s segments) {
	addWindow(t, digits, x, s, subgroupAdder[F](t))
}

//lockstep:kernel name=launchSumWindowsByCores group=slabColumns warm=cpu types=float32
func sumWindowsByCores[F Float](t kernel.Thread, digits []int, x []F, s segments) {
	addWindow(t, digits, x, s, coreAdder[F](t))
}

// gathered returns, row by row, what the segment from start on has before window w, of so many. digits has been scanned.
func gathered[F Float](digits []int, start, w, windows int) (row func(d int) int) {
	first := bounded(start/window[F](), w)
	return func(d int) int { return digits[d*windows+w] - digits[d*windows+first] }
}

// gather sets an empty cell to the sum of such rows.
func gather(cell []uint32, row func(d int) int) {
	flags, carry := len(cell)-1, 0
	for d := range flags {
		carry += row(d)
		cell[d], carry = uint32(carry), carry>>32
	}
	for f := range flagCount {
		cell[flags] |= uint32(min(row(flags+f), 1)) << f
	}
}

// estimateStarts estimates, for each window, what its first segment has gathered before it.
//
//lockstep:kernel name=launchEstimateStarts group=lanes types=float32
func estimateStarts[F Float](t kernel.Thread, starts []estimate[F], digits []int, s segments) {
	w, count, e := t.GroupX(), s.len(), estimate[F]{}
	if i := s.owner(w*window[F](), 0, count); i < count {
		_, _, words := format[F]()
		row := gathered[F](digits, s.at(i).start, w, len(starts))
		for d := t.Lane(); d < words-1+flagCount; d += lanes {
			e.addDigit(d, row(d))
		}
	}
	if e = kernel.Reduce(t, e, mergeEstimates); t.Lane() == 0 {
		starts[w] = e
	}
}

// addDigit adds v at digit d of a cell. One that is too high for an F, as a flag is, leaves a doubt of NaN.
func (e *estimate[F]) addDigit(d, v int) {
	fraction, exponent, _ := format[F]()
	unit := fromBits[F](min(uint64(32*d)-uint64(fraction)+1, 1<<exponent-1) << fraction)
	if uint32(32*d) < fraction {
		unit = fromBits[F](1 << uint32(32*d))
	}
	for ; v != 0; v -= int(F(v)) {
		e.add(F(v) * unit)
	}
}

// estimateCell returns a cell's rounded sum, and an estimate of it.
func estimateCell[F Float](words [cell64]uint32) (v F, e estimate[F]) {
	cell := nthCell[F](words[:], 0)
	for range 3 {
		e = estimate[F]{expansion[F]{hi: e.sum.lo, lo: e.doubt}, round[F](cell)}
		addTerm(cell, -e.doubt)
	}
	return e.sum.hi, estimate[F]{e.sum, kernel.Abs(e.doubt)}
}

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
//lockstep:kernel name=launchScanWindows group=panes registers=64 warm=gpu types=float32
func scanWindows[F Float](t kernel.Thread, dst, x []F, starts []estimate[F], digits []int, s segments) {
	var staged []F
	switch any(F(0)).(type) { // under an if, both would count against the device's shared memory
	case float32:
		staged = kernel.Shared[[panes * pane32]F](t)[:]
	default:
		staged = kernel.Shared[[panes * pane64]F](t)[:]
	}
	// Each thread's entry is what its segment has in the pane before, or for the first in the windows before.
	totals, sums := kernel.Shared[[panes + 1]estimate[F]](t), kernel.Shared[[panes]estimate[F]](t)
	count, me, n, top := s.len(), t.LocalX(), pane[F](), t.GroupX()*len(staged)
	if count == 0 {
		return
	}
	skipped, inside := bounded(s.at(0).start-top, len(staged)), span{top, bounded(s.at(count-1).end()-top, len(staged))}
	dst, x, mine := part(dst, inside), part(x, inside), staged[me*n:][:min(n, inside.n)]
	// eachOfColumn visits what the window has of x in the thread's column. A whole window needs no tests.
	eachOfColumn := func(x []F, visit func(k int, p *F)) {
		if skipped == 0 && len(x) >= len(staged) {
			for k := range n {
				visit(k, &x[k*panes+me])
			}
			return
		}
		for i := me; i < len(x); i += panes {
			if i >= skipped {
				visit(i/panes, &x[i])
			}
		}
	}
	eachOfColumn(x, func(k int, p *F) { staged[k*panes+me] = *p })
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
	if totals[me+1] = scanPane(estimate[F]{}, func(int, estimate[F]) {}); me == 0 && start < top {
		totals[0] = starts[t.GroupX()]
	}
	t.Barrier()

	from := int32(max(start-top, -1))
	before, reach := totals[me], int32(me)-(from+int32(n))/int32(n) // how many earlier entries are in the segment
	if reach < 0 {
		before = estimate[F]{}
	}
	for step := int32(1); int(step)*n < len(x); step *= 2 {
		sums[me] = before
		if t.Barrier(); step <= reach {
			before = mergeEstimates(before, sums[uint32(int32(me)-step)%panes])
		}
		t.Barrier()
	}

	allSure := true
	scanPane(before, func(k int, e estimate[F]) {
		v, sure := e.value()
		mine[k], allSure = v, allSure && sure
	})
	if !allSure {
		var words [cell64]uint32
		cell := nthCell[F](words[:], 0)
		if start < top {
			gather(cell, gathered[F](digits, start, t.GroupX(), t.GroupsX()))
		}
		addPanes(cell, x, totals[1:], max(int(from), 0), me*n)
		for k := range mine {
			if heads>>(uint32(k)%32)&1 != 0 {
				clear(cell)
			}
			addTerm(cell, term(x, me*n+k))
			mine[k] = round[F](cell)
		}
	}
	t.Barrier()
	eachOfColumn(dst, func(k int, p *F) { *p = staged[k*panes+me] })
}

// addPanes adds to a cell the elements from lo up to the pane that starts at hi. It takes a whole pane from its total, if that is exact.
func addPanes[F Float](cell []uint32, x []F, totals []estimate[F], lo, hi int) {
	var sum expansion[F]
	for n := pane[F](); lo < hi; {
		terms, taken := expansion[F]{hi: term(x, lo)}, 1
		if total := totals[lo/n%panes]; lo%n == 0 && total.doubt == 0 {
			terms, taken = total.sum, n
		}
		sum.add(cell, terms.hi)
		sum.add(cell, terms.lo)
		lo += taken
	}
	sum.flush(cell)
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
