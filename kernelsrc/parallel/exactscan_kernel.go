package parallel

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// A thread of an exact scan takes a window of the buffer, whatever segments lie in it. What a
// segment has gathered in earlier windows is a sum of cells, and so of integers. Their digits and
// their three flags are laid out as rows with a column for each window, and one scan of all the
// rows gives any such sum as a difference.
const (
	window    = 256
	flagCount = 3
)

// A pane is the part of its window that a thread loads or stores at once. Its neighbours' elements lie
// far away, so a GPU needs such wide accesses to use whole sectors of memory.
const pane = 16

// eachOfPane visits those elements of the pane from x[first] on that lie from lo to hi-1.
func eachOfPane[T any](x []T, first, lo, hi int, visit func(k int, p *T)) {
	if lo <= first && first+pane <= hi {
		whole := (*[pane]T)(x[first:])
		for k := range pane {
			visit(k, &whole[k])
		}
		return
	}
	for i := max(first, lo); i < min(first+pane, hi); i++ {
		visit(i&(pane-1), &x[i])
	}
}

// sumWindows writes the cell of those elements of each window whose segment goes on after it.
//
//lockstep:kernel name=launchSumWindows types=float32
func sumWindows[F Float](t kernel.Thread, digits []int, x []F, s segments) {
	var words [cell64]uint32
	cell, count, end := nthCell[F](words[:], 0), s.len(), (t.X()+1)*window
	if i := s.owner(end, 0, count); i < count {
		lo, e := min(max(s.at(i).start, end-window), end), estimate[F]{}
		for n := range window / pane {
			eachOfPane(x, t.X()*window+n*pane, lo, end, func(_ int, p *F) { e.add(*p) })
		}
		exactly(e, cell, end-lo, func(k int) F { return x[lo+k] }).flush(cell)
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
//lockstep:kernel name=launchScanWindows types=float32
func scanWindows[F Float](t kernel.Thread, dst, x []F, digits []int, s segments) {
	var words [cell64]uint32
	cell, count, start := nthCell[F](words[:], 0), s.len(), t.X()*window
	if count == 0 {
		return
	}
	lo, hi := s.at(0).start, s.at(count-1).end()
	if start >= hi {
		return
	}
	i := s.owner(start, 0, count)
	in, sum := s.at(i), runningSum[F]{}
	if in.start < start {
		sum.resume(cell, func(d int) int { return digits[d*t.SizeX()+t.X()] - digits[d*t.SizeX()+in.start/window] })
	}
	var terms [pane]F // zero ahead of lo
	for n := range window / pane {
		first := start + n*pane
		eachOfPane(x, first, lo, hi, func(k int, p *F) { terms[k] = *p })
		for k := range min(pane, hi-first) {
			for first+k >= in.end() {
				if sum.lost.spilled {
					clear(cell)
				}
				i, in, sum = i+1, s.at(i+1), runningSum[F]{}
			}
			sum.add(cell, terms[k])
			terms[k] = sum.value(cell)
		}
		eachOfPane(dst, first, lo, hi, func(k int, p *F) { *p = terms[k] })
	}
}

// A runningSum is an exact sum that is cheap to round often: an estimate, with what that has
// lost kept in an expansion and its cell.
type runningSum[F Float] struct {
	near estimate[F]
	lost expansion[F]
}

// resume starts from a sum of cells, and an empty cell.
func (r *runningSum[F]) resume(cell []uint32, row func(d int) int) {
	flags := len(cell) - 1
	for d := range flags + flagCount {
		if v := row(d); d < flags {
			deposit(cell, d, int64(v))
		} else if v != 0 {
			raise(cell, 1<<(d-flags))
		}
	}
	r.near.doubt, r.lost.spilled = F(math.Inf(1)), true
}

func (r *runningSum[F]) add(cell []uint32, x F) {
	next := r.near.sum
	if lost := next.absorb(x); lost != 0 {
		if !isFinite(lost) {
			next, lost = r.near.sum, x
		}
		r.near.doubt += kernel.Abs(lost)
		r.lost.add(cell, lost)
	}
	r.near.sum = next
}

// value returns the sum, rounded once. If the estimate cannot tell, it puts all in the cell, and
// takes a new estimate out of that.
func (r *runningSum[F]) value(cell []uint32) F {
	v, sure := r.near.value()
	if sure {
		return v
	}
	r.near.sum.flush(cell)
	r.lost.flush(cell)
	*r = runningSum[F]{lost: expansion[F]{spilled: true}}
	for taken := 0; ; taken++ {
		rest := round[F](cell)
		if taken == 0 {
			v = rest
		}
		if rest == 0 || taken == 2 || !r.near.sum.tryAdd(rest) {
			r.near.doubt = kernel.Abs(rest)
			return v
		}
		addTerm(cell, -rest)
	}
}
