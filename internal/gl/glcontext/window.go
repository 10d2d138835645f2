package glcontext

import (
	"fmt"
	"runtime"

	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/gl"
)

type glfwAPI struct {
	Init               func() bool
	Terminate          func()
	GetError           func(description **byte) int32
	WindowHint         func(hint, value int32)
	CreateWindow       func(width, height int32, title string, monitor, share uintptr) uintptr
	MakeContextCurrent func(window uintptr)
	SwapInterval       func(frames int32)
	SwapBuffers        func(window uintptr)
	PollEvents         func()
	WindowShouldClose  func(window uintptr) bool
	GetFramebufferSize func(window uintptr, width, height *int32)
}

// From glfw3.h.
const (
	glfwMajorVersion, glfwMinorVersion, glfwForwardCompatible = 0x22002, 0x22003, 0x22006
	glfwProfile, glfwCoreProfile                              = 0x22008, 0x32001
)

// A Window is a window with a context of the kind [Desktop]. There is one at a time.
type Window struct {
	Functions
	glfw   glfwAPI
	handle uintptr
}

// NewWindow opens a window through the system's GLFW 3.3 or later, and makes its context
// current. On macOS only the main thread can.
func NewWindow(title string, width, height int) (*Window, error) {
	names := []string{"libglfw.so.3"}
	switch runtime.GOOS {
	case "darwin":
		names = []string{"/opt/homebrew/lib/libglfw.3.dylib", "/usr/local/lib/libglfw.3.dylib"}
	case "windows":
		names = []string{"glfw3.dll"}
	}
	lib, err := ffi.Open(names...)
	if err != nil {
		return nil, fmt.Errorf("GLFW is not installed: %w", err)
	}
	w := new(Window)
	glfw := &w.glfw
	if err := gl.Bind(glfw, "glfw", lib); err != nil {
		return nil, fmt.Errorf("GLFW is too old: %w", err)
	}
	defer ffi.KeepSignals()()
	runtime.LockOSThread()
	if glfw.Init() {
		for hint, value := range map[int32]int32{glfwMajorVersion: 3, glfwMinorVersion: 2, glfwForwardCompatible: 1, glfwProfile: glfwCoreProfile} {
			glfw.WindowHint(hint, value)
		}
		w.handle = glfw.CreateWindow(int32(width), int32(height), title, 0, 0)
	}
	if w.handle == 0 {
		var reason *byte
		glfw.GetError(&reason)
		err = fmt.Errorf("GLFW opens no window: %s", ffi.GoString(reason))
	} else {
		glfw.MakeContextCurrent(w.handle)
		glfw.SwapInterval(1)
		err = w.load()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Size returns the window's size in pixels.
func (w *Window) Size() (width, height int32) {
	w.glfw.GetFramebufferSize(w.handle, &width, &height)
	return width, height
}

// Show shows what has been drawn, and reports whether the window is to stay open.
func (w *Window) Show() bool {
	w.glfw.SwapBuffers(w.handle)
	w.glfw.PollEvents()
	return !w.glfw.WindowShouldClose(w.handle)
}

// Close closes the window and destroys its context.
func (w *Window) Close() {
	w.glfw.Terminate()
	runtime.UnlockOSThread()
}
