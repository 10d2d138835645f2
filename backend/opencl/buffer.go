package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A buffer is a reference to a cl_mem.
type buffer struct {
	d      *device
	mem    uintptr
	within backend.Extent // of a sub-buffer in its parent; otherwise zero
}

func (d *device) Alloc(size int) (backend.Buffer, error) {
	flags := uintptr(memReadWrite)
	if d.info.Kind == backend.CPU {
		// The memory is the host's anyway. This takes it at once, while running
		// out is still an error; later PoCL would abort.
		flags |= memAllocHostPtr
	}
	mem, err := d.createBuffer(flags, size)
	if err != nil {
		return nil, err
	}
	return &buffer{d: d, mem: mem}, nil
}

func (d *device) createBuffer(flags uintptr, size int) (uintptr, error) {
	mem, err := d.cl.createBuffer.create(d.context, flags, uintptr(size), 0)
	if errors.Is(err, errOutOfResources) && !d.lost.Load() {
		err = fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	return mem, d.judge(err)
}

func (d *device) AdoptBuffer(handle uintptr, size int) (backend.Buffer, error) {
	q := d.cl.getMemObjectInfo.query(handle)
	kind, context, have := q.number(memType), q.number(memContext), q.number(memSize)
	within := backend.Extent{Space: uintptr(q.number(memParent)), Offset: uintptr(q.number(memOffset))}
	switch {
	case q.err != nil:
		return nil, q.err
	case kind != memObjectBuffer:
		return nil, errors.New("the memory object is not a buffer")
	case uintptr(context) != d.context:
		return nil, errors.New("the buffer belongs to another context")
	case have < size:
		return nil, fmt.Errorf("the buffer has %d bytes, not %d", have, size)
	}
	if err := d.call(&d.cl.retainMemObject, handle); err != nil {
		return nil, err
	}
	return &buffer{d, handle, within}, nil
}

func (b *buffer) Handle() uintptr { return b.mem }

func (b *buffer) Locate() backend.Extent {
	return backend.Extent{Space: cmp.Or(b.within.Space, b.mem), Offset: b.within.Offset}
}

func (b *buffer) Close() error { return b.d.release(&b.d.cl.releaseMemObject, b.mem) }

// subBuffer returns a new cl_mem for a part of b.
func (d *device) subBuffer(b backend.Buffer, offset, size int) (uintptr, error) {
	if offset%d.alignment != 0 {
		return 0, fmt.Errorf("%w: on this device a slice for a native kernel must start at a multiple of %d bytes, not at %d",
			backend.ErrUnsupported, d.alignment, offset)
	}
	region := [2]int{offset, size}
	mem, err := d.cl.createSubBuffer.create(b.Handle(), 0, bufferCreateTypeRegion, uintptr(unsafe.Pointer(&region)))
	return mem, d.judge(err)
}

// A hostBuffer is a buffer that stays mapped, which is how OpenCL pins memory.
type hostBuffer struct {
	buffer
	bytes []byte
}

func (d *device) AllocHost(size int) (backend.HostBuffer, error) {
	mem, err := d.createBuffer(memReadWrite|memAllocHostPtr, size)
	if err != nil {
		return nil, err
	}
	b := &hostBuffer{buffer: buffer{d: d, mem: mem}}
	addr, err := d.cl.enqueueMapBuffer.create(d.chores, mem, blocking, mapReadWrite, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return nil, errors.Join(d.judge(err), b.buffer.Close())
	}
	b.bytes = unsafe.Slice(ffi.Pointer(addr), size)
	return b, nil
}

func (b *hostBuffer) Bytes() []byte { return b.bytes }

func (b *hostBuffer) Close() error {
	d := b.d
	err := d.call(&d.cl.enqueueUnmapMemObject, d.chores, b.mem, uintptr(unsafe.Pointer(&b.bytes[0])), 0, 0, 0)
	if d.lost.Load() {
		err = nil
	}
	return errors.Join(err, d.release(&d.cl.finish, d.chores), b.buffer.Close())
}

// pinned is host memory under a buffer that no command uses. A GPU's driver pins it
// for as long as that buffer lives.
type pinned struct{ hostBuffer }

func (d *device) Pin(mem []byte) (backend.HostBuffer, error) {
	if d.info.Kind == backend.CPU || len(mem) > d.info.MaxBufferBytes {
		return nil, backend.ErrUnsupported
	}
	handle, err := d.cl.createBuffer.create(d.context, memReadWrite|memUseHostPtr, uintptr(len(mem)), uintptr(unsafe.Pointer(&mem[0])))
	if err != nil {
		return nil, d.judge(err)
	}
	return &pinned{hostBuffer{buffer{d: d, mem: handle}, mem}}, nil
}

func (p *pinned) Close() error { return p.buffer.Close() }
