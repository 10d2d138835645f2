package parallel

import "github.com/lockstep-go/lockstep/kernel"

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
		in, sum := s.at(i), expansion[F]{}
		if in.start < start {
			sum = resume[F](cell, func(d int) int { return digits[d*t.SizeX()+t.X()] - digits[d*t.SizeX()+in.start/window] })
		}
		for k := max(in.start, start); k < min(in.end(), start+window); k++ {
			sum.add(cell, x[k])
			if dst[k] = sum.value(cell); sum.spilled {
				sum.hi, sum.lo = 0, 0 // they are in the cell now
			}
		}
		if sum.spilled {
			clear(cell)
		}
	}
}

// resume puts a sum of cells in an expansion, and what does not fit in the empty cell.
func resume[F Float](cell []uint32, row func(d int) int) (sum expansion[F]) {
	flags := len(cell) - 1
	for d := range flags + flagCount {
		if v := row(d); d < flags {
			deposit(cell, d, int64(v))
		} else if v != 0 {
			raise(cell, 1<<(d-flags))
		}
	}
	for {
		v := round[F](cell)
		if v == 0 {
			return sum
		}
		if !sum.tryAdd(v) {
			sum.spilled = true
			return sum
		}
		addTerm(cell, -v)
	}
}
