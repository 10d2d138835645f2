package glcontext

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/gl"
)

// An API is a kind of OpenGL, by EGL's number for it.
type API uint32

// The kinds.
const (
	Desktop API = 0x30a2 // the core profile of version 3.2 or later
	ES      API = 0x30a0 // version 3.0 or later
)

type eglAPI struct {
	GetProcAddress func(name string) uintptr
	GetError       func() int32
	Initialize     func(display uintptr, major, minor *int32) bool
	BindAPI        func(api API) bool
	ChooseConfig   func(display uintptr, attributes []int32, configs *uintptr, size int32, count *int32) bool
	CreateContext  func(display, config, share uintptr, attributes []int32) uintptr
	MakeCurrent    func(display, draw, read, context uintptr) bool
	DestroyContext func(display, context uintptr) bool
}

// From egl.h and eglext.h.
const (
	eglNone, eglSurfaceType, eglPbufferBit        = 0x3038, 0x3033, 1
	eglRenderableType, eglOpenGLBit, eglES3Bit    = 0x3040, 0x08, 0x40
	eglMajorVersion, eglMinorVersion              = 0x3098, 0x30fb
	eglPlatformDevice, eglPlatformSurfacelessMesa = 0x313f, 0x31dd
)

// A display is an initialised EGLDisplay. It lasts as long as the process.
type display struct {
	eglAPI
	handle uintptr
}

// openDisplay returns the first of EGL's devices that works. GPUs are listed ahead of Mesa's software.
var openDisplay = sync.OnceValues(func() (*display, error) {
	defer ffi.KeepSignals()()
	lib, err := ffi.Open(gl.EGLLibraries()...)
	if err != nil {
		return nil, fmt.Errorf("EGL is not installed: %w", err)
	}
	d := new(display)
	if err := gl.Bind(&d.eglAPI, "egl", lib); err != nil {
		return nil, fmt.Errorf("EGL cannot be used: %w", err)
	}
	var ext struct {
		QueryDevicesEXT       func(size int32, devices []uintptr, count *int32) bool
		GetPlatformDisplayEXT func(platform uint32, native uintptr, attributes *int32) uintptr
	}
	if err := gl.Bind(&ext, "egl", d.GetProcAddress); err != nil {
		return nil, fmt.Errorf("EGL needs a display: %w", err)
	}
	works := func(platform uint32, native uintptr) bool {
		d.handle = ext.GetPlatformDisplayEXT(platform, native, nil)
		return d.handle != 0 && d.Initialize(d.handle, nil, nil)
	}
	devices, count := make([]uintptr, 32), int32(0)
	ext.QueryDevicesEXT(int32(len(devices)), devices, &count)
	for _, device := range devices[:count] {
		if works(eglPlatformDevice, device) {
			return d, nil
		}
	}
	if works(eglPlatformSurfacelessMesa, 0) {
		return d, nil
	}
	return nil, errors.New("EGL has no device that works")
})

// A Headless is a context with no window and no default framebuffer.
type Headless struct {
	Functions
	display *display
	api     API
	handle  uintptr
}

// NewHeadless makes a context through EGL, and makes it current. It needs no display.
func NewHeadless(api API) (*Headless, error) {
	d, err := openDisplay()
	if err != nil {
		return nil, err
	}
	defer ffi.KeepSignals()()
	runtime.LockOSThread()
	c := &Headless{display: d, api: api}
	renderable, minor := int32(eglOpenGLBit), int32(2)
	if api == ES {
		renderable, minor = eglES3Bit, 0
	}
	var config uintptr
	var count int32
	if d.BindAPI(api) && d.ChooseConfig(d.handle, []int32{eglSurfaceType, eglPbufferBit, eglRenderableType, renderable, eglNone}, &config, 1, &count) && count > 0 {
		c.handle = d.CreateContext(d.handle, config, 0, []int32{eglMajorVersion, 3, eglMinorVersion, minor, eglNone})
	}
	if c.handle == 0 || !c.MakeCurrent() {
		err = fmt.Errorf("EGL makes no context: error %#x", d.GetError())
	} else {
		err = c.load()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// MakeCurrent makes c the thread's context, and reports whether it could.
func (c *Headless) MakeCurrent() bool {
	return c.display.BindAPI(c.api) && c.display.MakeCurrent(c.display.handle, 0, 0, c.handle)
}

// Leave leaves the thread with no context.
func (c *Headless) Leave() { c.display.MakeCurrent(c.display.handle, 0, 0, 0) }

// Close destroys the context and its objects, unless it has already.
func (c *Headless) Close() {
	if c.display == nil {
		return
	}
	c.Leave()
	if c.handle != 0 {
		c.display.DestroyContext(c.display.handle, c.handle)
	}
	c.display = nil
	runtime.UnlockOSThread()
}
