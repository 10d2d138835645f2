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

// ExactUnits returns those of the given matrix units that the device has and that pass
// their test. It returns none if ctx ends first.
func (d *Device) ExactUnits(ctx context.Context, units backend.Features) backend.Features {
	units &= d.info.Has
	if exact, ok := d.selfTest.Known(units); ok {
		return exact
	}
	exact, _ := start(d.gate, func() (backend.Features, error) { return d.selfTest.Exact(d.gate.Context(), units), nil }).wait(ctx)
	return exact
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
