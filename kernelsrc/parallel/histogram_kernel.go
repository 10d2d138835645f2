package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A Counter is the type of a histogram's bins. Those of 32 bits wrap, and those
// of 64 need a device with 64-bit atomics.
type Counter interface {
	~int32 | ~int64 | ~int | ~uint32 | ~uint64 | ~uint
}

// Up to sharedBins are first counted in shared memory.
const sharedBins = 2048

// tally counts the elements of x, but for those whose bin does not exist.
func tally[C Counter, T Number](t kernel.Thread, counts []C, x []T, bin func(v T) int) {
	local := kernel.Shared[[sharedBins]uint32](t)
	few := len(counts) <= sharedBins
	visitAll(t, x, func(_ int, v T) {
		switch b := bin(v); {
		case uint(b) >= uint(len(counts)):
		case few:
			kernel.AtomicAdd(&local[b&(sharedBins-1)], 1)
		default:
			kernel.AtomicAdd(&counts[b], 1)
		}
	})
	t.Barrier()
	for b := t.LocalX(); few && b < len(counts); b += groupSize {
		if local[b] != 0 {
			kernel.AtomicAdd(&counts[b], C(local[b]))
		}
	}
}

//lockstep:kernel name=launchCountValues group=groupSize types=uint32,uint8
func countValues[C Counter, T Integer](t kernel.Thread, counts []C, x []T, size int) {
	tally(t, counts, share(t, x, size), func(v T) int { return int(v) })
}

//lockstep:kernel name=launchCountRanges group=groupSize types=uint32,float32
func countRanges[C Counter, F Float](t kernel.Thread, counts []C, x []F, size int, lo, hi, unit, scale F) {
	tally(t, counts, share(t, x, size), func(v F) int {
		if lo <= v && v <= hi {
			return min(int((v*unit-lo*unit)*scale), len(counts)-1)
		}
		return -1
	})
}
