// Package gltest gives tests OpenGL contexts. Where there is none a test is skipped,
// unless LOCKSTEP_REQUIRE lists "opengl".
//
// A context is current only in the goroutine that made it, so a subtest needs its own.
//
// Of this module, the package imports the root package, backend, registry, opengl,
// glcontext and glcheck.
package gltest

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gl/glcheck"
	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/opengl"
	"github.com/lockstep-go/lockstep/registry"
)

func need(t *testing.T, err error) {
	t.Helper()
	switch {
	case err == nil:
	case strings.Contains(os.Getenv("LOCKSTEP_REQUIRE"), "opengl"):
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}

// Headless returns a current context, which lasts to the end of the test.
func Headless(t *testing.T, api glcontext.API) *glcontext.Headless {
	t.Helper()
	c, err := glcontext.NewHeadless(api)
	need(t, err)
	t.Cleanup(c.Close)
	return c
}

// Window returns a window with a current GLX context, on an Xvfb of the test's own.
func Window(t *testing.T, width, height int) *glcontext.Window {
	t.Helper()
	if runtime.GOOS != "linux" {
		need(t, errors.New("the tests open windows only on Linux"))
	}
	server := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x800x24")
	server.Cancel = nil // the window must be closed first
	out, err := server.StdoutPipe()
	need(t, err)
	need(t, server.Start())
	t.Cleanup(func() {
		if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			t.Log("Xvfb:", err)
		}
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	need(t, err)
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	t.Setenv("XDG_SESSION_TYPE", "x11")
	w, err := glcontext.NewWindow(t.Name(), width, height)
	need(t, err)
	t.Cleanup(w.Close)
	return w
}

// Open opens a device on the current context, and closes it when the test ends.
func Open(t *testing.T, name string, opts ...lockstep.OpenOption) *lockstep.Device {
	t.Helper()
	dev, err := opengl.Open(name, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := dev.Close(); err != nil {
			t.Errorf("closing %s: %v", name, err)
		}
	})
	return dev
}

// Check runs all of package glcheck on a device.
func Check(t *testing.T, c *glcontext.Functions, dev *lockstep.Device) {
	t.Helper()
	for name, check := range glcheck.Checks {
		err := check(t.Context(), c, dev, func(what string, got, want []byte) {
			if !bytes.Equal(got, want) {
				t.Errorf("%s: %s starts with %.16x, want %.16x", name, what, got, want)
			}
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Register registers b under another name, until the test ends.
func Register(t *testing.T, name string, b backend.Backend) {
	registry.RegisterBackend(renamed{b, name})
	t.Cleanup(func() { registry.RegisterBackend(renamed{name: name}) })
}

type renamed struct {
	backend.Backend // nil once the test has ended
	name            string
}

func (r renamed) Name() string { return r.name }

func (r renamed) Devices() ([]backend.DeviceInfo, error) {
	if r.Backend == nil {
		return nil, errors.New("its test has ended")
	}
	return r.Backend.Devices()
}

func (r renamed) DrivesGL(index int, c backend.GLContext) bool {
	locator, ok := r.Backend.(backend.GLLocator)
	return ok && locator.DrivesGL(index, c)
}
