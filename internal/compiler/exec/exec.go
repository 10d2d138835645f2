// Package exec is the contract between the CPU backend, which spreads launches
// over cores, and the engines that run them: the interpreter and the JIT.
//
// It imports only package backend.
package exec

import (
	"math"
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

// A Fault is a thread's failure of a check.
type Fault struct {
	// Key is the thread's number above the site's index, and so orders faults by thread.
	Key uint64
	// Values are the check's operands after its condition, and zero past those.
	Values [2]uint64
}

// NoFault is above every fault.
var NoFault = Fault{Key: math.MaxUint64}

// Raced is the fault of a launch in which the checker has found a race. No kernel
// has its site.
var Raced = Fault{Key: 1<<backend.SiteBits - 1}

// Fault returns the fault of the thread at pos, at an index into the kernel's sites.
// It has no values yet.
func (l *Launch) Fault(pos [3]int, site int) Fault {
	thread := pos[0] + l.Grid[0]*(pos[1]+l.Grid[1]*pos[2])
	return Fault{Key: uint64(thread)<<backend.SiteBits | uint64(site)}
}

// Site returns the index of f's site.
func (f Fault) Site() int { return int(f.Key & (1<<backend.SiteBits - 1)) }

// Lowest returns the fault of the lower thread.
func Lowest(a, b Fault) Fault {
	if b.Key < a.Key {
		return b
	}
	return a
}
