package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A tile is what one group scans or sorts: a run of elements for each thread.
// Any power of two would give the same sums.
const (
	run  = 8
	tile = groupSize * run
)

// A runTree holds the sums within a run. Node i covers the elements that end at
// i and are as many as the lowest set bit of i+1.
type runTree[T Number] [run]T

func (r *runTree[T]) build() (total T) {
	r[1], r[3], r[5], r[7] = r[0]+r[1], r[2]+r[3], r[4]+r[5], r[6]+r[7]
	r[3], r[7] = r[1]+r[3], r[5]+r[7]
	r[7] = r[3] + r[7]
	return r[7]
}

//lockstep:kernel name=launchSumTiles group=groupSize types=float32 types=int
func sumTiles[T Number](t kernel.Thread, sums, x []T) {
	var r runTree[T]
	for k := range run {
		r[k] = term(x, t.X()*run+k)
	}
	if sum := NewGroup[T](t).Reduce(r.build(), add); t.LocalX() == 0 {
		sums[t.GroupX()] = sum
	}
}

// scanTiles writes the sum of the first i elements to dst[i-shift], and first
// for the sum of none. starts holds that sum for the start of each tile, or is
// empty if there is only one.
//
//lockstep:kernel name=launchScanTiles group=groupSize types=float32 types=int
func scanTiles[T Number](t kernel.Thread, dst, x, starts []T, shift int, first T) {
	var r runTree[T]
	for k := range run {
		// No sum in the tile needs its last element, which the next group may be
		// overwriting.
		if t.LocalX()*run+k < tile-1 {
			r[k] = term(x, t.X()*run+k)
		}
	}
	var sums [run]T
	sums[0], _ = NewGroup[T](t).Scan(r.build(), term(starts, t.GroupX()), add)
	for k := 1; k < run; k++ {
		sums[k] = sums[k&(k-1)] + r[k-1]
	}
	if t.X() == 0 {
		sums[0] = first
	}
	for k, sum := range sums {
		if i := t.X()*run + k - shift; 0 <= i && i < len(dst) {
			dst[i] = sum
		}
	}
}
