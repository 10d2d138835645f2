package jit

import (
	"errors"

	"golang.org/x/sys/cpu"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

func hostISA() (emit.ISA, error) {
	// LZCNT came with BMI2 or before, and package cpu does not report it.
	if x := cpu.X86; !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT {
		return nil, errors.New("the processor lacks one of AVX2, FMA, BMI1, BMI2 and POPCNT")
	}
	return amd64.AVX2{}, nil
}

// enter resumes a frame, and returns the address of the one that ran last. Its
// prologue checks the stack, which is where Go preempts a goroutine.
func enter(f *frame.Header, fuel int64) uintptr
