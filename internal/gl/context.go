// Package gl works on buffer objects and textures in the caller's OpenGL context,
// without cgo, and leaves that context's state as it was.
//
// That includes its errors. Reading one would clear it, so the package never calls
// glGetError. It checks beforehand that a call cannot raise any.
//
// Everything must be called on a thread where the context is current, and locked to it.
//
// Of this module, the package imports only backend, ffi and the runtime's errs.
package gl

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// Package opengl exports and documents these.
var (
	ErrNotCurrent = errors.New("the OpenGL context is not current")
	ErrChanged    = errors.New("the OpenGL object has changed")
)

var errNoContext = fmt.Errorf("%w: this thread has none; make it current, in a goroutine that has called runtime.LockOSThread", ErrNotCurrent)

// A windowSystem is an API that makes contexts current, with the names of its functions.
type windowSystem struct {
	api                           backend.GLAPI
	libraries                     []string
	context, display, procAddress string
}

func windowSystems() []windowSystem {
	egl := windowSystem{backend.EGL, EGLLibraries(), "eglGetCurrentContext", "eglGetCurrentDisplay", "eglGetProcAddress"}
	switch runtime.GOOS {
	case "darwin":
		return []windowSystem{{backend.CGL, []string{"/System/Library/Frameworks/OpenGL.framework/OpenGL"}, "CGLGetCurrentContext", "CGLGetShareGroup", ""}}
	case "windows":
		return []windowSystem{{backend.WGL, []string{"opengl32.dll"}, "wglGetCurrentContext", "wglGetCurrentDC", "wglGetProcAddress"}, egl}
	default:
		return []windowSystem{egl, {backend.GLX, []string{"libGL.so.1", "libGLX.so.0"}, "glXGetCurrentContext", "glXGetCurrentDisplay", "glXGetProcAddressARB"}}
	}
}

// EGLLibraries returns the names that EGL's library may have.
func EGLLibraries() []string {
	if runtime.GOOS == "windows" {
		return []string{"libEGL.dll"}
	}
	return []string{"libEGL.so.1"}
}

// A Context is an OpenGL or OpenGL ES context.
type Context struct {
	Handles backend.GLContext
	// Library finds the context's functions. It may also find some that the context lacks.
	Library ffi.Library

	api
	current    ffi.Func
	es         bool
	version    int // such as 46 for 4.6
	extensions map[string]bool
}

// find returns the thread's context with only its handles and its library, or nil.
func find() *Context {
	for _, system := range windowSystems() {
		lib, err := ffi.Open(system.libraries...)
		if err != nil {
			continue
		}
		b := ffi.Binder{Library: lib}
		current, display := b.Required(system.context), b.Required(system.display)
		if b.Err() != nil {
			continue
		}
		if handle := current.Call(); handle != 0 {
			handles := backend.GLContext{API: system.api, Context: handle, Display: display.Call(handle)} // only CGL's takes the argument
			return &Context{Handles: handles, Library: functions(lib, b.Optional(system.procAddress)), current: current}
		}
	}
	return nil
}

// functions looks for a function with procAddress, and then in lib. WGL has those of
// OpenGL 1.1 only in its library, and says so with a number from -1 to 3.
func functions(lib ffi.Library, procAddress ffi.Func) ffi.Library {
	return func(name string) uintptr {
		if procAddress.Exists() {
			if address := procAddress.Call(uintptr(unsafe.Pointer(ffi.CString(name)))); address+1 > 4 {
				return address
			}
		}
		return lib(name)
	}
}

var versionNumber = regexp.MustCompile(`(\d)\.(\d)`)

// Current returns the thread's context.
func Current() (*Context, error) {
	c := find()
	if c == nil {
		return nil, errNoContext
	}
	missing := Bind(&c.api, "gl", c.Library)
	if c.GetString == nil {
		return nil, errs.Unsupported("the OpenGL library cannot be used: %v", missing)
	}
	version := c.GetString(versionString)
	if digits := versionNumber.FindStringSubmatch(version); digits != nil {
		c.version, _ = strconv.Atoi(digits[1] + digits[2]) // they are digits
	}
	if c.es = strings.HasPrefix(version, "OpenGL ES"); !c.atLeast(32, 30) {
		return nil, errs.Unsupported("the context has version %q, and sharing needs OpenGL 3.2 or OpenGL ES 3.0", version)
	}
	if missing != nil {
		return nil, errs.Unsupported("the OpenGL library cannot be used: %v", missing)
	}
	c.extensions = map[string]bool{}
	for i := range c.integer(numExtensions) {
		c.extensions[c.GetStringi(extensionString, uint32(i))] = true
	}
	return c, nil
}

// CheckCurrent checks that c is the thread's context.
func (c *Context) CheckCurrent() error {
	switch {
	case c.current.Call() == c.Handles.Context:
		return nil
	case find() == nil:
		return errNoContext
	default:
		return fmt.Errorf("%w: this thread has another than the object's", ErrNotCurrent)
	}
}

// never is a version that no context has.
const never = 100

// atLeast compares the context's version with one of OpenGL, or one of OpenGL ES.
func (c *Context) atLeast(desktop, es int) bool {
	if c.es {
		return c.version >= es
	}
	return c.version >= desktop
}

func (c *Context) integer(name uint32) (value int32) {
	c.GetIntegerv(name, &value)
	return value
}

// ShowShaderWrites makes what shaders have stored visible to the commands that follow.
func (c *Context) ShowShaderWrites() {
	if c.MemoryBarrier != nil && (c.atLeast(42, 31) || c.extensions["GL_ARB_shader_image_load_store"]) {
		c.MemoryBarrier(allBarrierBits)
	}
}
