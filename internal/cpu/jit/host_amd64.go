package jit

import (
	"golang.org/x/sys/cpu"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// LZCNT came with BMI2 or before, and package cpu does not report it.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

var hostSets = map[Set]hostSet{
	AVX2: {amd64.AVX2{}, hasAVX2, "one of AVX2, FMA, BMI1, BMI2 and POPCNT"},
}

// enter resumes a frame, and returns the address of the one that ran last. Its
// prologue checks the stack, which is where Go preempts a goroutine.
func enter(f *frame.Header, fuel int64) uintptr
