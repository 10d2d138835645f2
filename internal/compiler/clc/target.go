package clc

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
)

// Describe returns what [Emit] needs of kernels for a target.
func Describe(target backend.OpenCLTarget) legalize.Target {
	t := legalize.Target{Has: target.Has &^ backend.MatrixUnits, Defects: ^target.FreeOf, Barriers: legalize.Convergent, Warps: target.Warps}
	t.SerialStack = target.SerialStack
	t.Emulate = emulations(target)
	if t.Emulate&backend.EmulateAtomic64 != 0 {
		t.Has &^= backend.Atomic64
	}
	// PoCL miscompiles barriers in branches, or takes exponential time over them.
	if !target.NestedBarriers {
		t.Barriers = legalize.Unconditional
	} else if target.Warps && target.IndependentThreads {
		t.Barriers = legalize.Independent
	}
	return t
}

// emulations returns those that a target asks for, and those for what it lacks.
func emulations(target backend.OpenCLTarget) backend.Emulation {
	e := target.Emulate
	if target.Has&backend.Float64 == 0 {
		e |= backend.EmulateFloat64
	}
	if target.Has&backend.Atomic64 == 0 {
		e |= backend.EmulateAtomic64
	}
	if !target.ExactDivide {
		e |= backend.EmulateDivision
	}
	return e
}

var features = []struct {
	bit        backend.Features
	name, file string
}{
	{backend.Float64, "float64", "float64"},
	{backend.Atomic64, "64-bit atomics", "atomic64"},
}

// enableFeatures turns on the extensions that k needs.
func (m *module) enableFeatures(k *ir.Kernel) error {
	for _, f := range features {
		if k.Needs&f.bit == 0 {
			continue
		}
		if m.target.Has&f.bit == 0 {
			return fmt.Errorf("kernel %s needs %s, which the device lacks: %w", k.Name, f.name, backend.ErrUnsupported)
		}
		m.include(f.file)
	}
	return nil
}
