package cuda_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/cuda"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
	"github.com/lockstep-go/lockstep/opengl"
)

func TestGLOnMock(t *testing.T) {
	for _, c := range []struct {
		name     string
		backend  backend.Backend
		fallback string
	}{
		{"shared", cuda.MockedWithGL(0), ""},
		{"another GPU", cuda.MockedWithGL(1), "another GPU drives"},
		{"another vendor", cuda.MockedWithGL(-1), "cuGraphicsGLRegisterBuffer: CUDA error 219"},
		{"no interop", cuda.MockedWithGL(0, "cuGraphicsMapResources"), "lacks cuGraphicsMapResources"},
	} {
		t.Run(c.name, func(t *testing.T) {
			gl, before := gltest.Headless(t, glcontext.Desktop), cuda.MockObjects()
			gltest.Register(t, "mock", c.backend)
			dev := gltest.Open(t, "mock:0")
			gltest.Check(t, &gl.Functions, dev)

			b, err := opengl.NewBuffer[uint32](dev, gl.NewBuffer(make([]byte, 16)))
			if err != nil {
				t.Fatal(err)
			}
			if b.Shared() != (c.fallback == "") || !b.Shared() && !strings.Contains(b.Fallback().Error(), c.fallback) {
				t.Errorf("the fallback is %v, want %q", b.Fallback(), c.fallback)
			}
			// The device is closed with the buffer still mapped.
			_, err = b.Acquire(dev.Stream(), opengl.ReadWrite)
			if err := errors.Join(err, dev.Close()); err != nil {
				t.Fatal(err)
			}
			if left := cuda.MockObjects() - before; left != 0 {
				t.Errorf("%d of the driver's objects are left", left)
			}
		})
	}
}

func TestDeviceOutlivesGLContextOnMock(t *testing.T) {
	gl := gltest.Headless(t, glcontext.Desktop)
	gltest.Register(t, "mock", cuda.MockedWithGL(0))
	dev, err := opengl.Open("mock:0")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := opengl.NewBuffer[uint32](dev, gl.NewBuffer(make([]byte, 16))); err != nil {
		t.Fatal(err)
	}
	gl.Close()
	if err := dev.Close(); !errors.Is(err, opengl.ErrNotCurrent) {
		t.Errorf("closing the device gives %v, want %v", err, opengl.ErrNotCurrent)
	}
}

func TestKernelInGLBufferOnMock(t *testing.T) {
	gl := gltest.Headless(t, glcontext.Desktop)
	gltest.Register(t, "mock", cuda.MockedWithGL(1))
	infos, err := opengl.Devices()
	if err != nil || !slices.ContainsFunc(infos, func(info lockstep.DeviceInfo) bool { return info.ID == "mock:1" }) ||
		slices.ContainsFunc(infos, func(info lockstep.DeviceInfo) bool { return info.ID == "mock:0" }) {
		t.Fatalf("the devices of the context are %v, %v, want mock:1 and not mock:0", infos, err)
	}
	dev := gltest.Open(t, "mock:1", lockstep.CacheDir(""))
	p, err := dev.Build(t.Context(), lockstep.PTXSource("test.ptx", cuda.MockKernels))
	if err != nil {
		t.Fatal(err)
	}
	add, err1 := p.Kernel("add")
	name := gl.NewBuffer([]byte{1, 0, 0, 0, 2, 0, 0, 0})
	b, err2 := opengl.NewBuffer[uint32](dev, name)
	if err := errors.Join(err1, err2, b.Fallback()); err != nil {
		t.Fatal(err)
	}
	s := dev.Stream()
	for range 3 {
		x, err := b.Acquire(s, opengl.ReadWrite)
		if err := errors.Join(err, add.Launch(s, lockstep.Grid(2).Group(2), x, uint32(10)), b.Release(t.Context(), s)); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := gl.BufferBytes(name, 8), []byte{31, 0, 0, 0, 32, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("OpenGL has %v, want %v", got, want)
	}
}
