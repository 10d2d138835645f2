package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A thread of an exact scan takes a window of the buffer, whatever segments lie in it. What a
// segment has gathered in earlier windows is a sum of cells, and so of integers. Their digits and
// their three flags are laid out as rows with a column for each window, and one scan of all the
// rows gives any such sum as a difference.
const flagCount = 3

// A pane is the part of its window that a thread loads or stores at once. Its neighbours' elements lie
// far away, so a GPU needs such wide accesses to use whole sectors of memory.
const pane = 16

// paneAt returns a whole pane. The min changes nothing, but lets a guard drop the check.
func paneAt[T any](x []T, first int) *[pane]T {
	return (*[pane]T)(x[min(first, (len(x)-pane)&-pane):])
}

// sumWindows writes the cell of those elements of each window whose segment goes on after it.
//
//lockstep:kernel name=launchSumWindows registers=128 types=float32
func sumWindows[F Float](t kernel.Thread, digits []int, x []F, s segments, panes int) {
	var words [cell64]uint32
	cell, count, end := nthCell[F](words[:], 0), s.len(), (t.X()+1)*panes*pane
	if i := s.owner(end, 0, count); i < count {
		lo, sum := s.at(i).start, runningSum[F]{}
		for n := range panes {
			first := (t.X()*panes + n) * pane
			next, ok := sum, first >= lo
			for _, v := range *paneAt(x, first) {
				ok = next.tryAdd(v) && ok
			}
			if ok {
				sum = next
				continue
			}
			for k := max(first, lo); k < min(first+pane, len(x)); k++ {
				sum.add(cell, x[k])
			}
		}
		sum.flush(cell)
	}
	flags := len(cell) - 1
	for d := range flags + flagCount {
		v := cell[min(d, flags)]
		if d >= flags {
			v = v >> (d - flags) & 1
		}
		digits[d*t.SizeX()+t.X()] = int(v)
	}
}

// scanWindows is given the exclusive scan of what sumWindows wrote.
//
//lockstep:kernel name=launchScanWindows registers=128 types=float32
func scanWindows[F Float](t kernel.Thread, dst, x []F, digits []int, s segments, panes int) {
	var words [cell64]uint32
	cell, count, window := nthCell[F](words[:], 0), s.len(), panes*pane
	if count == 0 {
		return
	}
	lo, hi := max(s.at(0).start, t.X()*window), min(s.at(count-1).end(), (t.X()+1)*window)
	if lo >= hi {
		return
	}
	i, sum := s.owner(lo, 0, count), runningSum[F]{}
	in := s.at(i)
	if from := in.start / window; from < t.X() {
		sum.resume(cell, func(d int) int { return digits[d*t.SizeX()+t.X()] - digits[d*t.SizeX()+from] })
	}
	for n := range panes {
		first := (t.X()*panes + n) * pane
		end := min(first+pane, hi, len(x)) // the last for a guard
		var heads uint32                   // a bit for each element that starts a segment
		for ; in.end() < end; i, in = i+1, s.at(i+1) {
			heads |= 1 << (uint32(in.end()-first) % pane)
		}
		if lo <= first && end == first+pane && sum.tryPane(cell, paneAt(dst, first), *paneAt(x, first), heads) {
			continue
		}
		for k := max(first, lo); k < end; k++ {
			if heads>>(uint32(k)%pane)&1 != 0 {
				sum.reset(cell)
			}
			sum.add(cell, x[k])
			dst[k] = sum.value(cell)
		}
	}
}

// A runningSum is an exact sum that is cheap to round often. Its parts are ever smaller: an
// expansion, another for what that has lost, and a cell.
type runningSum[F Float] struct {
	near, far expansion[F]
	rest      F // about the cell's size or more, and zero only if that is empty
}

func (r *runningSum[F]) reset(cell []uint32) {
	if r.rest != 0 {
		clear(cell)
	}
	*r = runningSum[F]{}
}

// tryAdd adds x with no branch, and reports whether it has lost nothing.
func (r *runningSum[F]) tryAdd(x F) bool {
	lost := r.near.absorb(x)
	if isNarrow[F]() { // two float64s seldom lose anything
		lost = r.far.absorb(lost)
	}
	return lost == 0
}

// flush adds the expansions to the cell.
func (r *runningSum[F]) flush(cell []uint32) {
	r.near.flush(cell)
	r.far.flush(cell)
}

func (r *runningSum[F]) estimate() estimate[F] {
	return estimate[F]{r.near, kernel.Abs(r.far.hi) + kernel.Abs(r.far.lo) + r.rest}
}

// resume starts from a sum of cells, and an empty cell.
func (r *runningSum[F]) resume(cell []uint32, row func(d int) int) {
	flags, carry := len(cell)-1, 0
	for d := range flags {
		carry += row(d)
		cell[d], carry = uint32(carry), carry>>32
	}
	for f := range flagCount {
		cell[flags] |= uint32(min(row(flags+f), 1)) << f
	}
	r.refresh(cell)
}

// tryPane scans a pane with no branch. If the cell would be needed, it changes nothing and returns false.
func (r *runningSum[F]) tryPane(cell []uint32, dst *[pane]F, x [pane]F, heads uint32) bool {
	next, ok := *r, true
	next.near.hi, next.near.lo = twoSum(r.near.hi, r.near.lo) // the smaller lo is, the less it loses
	for k := range pane {
		if heads>>k&1 != 0 {
			next = runningSum[F]{}
		}
		exact := next.tryAdd(x[k])
		v, sure := next.estimate().value()
		x[k], ok = v, ok && exact && sure
	}
	if ok {
		if heads != 0 {
			r.reset(cell)
		}
		*r, *dst = next, x
	}
	return ok
}

func (r *runningSum[F]) add(cell []uint32, x F) {
	next := *r
	if lost := next.far.absorb(next.near.absorb(x)); lost != 0 {
		if !isFinite(lost) {
			next, lost = *r, x
		}
		addTerm(cell, lost)
		next.rest += kernel.Abs(lost)
	}
	*r = next
}

// value returns the sum, rounded once.
func (r *runningSum[F]) value(cell []uint32) F {
	if v, sure := r.estimate().value(); sure {
		return v
	}
	r.flush(cell)
	return r.refresh(cell)
}

// refresh takes a new expansion out of a cell that holds the whole sum, and returns that sum, rounded once.
func (r *runningSum[F]) refresh(cell []uint32) (v F) {
	*r = runningSum[F]{}
	for taken := 0; ; taken++ {
		rest := round[F](cell)
		if taken == 0 {
			v = rest
		}
		if rest == 0 || taken == 2 || !r.near.tryAdd(rest) {
			r.rest = kernel.Abs(rest)
			return v
		}
		addTerm(cell, -rest)
	}
}
