package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A tile is what one group scans: a run of elements for each thread. Any power
// of two would give the same sums. Four 32-bit elements are one access on a GPU.
const (
	runLevels = 2
	run       = 1 << runLevels
	tile      = groupSize * run
)

// sumTiles adds up whole tiles.
//
//lockstep:kernel name=launchSumTiles group=groupSize types=float32 types=int warm=gpu
func sumTiles[T Number](t kernel.Thread, sums, x []T) {
	var l line[T]
	for k := range run {
		l[k+1] = x[t.X()*run+k]
	}
	reduceInto(t, sums, l.upsweep(runLevels, add), add)
}

// scanTile returns start plus the sums of x up to each place in the thread's run, from
// before its first element to after its last. That of a whole tile lacks start.
func scanTile[T Number](t kernel.Thread, x []T, i int, start T) (l line[T]) {
	eachOfFew(x, i, run, func(k int, p *T) { l[k+1] = *p })
	before, after, _ := kernel.Shared[tree[T]](t).scan(t, l.upsweep(runLevels, add), start, add)
	l.downsweep(runLevels, before, add)
	l[run] = after
	return l
}

// tileBounds returns the sums of all tiles before the group's, and up to its end.
func tileBounds[T Number](t kernel.Thread, sums []T) (start, end T) {
	bounds, i := kernel.Shared[[2]T](t), t.LocalX()*run
	l := scanTile(t, sums, i, identity[T]())
	for k := range run {
		if i+k == t.GroupX() {
			*bounds = [2]T{l[k], l[k+1]}
		}
	}
	t.Barrier()
	return bounds[0], bounds[1]
}

// scanTiles writes the sum of the first i elements to dst[i], or if inclusive to
// dst[i-1], and first for the sum of none. If there are several tiles, starts holds
// what sumTiles wrote and one more element, or if scanned their exclusive scan.
//
//lockstep:kernel name=launchScanTiles group=groupSize types=float32 types=int warm=gpu
func scanTiles[T Number](t kernel.Thread, dst, x, starts []T, scanned, inclusive bool, first T) {
	start, end, several := identity[T](), identity[T](), t.GroupsX() > 1
	if scanned {
		start, end = starts[t.GroupX()], term(starts, t.GroupX()+1)
	} else if several {
		start, end = tileBounds(t, starts)
	}
	i := t.X() * run
	l := scanTile(t, x, i, start)
	if several && t.LocalX() == groupSize-1 {
		l[run] = end
	}
	if i == 0 {
		l[0] = first
	}
	l.keepResults(run, inclusive)
	eachOfFew(dst, i, run, func(k int, p *T) { *p = l[k] })
}

// keepResults leaves from index 0 the results for n elements, given the sums from before them to after them.
func (l *line[T]) keepResults(n int, inclusive bool) {
	for k := range n {
		if inclusive {
			l[k] = l[k+1]
		}
	}
}
