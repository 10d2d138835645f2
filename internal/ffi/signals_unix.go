//go:build unix

package ffi

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// An action holds a struct sigaction, which starts with the handler on every
// system that we build for.
type action struct {
	handler uintptr
	rest    [31]uintptr
}

// sigIgn is SIG_IGN, and SIG_DFL is below it.
const sigIgn = 1

var sigaction = sync.OnceValue(func() Func {
	b := Binder{Library: Symbols(purego.RTLD_DEFAULT)}
	return b.Optional("sigaction")
})

// host holds the handlers of the standard signals as they were before the
// first of the driver calls that are under way. A later call must not take its
// own copy, which could hold what an earlier one has just installed.
var host struct {
	sync.Mutex
	calls   int
	actions [32]action
}

// KeepSignals is called before a driver function that may replace the
// process's signal handlers, as those that start LLVM do. The function that it
// returns puts them back. Without Go's handlers a nil dereference is fatal and
// os/signal hears nothing.
func KeepSignals() (restore func()) {
	host.Lock()
	defer host.Unlock()
	if host.calls++; host.calls == 1 {
		for sig := 1; sig < len(host.actions); sig++ {
			host.actions[sig] = currentAction(sig)
		}
	}
	return restoreSignals
}

func restoreSignals() {
	host.Lock()
	defer host.Unlock()
	host.calls--
	goHandler := host.actions[syscall.SIGSEGV].handler
	for sig := 1; sig < len(host.actions); sig++ {
		switch now := currentAction(sig); {
		case now.handler == host.actions[sig].handler:
		case now.handler <= sigIgn || now.handler == goHandler:
			host.actions[sig] = now // the program has used os/signal meanwhile
		default:
			sigaction().Call(uintptr(sig), uintptr(unsafe.Pointer(&host.actions[sig])), 0)
		}
	}
}

func currentAction(sig int) action {
	var a action
	sigaction().Call(uintptr(sig), 0, uintptr(unsafe.Pointer(&a)))
	return a
}
