package lockstep

import "context"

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
	u := MemoryUsage{ByLabel: map[string]int{}, Reserved: int(d.memory.reserved.Load()), Pinned: int(d.pinned.reserved.Load())}
	d.memory.mu.Lock()
	defer d.memory.mu.Unlock()
	u.Allocations = d.memory.created
	for a := range d.memory.live {
		if a.capacity > 0 {
			u.Buffers++
			u.InUse += a.size
			u.ByLabel[a.label] += a.size
		}
	}
	return u
}

// Trim gives the memory of closed buffers back to the driver, for other
// libraries to use. It waits for any queued work that still needs it.
func (d *Device) Trim(ctx context.Context) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	var errs []error
	for _, p := range []*pool{d.memory, d.pinned} {
		p.mu.Lock()
		errs = append(errs, p.shrink(0))
		p.mu.Unlock()
	}
	return together(append(errs, d.retired.drain(ctx))...)
}

// reclaim frees all that can be when memory has run out.
func (d *Device) reclaim() error {
	d.memory.collect()
	return d.Trim(context.Background())
}
