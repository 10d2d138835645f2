package kernels

import "github.com/lockstep-go/lockstep/kernel"

const (
	// Bins is the number of bins of [Histogram], and of threads in its groups.
	Bins = 256
	// BytesPerThread is how many bytes a thread of [Histogram] counts.
	BytesPerThread = 64
)

// histogram adds to bins how often each byte occurs in data. A group counts one
// stretch in shared memory, and then adds its counts to the rest.
//
//lockstep:kernel group=Bins
func histogram(t kernel.Thread, bins []uint32, data []uint8) {
	counts := kernel.Shared[[Bins]uint32](t)
	first := t.GroupX()*Bins*BytesPerThread + t.LocalX()
	for j := range BytesPerThread {
		if i := first + j*Bins; i < len(data) {
			kernel.AtomicAdd(&counts[data[i]], 1)
		}
	}
	t.Barrier()
	kernel.AtomicAdd(&bins[t.LocalX()], counts[t.LocalX()])
}
