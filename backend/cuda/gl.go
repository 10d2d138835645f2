package cuda

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// glAPI holds the driver's functions for OpenGL. They work in the OpenGL context that
// is current on the calling thread.
type glAPI struct {
	getDevices, register, unregister, mapResources, unmapResources, getMappedPointer function

	missing error
}

func bindGL(lib ffi.Library, names *errorNames) glAPI {
	b := ffi.Binder{Library: lib}
	need := func(name string) function { return function{b.Required(name), names} }
	gl := glAPI{
		getDevices:       need("cuGLGetDevices_v2"),
		register:         need("cuGraphicsGLRegisterBuffer"),
		unregister:       need("cuGraphicsUnregisterResource"),
		mapResources:     need("cuGraphicsMapResources"),
		unmapResources:   need("cuGraphicsUnmapResources"),
		getMappedPointer: need("cuGraphicsResourceGetMappedPointer_v2"),
	}
	gl.missing = b.Err()
	return gl
}

// From cudaGL.h and cuda.h.
const (
	glDeviceListAll   = 1
	registerFlagsNone = 0
	legacyStream      = 0
)

// rendersGL reports whether hw is one of the GPUs behind the current OpenGL context.
func (hw *hardware) rendersGL() (bool, error) {
	gl := &hw.cu.gl
	if gl.missing != nil {
		return false, gl.missing
	}
	var count uint32
	var ids [16]int32
	err := gl.getDevices.call(uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&ids)), uintptr(len(ids)), glDeviceListAll)
	return err == nil && slices.Contains(ids[:min(int(count), len(ids))], int32(hw.id)), err
}

func (hw *hardware) DrivesGL(backend.GLContext) bool {
	renders, _ := hw.rendersGL() // it fails for a context of another vendor's
	return renders
}

// A glBuffer is a CUgraphicsResource.
type glBuffer struct {
	d        *device
	resource uintptr
	size     int
	mapped   bool
}

func (d *device) ShareGL(_ backend.GLContext, name uint32, size int) (backend.GLBuffer, error) {
	if err := d.cu.gl.missing; err != nil {
		return nil, fmt.Errorf("%w: the driver has no graphics interop: %w", backend.ErrUnsupported, err)
	}
	// CUDA would accept the buffer of another GPU, and copy it at every turn. Where it
	// cannot tell whose the context is, registering decides.
	if renders, err := d.rendersGL(); err == nil && !renders {
		return nil, fmt.Errorf("%w: another GPU drives the OpenGL context", backend.ErrUnsupported)
	}
	b := &glBuffer{d: d, size: size}
	if err := d.call(&d.cu.gl.register, uintptr(unsafe.Pointer(&b.resource)), uintptr(name), registerFlagsNone); err != nil {
		return nil, err
	}
	return b, nil
}

func (*glBuffer) Ordered() bool { return true }

// Acquire asks for the address each time, since it may differ from one mapping to the next.
func (b *glBuffer) Acquire(s backend.Stream) (backend.Buffer, error) {
	d := b.d
	if err := d.call(&d.cu.gl.mapResources, 1, uintptr(unsafe.Pointer(&b.resource)), s.Handle()); err != nil {
		return nil, err
	}
	b.mapped = true
	mem, size := &buffer{d: d, adopted: true}, 0
	err := d.call(&d.cu.gl.getMappedPointer, uintptr(unsafe.Pointer(&mem.address)), uintptr(unsafe.Pointer(&size)), b.resource)
	if err == nil && size < b.size {
		err = fmt.Errorf("CUDA has mapped %d bytes of the buffer object, not %d", size, b.size)
	}
	if err != nil {
		return nil, errors.Join(err, b.Release(s))
	}
	return mem, nil
}

func (b *glBuffer) Release(s backend.Stream) error { return b.unmap(s.Handle()) }

func (b *glBuffer) unmap(stream uintptr) error {
	b.mapped = false
	return b.d.call(&b.d.cu.gl.unmapResources, 1, uintptr(unsafe.Pointer(&b.resource)), stream)
}

func (b *glBuffer) Close() error {
	var err error
	if b.mapped {
		err = unlessLost(b.unmap(legacyStream))
	}
	return errors.Join(err, b.d.release(&b.d.cu.gl.unregister, b.resource))
}
