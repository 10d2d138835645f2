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

// sumWindows writes the cell of those elements of each window whose segment goes on after it.
//
//lockstep:kernel name=launchSumWindows types=float32
func sumWindows[F Float](t kernel.Thread, digits []int, x []F, s segments) {
	var words [cell64]uint32
	cell, count, end := nthCell[F](words[:], 0), s.len(), (t.X()+1)*window
	if i := s.owner(end, 0, count); i < count {
		tail := x[min(max(s.at(i).start, end-window), end):end]
		addAll(cell, len(tail), func(k int) F { return tail[k] }).flush(cell)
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
	for i := s.owner(start, 0, count); i < count && s.at(i).start < start+window; i++ {
		in, sum := s.at(i), runningSum[F]{}
		if in.start < start {
			sum.resume(cell, func(d int) int { return digits[d*t.SizeX()+t.X()] - digits[d*t.SizeX()+in.start/window] })
		}
		for k := max(in.start, start); k < min(in.end(), start+window); k++ {
			sum.add(cell, x[k])
			dst[k] = sum.value(cell)
		}
		if sum.lost.spilled {
			clear(cell)
		}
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
