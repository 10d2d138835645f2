package compiler

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/clc"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/gpu"
	"github.com/lockstep-go/lockstep/internal/compiler/ptx"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

var _ backend.Module = (*Module)(nil)

// PTX returns the optimised kernels as PTX.
func (m *Module) PTX(target backend.PTXTarget) (_ string, err error) {
	defer contain(&err)
	return fpmode.Try(func() (string, error) { return ptx.Emit(m.forGPU(), target) })
}

// OpenCL returns the optimised kernels as OpenCL C.
func (m *Module) OpenCL(target backend.OpenCLTarget) (_ string, err error) {
	defer contain(&err)
	return fpmode.Try(func() (string, error) { return clc.Emit(m.forGPU(), target) })
}

func (m *Module) forGPU() []*ir.Kernel {
	out := m.entries()
	for i, k := range out {
		for _, pass := range []passes.Pass{gpu.ReduceDivisions, gpu.HideNegations, gpu.HoistChecks} {
			k = pass.Transform(k, nil)
		}
		out[i] = k
	}
	return out
}
