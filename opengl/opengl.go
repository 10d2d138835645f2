// Package opengl lets kernels work on OpenGL's buffer objects and textures, so that a
// program can show its results without a trip through the host.
//
// It works in the context that is current on the calling thread, whoever made it: EGL,
// GLX, WGL or CGL, with OpenGL 3.2 or OpenGL ES 3.0 and later. It needs no cgo, and
// leaves the context's bindings, pixel-store settings and pending errors as they were.
// Like any OpenGL code, it belongs in a goroutine that has called [runtime.LockOSThread].
//
// A device that drives the context shares memory with it: CUDA through its graphics
// interop, and OpenCL through cl_khr_gl_sharing. Any other device, the CPU included,
// copies, with the same results and the same errors. [Buffer.Shared] says which.
//
// Of this module, the package imports the root package, backend, registry, internal/gl
// and the runtime.
package opengl

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gl"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
	"github.com/lockstep-go/lockstep/registry"
)

// Errors wrap one of these, or one of package lockstep's, wherever it applies.
var (
	// ErrNotCurrent marks a call on a thread that has no OpenGL context, or another
	// than the object's. The call has done nothing.
	ErrNotCurrent = gl.ErrNotCurrent
	// ErrChanged marks a buffer object or a texture that was deleted, or given another
	// size or format. Close its [Buffer] or [Texture], and make a new one.
	ErrChanged = gl.ErrChanged
)

// Devices lists the devices that drive the current context, in the order of
// [lockstep.Devices]. One GPU may be there for both CUDA and OpenCL. There is none for
// a software renderer, or if no linked backend can share with the context.
func Devices() ([]lockstep.DeviceInfo, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c, err := gl.Current()
	if err != nil {
		return nil, err
	}
	return driving(c), nil
}

func driving(c *gl.Context) []lockstep.DeviceInfo {
	drives := map[string]bool{}
	for _, b := range registry.Backends() {
		if locator, ok := b.(backend.GLLocator); ok {
			infos, _ := b.Devices() // without any, none drives it
			for i, info := range infos {
				drives[cmp.Or(info.ID, b.Name()+":"+strconv.Itoa(i))] = locator.DrivesGL(i, c.Handles)
			}
		}
	}
	return slices.DeleteFunc(lockstep.Devices(), func(info lockstep.DeviceInfo) bool { return !drives[info.ID] })
}

// Open is [lockstep.Open] for a device that is to share with the current context. An
// OpenCL device shares only if it was opened this way, and must then be closed before
// that context is destroyed.
//
// Unless LOCKSTEP_DEVICE names a device, "auto" tries those of [Devices] first.
func Open(name string, opts ...lockstep.OpenOption) (*lockstep.Device, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c, err := gl.Current()
	if err != nil {
		return nil, err
	}
	opts = append(slices.Clip(opts), bridge.OnGL(c.Handles).(lockstep.OpenOption))
	if name == "auto" && cmp.Or(strings.TrimSpace(os.Getenv("LOCKSTEP_DEVICE")), name) == "auto" {
		for _, info := range driving(c) {
			if info.Unfit != "" {
				continue
			}
			if dev, err := lockstep.Open(info.ID, opts...); err == nil {
				return dev, nil
			}
		}
	}
	return lockstep.Open(name, opts...)
}
