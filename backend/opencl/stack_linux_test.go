package opencl_test

import (
	"syscall"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

func TestSmallStackLimit(t *testing.T) { underStackLimit(t, 128<<10) }

// The C library then gives threads only 2 MiB.
func TestNoStackLimit(t *testing.T) { underStackLimit(t, ^uint64(0)) }

// underStackLimit runs the test in a process that starts with the given ulimit -s.
func underStackLimit(t *testing.T, size uint64) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_STACK, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_STACK, &syscall.Rlimit{Cur: size, Max: limit.Max}); err != nil {
		t.Skip(err)
	}
	defer func() {
		if err := syscall.Setrlimit(syscall.RLIMIT_STACK, &limit); err != nil {
			t.Error(err)
		}
	}()
	if drivertest.InChild(t) {
		largePrivateArrays(t)
	}
}
