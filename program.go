package lockstep

import (
	"context"
	"fmt"
	"go/constant"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

// A Program is a set of kernels on one device.
type Program program.Program

// An Origin says where a program's code came from.
type Origin string

// The origins.
const (
	FromSource = Origin(program.FromSource)
	FromCache  = Origin(program.FromCache)
	FromExport = Origin(program.FromExport)
)

// Build builds a program and all its kernels. Wrong Go source gives a
// [*SourceError], and native source that the driver rejects a [*BuildError].
// A Go kernel that needs something the device lacks does not spoil the others:
// [Program.Kernel] says what it is.
func (d *Device) Build(ctx context.Context, src Source, opts ...BuildOption) (*Program, error) {
	if err := d.validWith(ctx); err != nil {
		return nil, err
	}
	var own recipe.Settings
	if err := apply(&own, opts); err != nil {
		return nil, err
	}
	p, err := d.programs.Build(ctx, src.candidates, own)
	return (*Program)(p), err
}

// BuildAll builds a program for several devices at once. The result has an entry
// for each device, which is nil for those that the error tells of.
func BuildAll(ctx context.Context, devices []*Device, src Source, opts ...BuildOption) ([]*Program, error) {
	if ctx == nil {
		return nil, errs.Nil("context")
	}
	if slices.Contains(devices, nil) {
		return nil, errs.Invalid("a device is nil")
	}
	programs, failures := make([]*Program, len(devices)), make([]error, len(devices))
	var wg sync.WaitGroup
	for i, d := range devices {
		wg.Go(func() {
			if programs[i], failures[i] = d.Build(ctx, src, opts...); failures[i] != nil {
				failures[i] = fmt.Errorf("%s: %w", d.Info().ID, failures[i])
			}
		})
	}
	wg.Wait()
	return programs, errs.Join(failures...)
}

// Program returns one of [Programs]: the same that its generated launchers use
// with those definitions. The device loads it once, and builds each kernel once,
// at its first use. It remembers failures too. Of the builds with definitions it
// keeps the 256 that were used last.
func (d *Device) Program(ctx context.Context, name string, defs ...Definition) (*Program, error) {
	if err := d.validWith(ctx); err != nil {
		return nil, err
	}
	registered, err := lookup(name)
	if err != nil {
		return nil, err
	}
	p, err := d.programs.Shared(ctx, registered, appendDefinitions(nil, defs))
	return (*Program)(p), err
}

// inner returns the program behind p. For nil that is one with no kernels.
func (p *Program) inner() *program.Program {
	if p == nil {
		return new(program.Program)
	}
	return (*program.Program)(p)
}

// Name returns the import path of a registered program, or else its file's name.
func (p *Program) Name() string { return p.inner().Name() }

// Kernels lists the program's kernels. A generic one appears once for each
// instantiation that its directive declares.
func (p *Program) Kernels() []string { return p.inner().Kernels() }

// Constants returns the values in force: of a Go program's marked constants, or
// of the macros defined for a native one, the device's defaults included.
func (p *Program) Constants() map[string]constant.Value { return p.inner().Constants() }

// Origin says where [Device.Build] got the program's code.
func (p *Program) Origin() Origin { return Origin(p.inner().Origin()) }

// Kernel returns the kernel with the given name, building it if need be. The
// name of a generic kernel has its type arguments: those of a declared
// instantiation, or any predeclared numbers, as in "halve[uint8]".
func (p *Program) Kernel(name string) (*Kernel, error) {
	k, err := p.inner().Kernel(context.Background(), name)
	return (*Kernel)(k), err
}

// Export returns the program as bytes for [Exported]: the driver's binary, if
// the device has such, and the source and options to fall back on.
func (p *Program) Export(ctx context.Context) ([]byte, error) {
	if ctx == nil {
		return nil, errs.Nil("context")
	}
	return p.inner().Export(ctx)
}

// Close frees the program and its kernels, once queued launches have run. On a
// program from [Device.Program] it does nothing.
func (p *Program) Close() error { return p.inner().Close() }
