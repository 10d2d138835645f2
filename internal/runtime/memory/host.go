package memory

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/hostmem"
)

// Host makes v own size zeros for the user to transfer. They lie on Go's heap and
// are never recycled, since nobody can tell when the user's last slice of them is
// gone. Closing v only unpins them.
func (h *Heap) Host(v *View, size int) error {
	return h.own(v, h.pinned, size, func() (*allocation, error) {
		mem, err := h.pin(size)
		if errors.Is(err, backend.ErrOutOfMemory) {
			h.pinned.collect()
			if err = h.Reclaim(context.Background()); err == nil {
				mem, err = h.pin(size)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("allocating %d bytes of host memory for %s: %w", size, h.id, err)
		}
		h.pinned.reserved.Add(int64(size))
		b := hostBlock(mem, mem.pages)
		b.capacity = size
		return h.pinned.adopt(b, size), nil
	})
}

// goMemory is pages of Go's heap, which a driver may have pinned.
type goMemory struct {
	pages    []byte
	reserved int
	pin      backend.HostBuffer // nil if the device cannot pin them
}

// pinnedPages keeps the garbage collector from the pages that a driver knows,
// even if their device is dropped without being closed.
var pinnedPages sync.Map

func (h *Heap) pin(size int) (*goMemory, error) {
	if err := hostmem.Reserve(size); err != nil {
		return nil, fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	pages, err := hostmem.Pages(size)
	m := &goMemory{pages: pages, reserved: size}
	if err != nil {
		err = fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	} else if pinner, ok := h.driver.(backend.Pinner); ok {
		if m.pin, err = pinner.Pin(pages); errors.Is(err, backend.ErrUnsupported) {
			err = nil
		}
	}
	if err != nil {
		hostmem.Release(size)
		return nil, err
	}
	if m.pin != nil {
		pinnedPages.Store(m, nil)
	}
	return m, nil
}

func (m *goMemory) Close() error {
	hostmem.Release(m.reserved)
	if m.pin == nil {
		return nil
	}
	defer pinnedPages.Delete(m)
	return m.pin.Close()
}
