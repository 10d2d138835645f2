package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A group of an exact scan takes a window of the buffer, whatever segments lie in it. What a
// segment has gathered in earlier windows is a sum of cells, and so of integers. Their digits and
// their three flags are laid out as rows with a column for each window, and one scan of all the
// rows gives any such sum as a difference. These digits have signs, so that a negative sum has few too.
const flagCount = 3

// Each thread takes a pane of the window. Its length is odd, for the banks of shared memory.
const panes, pane32, pane64 = 128, 31, 27

func pane[F Float]() int {
	if isNarrow[F]() {
		return pane32
	}
	return pane64
}

func window[F Float]() int { return panes * pane[F]() }

// addWindow writes the cell of those elements of the group's window whose segment goes on after it.
func addWindow[F Float](t kernel.Thread, digits []int, x []F, s segments, add adder[F]) {
	w := t.GroupsX() - 1 - t.GroupX() // backwards, so that the scan finds its first windows in the cache
	cell, count, end := nthCell[F](kernel.Shared[[cell64]uint32](t)[:], 0), s.len(), (w+1)*window[F]()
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
		digits[d*t.GroupsX()+w] = v
	}
}

//lockstep:kernel name=launchSumWindows group=panes warm=gpu types=float32
func sumWindows[F Float](t kernel.Thread, digits []int, x []F, s segments) {
	addWindow(t, digits, x, s, subgroupAdder[F](t, pane[F]()))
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

// startReaders threads share the digits of a window. A subgroup so takes four windows, which are a sector of each row.
const startReaders = lanes / 4

// estimateStarts estimates, for each window, what its first segment has gathered before it.
//
//lockstep:kernel name=launchEstimateStarts group=clusterGroup types=float32
func estimateStarts[F Float](t kernel.Thread, starts []estimate[F], digits []int, s segments) {
	const mostEach = (cell64 - 1 + flagCount + startReaders - 1) / startReaders
	w, c, count := t.X()/startReaders, cluster{t: t, lane: t.X() % startReaders, width: startReaders}, s.len()
	var e estimate[F]
	if i := s.owner(w*window[F](), 0, count); i < count && w < len(starts) {
		_, _, words := format[F]()
		row := gathered[F](digits, s.at(i).start, w, len(starts))
		var mine [mostEach]int // all loaded before any is used
		for k := range mine {
			if d := k*startReaders + c.lane; d < words-1+flagCount {
				mine[k] = row(d)
			}
		}
		for k, v := range mine {
			e.addDigit(k*startReaders+c.lane, v)
		}
	}
	if _, e = reduceCluster(c, e, mergeEstimates); c.lane == 0 {
		setTerm(starts, w, e)
	}
}

// addDigit adds v at digit d of a cell. One that is too high for an F, as a flag is, leaves a doubt of NaN.
func (e *estimate[F]) addDigit(d, v int) {
	fraction, exponent, _ := format[F]()
	unit := fromBits[F](min(uint64(32*d)-uint64(fraction)+1, 1<<exponent-1) << fraction)
	if uint32(32*d) < fraction {
		unit = fromBits[F](1 << uint32(32*d))
	}
	eachPart(v, unit, e.add)
}
