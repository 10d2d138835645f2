package lockstep

import (
	"context"
)

// MemoryUsage says what a device's memory is being used for. Sizes are in bytes.
type MemoryUsage struct {
	Buffers int            // how many are open, not counting views, empty ones and foreign memory
	InUse   int            // the sum of their sizes
	ByLabel map[string]int // InUse, split by [Buffer.SetLabel]; the rest is under ""

	Reserved int // taken from the driver: InUse, rounding, and what the pool keeps
	Pinned   int // host memory taken from the driver, for host buffers and transfers

	// Allocations counts the blocks that the driver has ever been asked for. It
	// stands still in a loop that the pool serves.
	Allocations int
}

// Memory reports the device's use of memory.
func (d *Device) Memory() MemoryUsage {
	if d.valid() != nil {
		return MemoryUsage{}
	}
	return MemoryUsage(d.queues.Heap.Usage())
}

// Trim gives the memory of closed buffers back to the driver, for other
// libraries to use. It waits for any queued work that still needs it.
func (d *Device) Trim(ctx context.Context) error {
	if err := d.validWith(ctx); err != nil {
		return err
	}
	return d.queues.Heap.Trim(ctx)
}
