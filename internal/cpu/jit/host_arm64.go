package jit

import (
	"golang.org/x/sys/cpu"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/arm64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// Go itself needs NEON on arm64.
var hostSets = map[Set]hostSet{
	NEON: {isa: arm64.NEON{LSE: cpu.ARM64.HasATOMICS}, present: true},
}

// enter resumes a frame, and returns the address of the one that ran last. Its
// prologue checks the stack, which is where Go preempts a goroutine.
//
// It runs the code in the default floating-point mode, and then restores the
// thread's. Unlike fpmode.Do it need not lock the thread, since a goroutine
// cannot move while it is in assembly.
func enter(f *frame.Header, fuel int64) uintptr
