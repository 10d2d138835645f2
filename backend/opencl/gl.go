package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// glAPI holds the loader's functions for cl_khr_gl_sharing, which Apple's
// cl_APPLE_gl_sharing has too.
type glAPI struct {
	getExtensionFunction, createFromBuffer, enqueueAcquire, enqueueRelease function

	getContextInfoApple function // optional
	missing             error
}

func bindGL(lib ffi.Library) glAPI {
	b := ffi.Binder{Library: lib}
	need := func(name string) function { return function{Func: b.Required(name)} }
	gl := glAPI{
		getExtensionFunction: need("clGetExtensionFunctionAddressForPlatform"),
		createFromBuffer:     need("clCreateFromGLBuffer"),
		enqueueAcquire:       need("clEnqueueAcquireGLObjects"),
		enqueueRelease:       need("clEnqueueReleaseGLObjects"),
		getContextInfoApple:  function{Func: b.Optional("clGetGLContextInfoAPPLE")},
	}
	gl.missing = b.Err()
	return gl
}

// From cl.h, cl_gl.h and Apple's cl_gl_ext.h.
const (
	contextProperties = 0x1082

	currentDeviceForGL = 0x2006
	contextGL          = 0x2008
	contextEGLDisplay  = 0x2009
	contextGLXDisplay  = 0x200a
	contextWGLDC       = 0x200b

	contextShareGroupApple = 0x10000000
	deviceForScreenApple   = 0x10000002
)

// glProperties returns the properties of an OpenCL context that shares with c. The
// first pair is what identifies c.
func (hw *hardware) glProperties(c backend.GLContext) []uintptr {
	if c.API == backend.CGL {
		return []uintptr{contextShareGroupApple, c.Display, 0}
	}
	display := map[backend.GLAPI]uintptr{backend.EGL: contextEGLDisplay, backend.GLX: contextGLXDisplay, backend.WGL: contextWGLDC}[c.API]
	return []uintptr{contextGL, c.Context, display, c.Display, contextPlatform, hw.platform, 0}
}

// checkGLExtension checks that hw has the extension for contexts like c.
func (hw *hardware) checkGLExtension(c backend.GLContext) error {
	extension := "cl_khr_gl_sharing"
	if c.API == backend.CGL {
		extension = "cl_APPLE_gl_sharing"
	}
	if !slices.Contains(strings.Fields(hw.cl.getDeviceInfo.query(hw.id).text(deviceExtensions)), extension) {
		return fmt.Errorf("%w: the driver lacks %s", backend.ErrUnsupported, extension)
	}
	if err := hw.cl.gl.missing; err != nil {
		return fmt.Errorf("%w: the OpenCL loader cannot share with OpenGL: %w", backend.ErrUnsupported, err)
	}
	return nil
}

// checkDrivesGL checks that hw renders for c, and can share with it.
func (hw *hardware) checkDrivesGL(c backend.GLContext) error {
	if err := hw.checkGLExtension(c); err != nil {
		return err
	}
	find := hw.glDevice
	if c.API == backend.CGL {
		find = hw.glDeviceApple
	}
	id, err := find(c)
	if err == nil && id != hw.id {
		err = fmt.Errorf("%w: another device drives the OpenGL context", backend.ErrUnsupported)
	}
	return err
}

func (hw *hardware) DrivesGL(c backend.GLContext) bool { return hw.checkDrivesGL(c) == nil }

// glDevice returns the device of hw's platform that renders for c, or zero.
func (hw *hardware) glDevice(c backend.GLContext) (id uintptr, err error) {
	b := ffi.Binder{Library: func(name string) uintptr {
		return hw.cl.gl.getExtensionFunction.Call(hw.platform, uintptr(unsafe.Pointer(ffi.CString(name))))
	}}
	get := function{Func: b.Required("clGetGLContextInfoKHR")}
	if err := b.Err(); err != nil {
		return 0, fmt.Errorf("%w: the driver cannot share with OpenGL: %w", backend.ErrUnsupported, err)
	}
	var size uintptr
	err = get.call(uintptr(unsafe.Pointer(&hw.glProperties(c)[0])), currentDeviceForGL,
		unsafe.Sizeof(id), uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&size)))
	if size == 0 {
		id = 0
	}
	return id, err
}

// glDeviceApple is glDevice for Apple's driver, which answers only through a context.
func (hw *hardware) glDeviceApple(c backend.GLContext) (id uintptr, err error) {
	get := &hw.cl.gl.getContextInfoApple
	if !get.Exists() {
		return 0, fmt.Errorf("%w: the driver lacks %s", backend.ErrUnsupported, get.Name)
	}
	context, err := hw.cl.createContext.create(uintptr(unsafe.Pointer(&hw.glProperties(c)[0])), 0, 0, 0, 0)
	if err != nil {
		return 0, err
	}
	q := get.query(context, c.Context)
	id = uintptr(q.number(deviceForScreenApple))
	return id, cmp.Or(q.err, hw.cl.releaseContext.call(context))
}

// newGLContext is newContext for a context that shares with c. If there can be none it
// notes why, and makes an ordinary one.
func (d *device) newGLContext(c backend.GLContext) error {
	if d.glRefusal = d.checkDrivesGL(c); d.glRefusal == nil {
		d.context, d.glRefusal = d.cl.createContext.create(uintptr(unsafe.Pointer(&d.glProperties(c)[0])),
			1, uintptr(unsafe.Pointer(&d.id)), notifyCallback(), uintptr(d.subscription))
	}
	if d.glRefusal != nil {
		return d.newContext()
	}
	return nil
}

// sharesWith reports whether the device's context, which may be the caller's, was made for c.
func (d *device) sharesWith(c backend.GLContext) bool {
	want := d.glProperties(c)
	for pair := range slices.Chunk(d.cl.getContextInfo.query(d.context).numbers(contextProperties), 2) {
		if slices.Equal(pair, []int{int(want[0]), int(want[1])}) {
			return true
		}
	}
	return false
}

// A glBuffer is a cl_mem that was made from a buffer object.
type glBuffer struct {
	d        *device
	mem      uintptr
	acquired bool
}

func (d *device) ShareGL(c backend.GLContext, name uint32, _ int) (backend.GLBuffer, error) {
	if err := cmp.Or(d.glRefusal, d.checkGLExtension(c)); err != nil {
		return nil, err
	}
	if !d.sharesWith(c) {
		return nil, fmt.Errorf("%w: the device was not opened on this OpenGL context, as opengl.Open does", backend.ErrUnsupported)
	}
	mem, err := d.cl.gl.createFromBuffer.create(d.context, memReadWrite, uintptr(name))
	if err != nil {
		return nil, d.judge(err)
	}
	return &glBuffer{d: d, mem: mem}, nil
}

// Ordered is false because glFinish and a wait for the queue are the only order that
// every driver with the extension keeps.
func (*glBuffer) Ordered() bool { return false }

func (b *glBuffer) Acquire(s backend.Stream) (backend.Buffer, error) {
	if err := b.enqueue(&b.d.cl.gl.enqueueAcquire, s.Handle()); err != nil {
		return nil, err
	}
	b.acquired = true
	return &lentBuffer{buffer{d: b.d, mem: b.mem}}, nil
}

func (b *glBuffer) Release(s backend.Stream) error {
	b.acquired = false
	return b.enqueue(&b.d.cl.gl.enqueueRelease, s.Handle())
}

func (b *glBuffer) enqueue(f *function, queue uintptr) error {
	return b.d.call(f, queue, 1, uintptr(unsafe.Pointer(&b.mem)), 0, 0, 0)
}

func (b *glBuffer) Close() error {
	d := b.d
	var err error
	if b.acquired && !d.lost.Load() {
		err = errors.Join(b.enqueue(&d.cl.gl.enqueueRelease, d.chores), d.release(&d.cl.finish, d.chores))
	}
	return errors.Join(err, d.release(&d.cl.releaseMemObject, b.mem))
}

// A lentBuffer is the memory of a glBuffer, which keeps the only reference to it.
type lentBuffer struct{ buffer }

func (*lentBuffer) Close() error { return nil }
