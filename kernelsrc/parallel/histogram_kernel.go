package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A Counter is the type of a histogram's bins. Those of 32 bits wrap, and those
// of 64 need a device with 64-bit atomics.
type Counter interface {
	uint32 | uint64 | int
}

const (
	// Up to sharedBins are first counted in shared memory.
	sharedBins = 2048
	// A batch is what one group counts.
	batch = 64 * groupSize
)

// tally counts the group's batch of n elements, but for those whose bin does not exist.
func tally[C Counter](t kernel.Thread, counts []C, n int, bin func(i int) int) {
	local := kernel.Shared[[sharedBins]uint32](t)
	few := len(counts) <= sharedBins
	for i := t.GroupX()*batch + t.LocalX(); i < min((t.GroupX()+1)*batch, n); i += groupSize {
		switch b := bin(i); {
		case b < 0 || b >= len(counts):
		case few:
			kernel.AtomicAdd(&local[b], 1)
		default:
			kernel.AtomicAdd(&counts[b], 1)
		}
	}
	t.Barrier()
	for b := t.LocalX(); few && b < len(counts); b += groupSize {
		if local[b] != 0 {
			kernel.AtomicAdd(&counts[b], C(local[b]))
		}
	}
}

//lockstep:kernel name=launchCountValues group=groupSize types=uint32,uint8
func countValues[C Counter, T Integer](t kernel.Thread, counts []C, x []T) {
	tally(t, counts, len(x), func(i int) int { return int(x[i]) })
}

//lockstep:kernel name=launchCountRanges group=groupSize types=uint32,float32
func countRanges[C Counter, F Float](t kernel.Thread, counts []C, x []F, lo, hi, scale F) {
	tally(t, counts, len(x), func(i int) int {
		if lo <= x[i] && x[i] <= hi {
			return min(int((x[i]-lo)*scale), len(counts)-1)
		}
		return -1
	})
}
