package jit

import (
	"golang.org/x/sys/cpu"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// LZCNT came with BMI2 or before, and F16C with AVX2 or before. Package cpu reports neither.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// Package cpu reports these only if the system saves their registers.
var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512CD

var hostSets = map[Set]hostSet{
	AVX512: {amd64.AVX512{VNNI: cpu.X86.HasAVX512VNNI}, amd64.AVX2{}, hasAVX2 && hasAVX512, "one of AVX-512 F, DQ, BW, VL and CD"},
	AVX2:   {amd64.AVX2{VNNI: cpu.X86.HasAVXVNNI}, nil, hasAVX2, "one of AVX2, FMA, BMI1, BMI2 and POPCNT"},
}

// enter resumes a frame, and returns the address of the one that ran last. Its
// prologue checks the stack, which is where Go preempts a goroutine.
//
// It runs the code in the default floating-point mode, and then restores the
// thread's. Unlike fpmode.Do it need not lock the thread, since a goroutine
// cannot move while it is in assembly.
func enter(f *frame.Header, fuel int64) uintptr
