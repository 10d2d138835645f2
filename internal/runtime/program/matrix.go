package program

import (
	"context"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
)

// onMatrixUnits returns m, with leave to use those matrix units that pass their test.
func (d *Device) onMatrixUnits(m *compiler.Module) *compiler.Module {
	if d.info.Has&backend.MatrixUnits == 0 {
		return m
	}
	wanted := d.info.Has & m.MatrixUnits()
	if wanted == 0 || d.gate.Enter() != nil {
		return m
	}
	defer d.gate.Leave()
	return m.On(d.selfTest.Exact(d.gate.Context(), wanted))
}

// buildTest builds the kernel of a self-test, by way of the disk cache.
func (d *Device) buildTest(ctx context.Context, src backend.Source) (backend.Program, error) {
	a, err := d.buildArtifact(ctx, src, nil)
	if err != nil {
		return nil, err
	}
	d.store(src, a)
	return a.Program, nil
}
