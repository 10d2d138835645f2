package opencl_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/opencl"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
	"github.com/lockstep-go/lockstep/opengl"
)

// checkGL runs the checks on dev, which shares unless a fallback is given. It then
// closes dev with a buffer acquired.
func checkGL(t *testing.T, gl *glcontext.Functions, dev *lockstep.Device, fallback string) {
	t.Helper()
	gltest.Check(t, gl, dev)
	b, err := opengl.NewBuffer[uint32](dev, gl.NewBuffer(make([]byte, 16)))
	if err != nil {
		t.Fatal(err)
	}
	if b.Shared() != (fallback == "") || !b.Shared() && !strings.Contains(b.Fallback().Error(), fallback) {
		t.Errorf("the fallback is %v, want %q", b.Fallback(), fallback)
	}
	_, err = b.Acquire(dev.Stream(), opengl.ReadWrite)
	if err := errors.Join(err, dev.Close()); err != nil {
		t.Error(err)
	}
}

func registerGLMock(t *testing.T) *opencl.GLMock {
	m := opencl.NewGLMock(t)
	gltest.Register(t, "mock", m.Backend)
	return m
}

func TestGLOnMock(t *testing.T) {
	gl, m := &gltest.Headless(t, glcontext.Desktop).Functions, registerGLMock(t)
	drives := func() bool {
		infos, err := opengl.Devices()
		return err == nil && slices.ContainsFunc(infos, func(info lockstep.DeviceInfo) bool { return info.ID == "mock:0" })
	}
	if !drives() {
		t.Error("the mock does not drive the context")
	}
	checkGL(t, gl, gltest.Open(t, "mock"), "")

	guest, err := lockstep.Open("mock", lockstep.ForeignContext(gltest.Open(t, "mock").Handle()))
	if err != nil {
		t.Fatal(err)
	}
	checkGL(t, gl, guest, "")
	apart, err := lockstep.Open("mock")
	if err != nil {
		t.Fatal(err)
	}
	checkGL(t, gl, apart, "not opened on this OpenGL context")

	m.Incompatible = true
	checkGL(t, gl, gltest.Open(t, "mock"), "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR")
	if m.Elsewhere = true; drives() {
		t.Error("the mock still drives the context")
	}
	checkGL(t, gl, gltest.Open(t, "mock"), "another device drives")
}

func TestGLXOnMock(t *testing.T) {
	w := gltest.Window(t, 16, 16)
	registerGLMock(t)
	checkGL(t, &w.Functions, gltest.Open(t, "mock"), "")
}

// Only the handles are CGL's. The buffer object is of a context that can be had here.
func TestCGLOnMock(t *testing.T) {
	gl, m := gltest.Headless(t, glcontext.Desktop), opencl.NewGLMock(t)
	ours := backend.GLContext{API: backend.CGL, Context: 1, Display: opencl.MockShareGroup}
	other := backend.GLContext{API: backend.CGL, Context: 2, Display: opencl.MockShareGroup + 1}
	if locator := m.Backend.(backend.GLLocator); !locator.DrivesGL(0, ours) || locator.DrivesGL(0, other) {
		t.Error("want the device to drive the one context, and not the other")
	}
	r, name := drivertest.Open(t, m.Backend, 0, backend.Options{GL: ours}), gl.NewBuffer(make([]byte, 16))
	r.Keep(r.Device.(backend.GLSharer).ShareGL(ours, name, 16))
	if _, err := r.Device.(backend.GLSharer).ShareGL(other, name, 16); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("sharing with another group gives %v", err)
	}
}
