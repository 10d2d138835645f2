package ffi

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// grow takes enough stack to move the goroutine's.
func grow(depth int) byte {
	var room [1024]byte
	if depth > 0 {
		room[depth] = grow(depth - 1)
	}
	return room[depth/2]
}

func TestArgumentsAndStatus(t *testing.T) {
	var got []uintptr
	f := Func{addr: purego.NewCallback(func(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o uintptr) uintptr {
		got = []uintptr{a, b, c, d, e, f, g, h, i, j, k, l, m, n, o}
		grow(500)
		return 0xbad<<32 | 0xfffffc17
	})}
	var args []uintptr
	for i := range uintptr(15) {
		args = append(args, 1<<40+i)
		if status := f.Status(args...); status != -1001 || !slices.Equal(got[:len(args)], args) {
			t.Errorf("called with %x: got %x and status %d, want -1001", args, got[:len(args)], status)
		}
	}
}

func TestPointerOutlivesTheStack(t *testing.T) {
	f := Func{addr: purego.NewCallback(func(address uintptr) uintptr {
		grow(1000)
		*Pointer(address) = 7
		return 0
	})}
	var local byte
	if f.Status(uintptr(unsafe.Pointer(&local))); local != 7 {
		t.Errorf("the variable is %d, want 7", local)
	}
}

func TestBinderNamesWhatIsMissing(t *testing.T) {
	b := Binder{Library: func(name string) uintptr { return uintptr(strings.Count(name, "present")) }}
	if !b.Required("present").Exists() || b.Optional("spare").Exists() || b.Err() != nil {
		t.Errorf("an optional function gave %v", b.Err())
	}
	b.Required("one")
	b.Required("two")
	if err := b.Err(); err == nil || err.Error() != "it lacks one, two" {
		t.Errorf("got %v, want both names", err)
	}
}

func TestCallsKeepTheFloatingPointMode(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the modes here are amd64's")
	}
	const flushing, upwards = fpmode.Default | 0x8040, fpmode.Default | 0x4000
	var inside fpmode.Mode
	f := Func{addr: purego.NewCallback(func() uintptr {
		inside = fpmode.Current()
		fpmode.Set(upwards)
		return 0
	})}
	for name, call := range map[string]func(){"Call": func() { f.Call() }, "Status": func() { f.Status() }} {
		for _, found := range []fpmode.Mode{fpmode.Default, flushing} {
			left := fpmode.Get(func() fpmode.Mode {
				fpmode.Set(found)
				call()
				return fpmode.Current()
			})
			if !inside.Equal(fpmode.Default) || !left.Equal(found) {
				t.Errorf("%s found the mode %#x, called in %#x, and left %#x", name, found, inside, left)
			}
		}
	}
}
