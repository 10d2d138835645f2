package parallel

import "github.com/lockstep-go/lockstep/kernel"

// A Counter is the type of a histogram's bins. They wrap.
type Counter interface {
	~int32 | ~int64 | ~int | ~uint32 | ~uint64 | ~uint
}

// Up to sharedBins are first counted in shared memory.
const sharedBins = 2048

// bins are counters as 32-bit words, the lowest first, since a device may have no wider atomics.
type bins struct {
	words []uint32
	n     int
}

func (c bins) add(bin int, v uint32) {
	if len(c.words) == c.n {
		kernel.AtomicAdd(&c.words[bin], v)
	} else if kernel.AtomicAdd(&c.words[2*bin], v) > ^v {
		kernel.AtomicAdd(&c.words[2*bin+1], 1)
	}
}

// tally counts the elements of x, but for those whose bin does not exist.
func tally[T Number](t kernel.Thread, counts bins, x []T, bin func(v T) int) {
	local := kernel.Shared[[sharedBins]uint32](t)
	few := counts.n <= sharedBins
	visitAll(t, x, func(_ int, v T) {
		switch b := bin(v); {
		case uint(b) >= uint(counts.n):
		case few:
			kernel.AtomicAdd(&local[b&(sharedBins-1)], 1)
		default:
			counts.add(b, 1)
		}
	})
	t.Barrier()
	for b := t.LocalX(); few && b < counts.n; b += groupSize {
		if local[b] != 0 {
			counts.add(b, local[b])
		}
	}
}

//lockstep:kernel name=launchCountValues group=groupSize types=uint8
func countValues[T Integer](t kernel.Thread, counts bins, x []T, size int) {
	tally(t, counts, share(t, x, size), func(v T) int { return int(v) })
}

//lockstep:kernel name=launchCountRanges group=groupSize types=float32
func countRanges[F Float](t kernel.Thread, counts bins, x []F, size int, lo, hi, unit, scale F) {
	tally(t, counts, share(t, x, size), func(v F) int {
		if lo <= v && v <= hi {
			return min(int((v*unit-lo*unit)*scale), counts.n-1)
		}
		return -1
	})
}
