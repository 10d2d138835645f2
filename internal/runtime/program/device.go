// Package program builds programs for a device: from source, the disk cache or an
// export, at once or entry point by entry point at first use.
//
// Of this module, it imports backend, registry, clock, diskcache, the compiler, and the
// runtime's errs, lifetime, timeline, launch, recipe, export and selftest.
package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/diskcache"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/internal/runtime/selftest"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Device builds the programs of one open device.
type Device struct {
	kernels   *launch.Device
	driver    backend.Device
	info      *backend.DeviceInfo
	traits    backend.Traits
	timelines *timeline.Device
	gate      *lifetime.Gate
	defaults  recipe.Settings
	cache     *diskcache.Cache // nil if it is off
	selfTest  *selftest.Device

	code lifetime.Set[*code]
	registered
}

// NewDevice returns a device with no programs. An empty cacheDir means no disk cache.
func NewDevice(kernels *launch.Device, defaults recipe.Settings, cacheDir string) *Device {
	q := kernels.Queues
	d := &Device{kernels: kernels, driver: q.Driver, info: &kernels.Info, timelines: q.Timelines, gate: q.Timelines.Gate, defaults: defaults}
	d.traits = backend.TraitsOf(d.driver, *d.info)
	d.selfTest = &selftest.Device{Driver: d.driver, Build: d.buildTest, Log: kernels.Log}
	if cacheDir != "" && d.info.BinaryFormat != "" {
		d.cache = diskcache.New(cacheDir)
	}
	return d
}

// Defaults returns the settings that the device gives its programs.
func (d *Device) Defaults() recipe.Settings { return d.defaults }

// Close frees all programs. Nothing else is using the device.
func (d *Device) Close() error {
	var failures []error
	for _, c := range d.code.Seal() {
		c.Usage.Close()
		failures = append(failures, c.release())
	}
	return errs.Join(failures...)
}

// A Candidate is one way to get a program.
type Candidate struct {
	Recipe   recipe.Recipe
	Exported *export.Binary // not nil if it comes from an export
	Err      error          // why it could not be read
}

// Build builds the first of the candidates that it can, with all its kernels. An
// export offers only its binary at its turn, and its source after all the others.
func (d *Device) Build(ctx context.Context, candidates []Candidate, own recipe.Settings) (*Program, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	building := start(d.gate, func() (*Program, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(d.gate.Context(), cancel)()
		return d.buildFirst(ctx, candidates, own)
	})
	p, err := building.wait(ctx)
	if err != nil {
		go func() { // it may yet succeed, for nobody
			if p, err := building.wait(context.Background()); err == nil {
				d.timelines.WarnFreeing(p.Close())
			}
		}()
	}
	return p, err
}

func (d *Device) buildFirst(ctx context.Context, candidates []Candidate, own recipe.Settings) (*Program, error) {
	if len(candidates) == 0 {
		return nil, errs.Invalid("the source is empty")
	}
	todo := slices.Clone(candidates)
	var failures []error
	for i := 0; i < len(todo) && ctx.Err() == nil; i++ {
		c := todo[i]
		if c.Err != nil {
			failures = append(failures, c.Err)
			continue
		}
		r := c.Recipe
		r.Own = own.Over(r.Own)
		if c.Exported == nil && i < len(candidates) { // an export keeps the defaults that it was built with
			r.SetDefaults(d.defaults)
		}
		p, err := d.build(ctx, r, c.Exported)
		switch {
		case err == nil:
			return p, nil
		case errors.Is(err, errNoBinary):
			todo = append(todo, Candidate{Recipe: c.Recipe})
		default:
			failures = append(failures, err)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, errs.Join(failures...)
}

func (d *Device) build(ctx context.Context, r recipe.Recipe, exported *export.Binary) (*Program, error) {
	if exported != nil && (exported.Format != d.info.BinaryFormat || len(exported.Code) == 0) {
		return nil, errNoBinary
	}
	p := &Program{dev: d, recipe: r}
	build := p.buildNative
	if r.Language == backend.Go {
		build = p.buildGo
	}
	if err := build(ctx, exported); err != nil {
		return nil, errs.Join(err, p.Close())
	}
	return p, nil
}

// refusal says what the device lacks to run a Go kernel exactly, or is nil.
func (d *Device) refusal(k *compiler.Kernel) error {
	sig := k.Entries()[0].Signature
	argBytes := sig.BlockSize + 8
	for _, p := range sig.Params {
		if p.Buffer {
			argBytes += 8
		}
	}
	var why string
	switch lacks := k.Needs(d.info.Emulated) &^ d.info.Has; {
	case d.info.Unfit != "":
		why = d.info.Unfit
	case lacks&backend.Float64 != 0:
		why = "the device has no float64"
	case lacks&backend.Atomic64 != 0:
		why = "the device has no 64-bit atomics"
		if d.info.Emulated&backend.EmulateAtomic64 != 0 {
			why += ", and emulates only sums or bitwise operations, in separate words and with their results unused"
		}
	case sig.SharedBytes > d.info.MaxSharedBytes:
		why = fmt.Sprintf("it needs %d bytes of shared memory, and the device has %d", sig.SharedBytes, d.info.MaxSharedBytes)
	case argBytes > d.info.MaxArgBytes:
		why = fmt.Sprintf("its arguments take %d bytes, and the device allows %d: pass large values in a buffer", argBytes, d.info.MaxArgBytes)
	default:
		return nil
	}
	return errs.Unsupported("%s cannot run kernel %s: %s", d.info.ID, sig.Name, why)
}

// lower returns the source that the device builds for a module.
func (d *Device) lower(name string, m *compiler.Module) (backend.Source, error) {
	src, err := d.driver.Lower(d.onMatrixUnits(m))
	src.Name = name
	return src, err
}

// emulates tells any profile what the device emulates for a kernel.
func (d *Device) emulates(program string, k *compiler.Kernel) {
	d.kernels.Queues.Profile.Emulates(program, k.Optimized.Name, k.Emulated(d.info.Emulated))
}

// built tells any profile what some kernels of a program took to build.
func (d *Device) built(program string, kernels []string, took time.Duration) {
	d.kernels.Queues.Profile.Built(program, kernels, took)
}
