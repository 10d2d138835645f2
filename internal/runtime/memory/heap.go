// Package memory hands out a device's memory and the host memory that it
// transfers, and recycles both. Any of it may be closed while work that uses it
// is still queued.
//
// Of this module, it imports backend, hostmem, errs, lifetime, timeline, poison and ordering.
package memory

import (
	"cmp"
	"context"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Heap is all the memory of one open device.
type Heap struct {
	id        string
	driver    backend.Device
	addresses bool // see [backend.Traits]
	timelines *timeline.Device

	device, pinned *pool
	holders        lifetime.Set[*holder]
}

// NewHeap returns the heap of a device. A limit that is not zero bounds its device memory.
func NewHeap(driver backend.Device, info backend.DeviceInfo, timelines *timeline.Device, limit int) *Heap {
	h := &Heap{id: info.ID, driver: driver, addresses: backend.TraitsOf(driver, info).Addresses, timelines: timelines}
	limit = min(cmp.Or(limit, backend.MaxLen), info.MemoryBytes)
	h.device = newPool(h, limit, min(limit, info.MaxBufferBytes), func(size int) (block, error) {
		b, err := driver.Alloc(size)
		if err != nil {
			return block{}, err
		}
		return h.deviceBlock(b), nil
	})
	h.pinned = newPool(h, backend.MaxLen, backend.MaxLen, func(size int) (block, error) {
		b, err := driver.AllocHost(size)
		if err != nil {
			return block{}, err
		}
		return hostBlock(b, b.Bytes()), nil
	})
	return h
}

// Alloc makes v own size bytes of device memory, with any contents, that work on
// t, or on any stream if t is nil, may use at once.
func (h *Heap) Alloc(ctx context.Context, v *View, size int, t *timeline.Timeline) error {
	return h.own(v, h.device, size, func() (*allocation, error) { return h.device.take(ctx, size, t) })
}

// Stage makes v own size bytes of pinned host memory, with any contents.
func (h *Heap) Stage(ctx context.Context, v *View, size int) error {
	return h.own(v, h.pinned, size, func() (*allocation, error) { return h.pinned.take(ctx, size, nil) })
}

// Adopt makes v own size bytes of the user's memory, for which open returns a buffer.
func (h *Heap) Adopt(v *View, size int, open func() (backend.Buffer, error)) error {
	return h.own(v, h.device, size, func() (*allocation, error) {
		b, err := open()
		if err != nil {
			return nil, err
		}
		return h.device.adopt(h.deviceBlock(b), size), nil
	})
}

// own makes v the first view of what get returns, unless size is zero.
func (h *Heap) own(v *View, p *pool, size int, get func() (*allocation, error)) (err error) {
	if err := h.timelines.Gate.Enter(); err != nil {
		return err
	}
	defer h.timelines.Gate.Leave()
	var a *allocation
	if size == 0 {
		a = &allocation{pool: p}
	} else if a, err = get(); err != nil {
		return err
	}
	v.owner, v.size, v.first = &owner{allocation: a}, size, true
	return nil
}

// Usage says what a heap's memory is being used for, as lockstep.MemoryUsage does.
type Usage struct {
	Buffers, InUse   int
	ByLabel          map[string]int
	Reserved, Pinned int
	Allocations      int
}

// Usage reports the use of memory.
func (h *Heap) Usage() Usage {
	u := Usage{ByLabel: map[string]int{}, Reserved: int(h.device.reserved.Load()), Pinned: int(h.pinned.reserved.Load())}
	h.device.mu.Lock()
	defer h.device.mu.Unlock()
	u.Allocations = h.device.created
	for a := range h.device.live {
		if !a.foreign {
			u.Buffers++
			u.InUse += a.size
			u.ByLabel[a.label] += a.size
		}
	}
	return u
}

// Trim gives idle memory back to the driver, once no queued work needs it.
func (h *Heap) Trim(ctx context.Context) error {
	if err := h.timelines.Gate.Enter(); err != nil {
		return err
	}
	defer h.timelines.Gate.Leave()
	return errs.Join(h.device.trim(), h.pinned.trim(), h.timelines.FreeAll(ctx))
}

// Reclaim frees all that can be when memory has run out.
func (h *Heap) Reclaim(ctx context.Context) error {
	h.device.collect()
	return h.Trim(ctx)
}

// Close frees everything. Nothing else is using the device.
func (h *Heap) Close() error { return errs.Join(h.device.close(), h.pinned.close()) }
