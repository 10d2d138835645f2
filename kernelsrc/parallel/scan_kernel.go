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
//lockstep:kernel name=launchSumTiles group=groupSize types=float32 types=int
func sumTiles[T Number](t kernel.Thread, sums, x []T) {
	var l line[T]
	for k := range run {
		l[k+1] = x[t.X()*run+k]
	}
	reduceInto(t, sums, l.upsweep(runLevels, add), add)
}

// scanTiles writes the sum of the first i elements to dst[i], or if inclusive to
// dst[i-1], and first for the sum of none. starts holds that sum for each
// multiple of a tile, or is empty if x is shorter than one.
//
//lockstep:kernel name=launchScanTiles group=groupSize types=float32 types=int
func scanTiles[T Number](t kernel.Thread, dst, x, starts []T, inclusive bool, first T) {
	var l line[T]
	i := t.X() * run
	eachOfRun(x, i, func(k int, p *T) { l[k+1] = *p })

	start, end := term(starts, t.GroupX()), term(starts, t.GroupX()+1)
	before, after, _ := kernel.Shared[tree[T]](t).scan(t, l.upsweep(runLevels, add), start, add)
	l.downsweep(runLevels, before, add)
	if l[run] = after; t.LocalX() == groupSize-1 {
		l[run] = end
	}
	if i == 0 {
		l[0] = first
	}
	for k := range run {
		if inclusive {
			l[k] = l[k+1]
		}
	}
	eachOfRun(dst, i, func(k int, p *T) { *p = l[k] })
}

// eachOfRun visits what x has of the run that starts at i. One test for a whole
// run lets the accesses merge.
func eachOfRun[T any](x []T, i int, visit func(k int, p *T)) {
	if i <= len(x)-run {
		whole := (*[run]T)(x[i:])
		for k := range run {
			visit(k, &whole[k])
		}
		return
	}
	for k := range run - 1 {
		if i+k < len(x) {
			visit(k, &x[i+k])
		}
	}
}
