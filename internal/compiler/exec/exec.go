// Package exec is the contract between the CPU backend, which spreads launches
// over cores, and the engines that run them: the interpreter and the JIT.
//
// It imports only package backend.
package exec

import (
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A Launch is one run of a kernel over a grid. Engines only read it.
type Launch struct {
	// Grid is the size of the grid that runs, each side at least 1. If the
	// kernel uses groups it is a multiple of Group, and so may exceed the size
	// in Block. Otherwise Group means nothing.
	Grid, Group [3]int
	// Buffers and Block are the parameters of [backend.Convention]. A launch
	// on the CPU is never split, so the first group in Block is zero. Block is
	// aligned to 8.
	Buffers []unsafe.Pointer
	Block   []byte
	// Stop abandons the launch when set. Engines look at it in endless loops too.
	Stop *atomic.Bool
	// Race is the one field that an engine sets, before it returns [Raced].
	Race *backend.RaceError
}

// Code is a kernel ready to run. It is safe for concurrent use.
type Code interface {
	// Tasks returns the number of independent pieces that l divides into.
	Tasks(l *Launch) int
	// Run runs tasks lo to hi-1 on the calling goroutine and returns their
	// lowest fault. It never holds up the Go scheduler for long. The thread's
	// floating-point mode makes no difference, and is left as it was.
	Run(l *Launch, lo, hi int) Fault
	// Close frees the code. No Run may be under way or follow.
	Close() error
}

// A Fault orders faults by thread. Its complement is the key of a fault record.
type Fault uint64

// NoFault is greater than every fault.
const NoFault = ^Fault(0)

// Raced is the fault of a launch in which the checker has found a race. No kernel
// has its site.
const Raced Fault = 1<<backend.SiteBits - 1

// Fault returns the fault of the thread at pos, at an index into the kernel's sites.
func (l *Launch) Fault(pos [3]int, site int) Fault {
	thread := pos[0] + l.Grid[0]*(pos[1]+l.Grid[1]*pos[2])
	return Fault(thread)<<backend.SiteBits | Fault(site)
}
