package compiler

import "github.com/lockstep-go/lockstep/backend"

// PTX implements [backend.Module].
func (m *Module) PTX(backend.PTXTarget) (string, error) { return "", backend.ErrUnsupported }

// OpenCL implements [backend.Module].
func (m *Module) OpenCL(backend.OpenCLTarget) (string, error) { return "", backend.ErrUnsupported }
