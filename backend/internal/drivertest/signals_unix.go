//go:build unix

package drivertest

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// CheckSignals fails the test, or ends the process, unless Go's signal handlers
// are in place.
func CheckSignals(t *testing.T) {
	t.Helper()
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
