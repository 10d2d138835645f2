package main

import (
	"context"
	"errors"
	"image"
	"image/color"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
)

// A flow is the simulation's state on one device, which frees it on closing.
type flow struct {
	s         *lockstep.Stream
	n         int
	plan      *fft.RealPlan[float32, complex64]
	spectrum  *lockstep.Buffer[complex64] // of the vorticity
	vorticity *lockstep.Buffer[float32]   // as of the last picture
	pixels    *lockstep.Buffer[uint8]
	step      *lockstep.Graph
}

func newFlow(ctx context.Context, s *lockstep.Stream, n int) (*flow, error) {
	plan, err := fft.NewRealPlan[float32, complex64](ctx, s, n, n)
	if err != nil {
		return nil, err
	}
	spectrum, err1 := lockstep.Alloc[complex64](s, plan.SpectrumLen())
	vorticity, err2 := lockstep.Alloc[float32](s, n*n)
	pixels, err3 := lockstep.Alloc[uint8](s, n*n)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	f := &flow{s: s, n: n, plan: plan, spectrum: spectrum, vorticity: vorticity, pixels: pixels}
	f.step, err = s.Capture(f.queueStep)
	return f, errors.Join(err, Stir(s, lockstep.Grid(n, n), vorticity, n), plan.Forward(s, spectrum, vorticity))
}

// queueStep queues one step of Shu and Osher's third-order Runge-Kutta method.
func (f *flow) queueStep(s *lockstep.Stream) error {
	// These two hold a pair of arrays each, which the plan takes as a batch.
	spectra, err1 := lockstep.AllocUninitialized[complex64](s, 2*f.spectrum.Len())
	fields, err2 := lockstep.AllocUninitialized[float32](s, 2*f.vorticity.Len())
	between, err3 := lockstep.AllocUninitialized[complex64](s, f.spectrum.Len())
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	modes, points := lockstep.Grid(f.n/2+1, f.n), lockstep.Grid(f.n*f.n)
	stage := func(next, now *lockstep.Buffer[complex64], keep float32) error {
		return errors.Join(
			Differentiate(s, modes, spectra, now),
			f.plan.Inverse(s, fields, spectra),
			Multiply(s, points, fields),
			f.plan.Forward(s, spectra, fields),
			Advance(s, modes, next, now, f.spectrum, spectra, keep),
		)
	}
	return errors.Join(stage(between, f.spectrum, 0), stage(between, between, 3.0/4), stage(f.spectrum, between, 1.0/3))
}

// picture brings f.vorticity up to date, and shows it.
func (f *flow) picture(ctx context.Context) (*image.Paletted, error) {
	if err := errors.Join(f.plan.Inverse(f.s, f.vorticity, f.spectrum), Paint(f.s, lockstep.Grid(f.n*f.n), f.pixels, f.vorticity)); err != nil {
		return nil, err
	}
	picture := image.NewPaletted(image.Rect(0, 0, f.n, f.n), palette)
	return picture, lockstep.Read(ctx, f.s, picture.Pix, f.pixels)
}

// palette runs from blue through black to amber.
var palette = func() (p color.Palette) {
	for i := range 256 {
		x := max(2*i-255, 255-2*i)
		bright, middle, dim := uint8(x), uint8(x*x/300), uint8(x*x*x/100000)
		if i < 128 {
			bright, dim = dim, bright
		}
		p = append(p, color.RGBA{bright, middle, dim, 255})
	}
	return p
}()
