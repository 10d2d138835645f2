package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A buffer is a CUdeviceptr.
type buffer struct {
	d       *device
	address uintptr
	adopted bool
}

func (d *device) Alloc(size int) (backend.Buffer, error) {
	b := &buffer{d: d}
	if err := d.call(&d.cu.memAlloc, uintptr(unsafe.Pointer(&b.address)), uintptr(size)); err != nil {
		return nil, err
	}
	return b, nil
}

// AdoptBuffer checks the range, because one stray access would end the context.
func (d *device) AdoptBuffer(handle uintptr, size int) (backend.Buffer, error) {
	var start, length, id uintptr
	get := func(value *uintptr, name uintptr) error {
		return d.call(&d.cu.pointerGetAttribute, uintptr(unsafe.Pointer(value)), name, handle)
	}
	if err := cmp.Or(get(&start, pointerRangeStart), get(&length, pointerRangeSize), get(&id, pointerDeviceOrdinal)); err != nil {
		return nil, fmt.Errorf("%#x is not memory that CUDA knows: %w", handle, err)
	}
	if id != d.id {
		return nil, errors.New("the buffer belongs to another device")
	}
	if have := int(start + length - handle); have < size {
		return nil, fmt.Errorf("the buffer has %d bytes, not %d", have, size)
	}
	return &buffer{d: d, address: handle, adopted: true}, nil
}

func (b *buffer) Handle() uintptr { return b.address }

func (b *buffer) Close() error {
	if b.adopted {
		return nil
	}
	return b.d.release(&b.d.cu.memFree, b.address)
}

// A hostBuffer is page-locked memory.
type hostBuffer struct {
	d     *device
	bytes []byte
	free  *function
}

func (d *device) AllocHost(size int) (backend.HostBuffer, error) {
	var start *byte
	if err := d.call(&d.cu.memHostAlloc, uintptr(unsafe.Pointer(&start)), uintptr(size), hostPortable); err != nil {
		return nil, err
	}
	return &hostBuffer{d, unsafe.Slice(start, size), &d.cu.memFreeHost}, nil
}

func (d *device) Pin(mem []byte) (backend.HostBuffer, error) {
	if err := d.call(&d.cu.memHostRegister, uintptr(unsafe.Pointer(&mem[0])), uintptr(len(mem)), hostPortable); err != nil {
		return nil, err
	}
	return &hostBuffer{d, mem, &d.cu.memHostUnregister}, nil
}

func (b *hostBuffer) Bytes() []byte { return b.bytes }

func (b *hostBuffer) Close() error {
	return b.d.release(b.free, uintptr(unsafe.Pointer(&b.bytes[0])))
}
