//go:build unix

package drivertest

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
)

// WatchSignals notes the process's signal handlers, before a driver is loaded.
// The function that it returns fails the test unless they are still in place
// and at work. That of SIGFPE may be wrapped, as long as the signal arrives.
func WatchSignals(t *testing.T) (check func()) {
	sigaction, err := purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
	if err != nil {
		t.Fatal(err)
	}
	handlers := func() (all [32]uintptr) {
		for sig := range all {
			var action [32]uintptr
			purego.SyscallN(sigaction, uintptr(sig), 0, uintptr(unsafe.Pointer(&action)))
			all[sig] = action[0]
		}
		return all
	}
	before := handlers()
	return func() {
		t.Helper()
		for sig, handler := range handlers() {
			if handler != before[sig] && syscall.Signal(sig) != syscall.SIGFPE {
				t.Errorf("the handler of %v was replaced", syscall.Signal(sig))
			}
		}
		if !t.Failed() {
			raiseSignals(t)
		}
	}
}

func raiseSignals(t *testing.T) {
	func() {
		defer func() {
			if _, ok := recover().(runtime.Error); !ok {
				t.Error("a nil dereference did not panic")
			}
		}()
		*nowhere = 1
	}()

	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGFPE} {
		heard := make(chan os.Signal, 1)
		signal.Notify(heard, sig)
		if err := syscall.Kill(os.Getpid(), sig); err != nil {
			t.Fatal(err)
		}
		select {
		case <-heard:
		case <-time.After(10 * time.Second):
			t.Errorf("%v was not delivered", sig)
		}
		signal.Stop(heard)
	}
}

var nowhere *int
