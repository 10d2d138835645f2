package parallel

import "github.com/lockstep-go/lockstep/kernel"

// Each pass of the sort orders the keys by one digit, the lowest first.
const (
	digitBits = 4
	radix     = 1 << digitBits
)

func digit[W word](o order, bits W, shift uint32) int {
	return int(key(o, bits) >> shift & (radix - 1))
}

// countDigits counts each tile's digits. The counts stand by digit and then by
// tile, which is the order of the sorted keys.
//
//lockstep:kernel name=launchCountDigits group=groupSize types=uint32 types=uint64
func countDigits[W word](t kernel.Thread, counts []int, keys []W, o order, shift uint32) {
	local := kernel.Shared[[radix]int32](t)
	for k := range run {
		if i := t.GroupX()*tile + k*groupSize + t.LocalX(); i < len(keys) {
			kernel.AtomicAdd(&local[digit(o, keys[i], shift)], 1)
		}
	}
	t.Barrier()
	if d := t.LocalX(); d < radix {
		counts[d*t.GroupsX()+t.GroupX()] = int(local[d])
	}
}

// placeKeys moves each key to its place, given the exclusive scan of the counts.
// It notes the places in to, unless that is empty.
//
//lockstep:kernel name=launchPlaceKeys group=groupSize types=uint32 types=uint64
func placeKeys[W word](t kernel.Thread, dst, keys []W, to, starts []int, o order, shift uint32) {
	// The same idea within the tile: counts by digit and then by thread.
	counts := kernel.Shared[[radix * groupSize]int32](t)
	var mine [run]W
	var earlier [run]int32 // keys of the same digit in the run
	for k := range run {
		if i := t.X()*run + k; i < len(keys) {
			mine[k] = keys[i]
			count := &counts[digit(o, mine[k], shift)*groupSize+t.LocalX()]
			earlier[k] = *count
			*count++
		}
	}
	t.Barrier()

	share := (*[radix]int32)(counts[t.LocalX()*radix:])
	var sum int32
	for _, n := range share {
		sum += n
	}
	sum, _ = NewGroup[int32](t).Scan(sum, 0, add)
	for k, n := range share {
		share[k], sum = sum, sum+n
	}
	t.Barrier()

	for k := range run {
		if i := t.X()*run + k; i < len(keys) {
			d := digit(o, mine[k], shift)
			rank := counts[d*groupSize+t.LocalX()] - counts[d*groupSize] + earlier[k]
			place := starts[d*t.GroupsX()+t.GroupX()] + int(rank)
			if dst[place] = mine[k]; len(to) > 0 {
				to[i] = place
			}
		}
	}
}
