// Package fpmodetest puts a test's threads in the floating-point modes that
// foreign code can leave them in.
//
// Of this module, it imports only fpmode.
package fpmodetest

import (
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// A Mode is a floating-point mode other than the default.
type Mode struct {
	Name string
	fpmode.Mode
}

// Modes has each departure from the default that this architecture allows. No
// mode traps an inexact result, which Go's runtime would not survive.
var Modes = map[string][]Mode{
	"amd64": {
		{"flush", 0x1f80 | 1<<15 | 1<<6},
		{"flush results", 0x1f80 | 1<<15},
		{"flush operands", 0x1f80 | 1<<6},
		{"round down", 0x1f80 | 1<<13},
		{"round up", 0x1f80 | 2<<13},
		{"round to zero", 0x1f80 | 3<<13},
		{"trap", 1<<12 | 1<<8}, // all that C's feenableexcept can, but inexact
	},
	"arm64": {
		{"flush", 1 << 24},
		{"round up", 1 << 22},
		{"round down", 2 << 22},
		{"round to zero", 3 << 22},
		{"default NaN", 1 << 25},
	},
}[runtime.GOARCH]

// Each runs f as a subtest for each mode, with all threads in that mode. The test
// must not be parallel. What f itself does with floats is in that mode too, so it
// should work on bits.
func Each(t *testing.T, f func(t *testing.T)) {
	t.Helper()
	for _, m := range Modes {
		t.Run(m.Name, func(t *testing.T) { In(m.Mode, func() { f(t) }) })
	}
}

// In calls f with all threads in mode m, and then puts them in the default mode.
func In(m fpmode.Mode, f func()) {
	defer setAll(fpmode.Default)
	setAll(m)
	f()
}

// setAll sets the mode of every thread that can run a goroutine, by holding more
// of them at once than there are. It repeats that until none has escaped, as one
// can that is on its way to sleep.
func setAll(m fpmode.Mode) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var hold func(more int) (changed bool)
	hold = func(more int) (changed bool) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if more > 0 {
			var next sync.WaitGroup
			next.Go(func() { changed = hold(more - 1) })
			next.Wait()
		}
		changed = changed || !fpmode.Current().Equal(m)
		fpmode.Set(m)
		return changed
	}
	threads := max(pprof.Lookup("threadcreate").Count(), spareThreads)
	for changed := true; changed; {
		time.Sleep(time.Millisecond) // moves to the thread that waits for timers
		changed = hold(threads)
	}
}

// spareThreads is enough for a test to start no thread, whose mode would be unknown.
const spareThreads = 48
