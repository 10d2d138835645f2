package lockstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
)

// Build builds a program and all its kernels. Wrong Go source gives a
// [*SourceError], and native source that the driver rejects a [*BuildError].
// A Go kernel that needs something the device lacks does not spoil the others:
// [Program.Kernel] says what it is.
func (d *Device) Build(ctx context.Context, src Source, opts ...BuildOption) (*Program, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var own settings
	if err := own.apply(opts); err != nil {
		return nil, err
	}
	building := start(d, func() (*Program, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(d.life, cancel)()
		return d.buildFirst(ctx, src.candidates, own)
	})
	p, err := building.wait(ctx)
	if err != nil {
		go func() { // it may yet succeed, for nobody
			p, _ := building.wait(context.Background())
			if err := p.Close(); err != nil {
				d.warnFreeing(err)
			}
		}()
	}
	return p, err
}

// BuildAll builds a program for several devices at once. The result has an entry
// for each device, which is nil for those that the error tells of.
func BuildAll(ctx context.Context, devices []*Device, src Source, opts ...BuildOption) ([]*Program, error) {
	if slices.Contains(devices, nil) {
		return nil, invalid("a device is nil")
	}
	programs, errs := make([]*Program, len(devices)), make([]error, len(devices))
	var wg sync.WaitGroup
	for i, d := range devices {
		wg.Go(func() {
			if programs[i], errs[i] = d.Build(ctx, src, opts...); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", d.info.ID, errs[i])
			}
		})
	}
	wg.Wait()
	return programs, together(errs...)
}

func (d *Device) buildFirst(ctx context.Context, candidates []candidate, own settings) (*Program, error) {
	if len(candidates) == 0 {
		return nil, invalid("the source is empty")
	}
	queue := slices.Clone(candidates)
	var errs []error
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		c := queue[i]
		if c.err != nil {
			errs = append(errs, c.err)
			continue
		}
		r := c.recipe
		r.Own = own.over(r.Own)
		if c.exported == nil && i < len(candidates) { // an export keeps the defaults that it was built with
			r.Defaults = d.defaultsFor(r)
		}
		p, err := d.build(ctx, r, c.exported)
		switch {
		case err == nil:
			return p, nil
		case errors.Is(err, errNoBinary):
			queue = append(queue, candidate{recipe: c.recipe})
		default:
			errs = append(errs, err)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, together(errs...)
}

func (d *Device) defaultsFor(r recipe) settings {
	if r.Library {
		return settings{}
	}
	return d.defaults
}

func (d *Device) build(ctx context.Context, r recipe, export *exportedBinary) (*Program, error) {
	if export != nil && (export.Format != d.info.BinaryFormat || len(export.Binary) == 0) {
		return nil, errNoBinary
	}
	p := &Program{dev: d, recipe: r}
	build := p.buildNative
	if r.Language == backend.Go {
		build = p.buildGo
	}
	if err := build(ctx, export); err != nil {
		return nil, together(err, p.Close())
	}
	return p, nil
}

func (p *Program) buildNative(ctx context.Context, export *exportedBinary) error {
	src, err := p.recipe.nativeSource()
	if err != nil {
		return err
	}
	if p.whole, err = p.addCode(ctx, src, export); err != nil {
		return err
	}
	if p.names, err = p.whole.program.Kernels(); err != nil {
		return err
	}
	for _, name := range p.names {
		p.kernels.once(name, func() *future[*Kernel] { return settled(p.dev.newKernel(p.whole, name, name)) })
	}
	return nil
}

// buildGo builds all declared kernels as one program of the driver's, since
// each of those has a large fixed cost.
func (p *Program) buildGo(ctx context.Context, export *exportedBinary) error {
	if err := p.load(); err != nil {
		return err
	}
	module, err := p.pkg.Compile(ctx, p.names...)
	if err != nil {
		return err
	}
	var fit []*compiler.Kernel
	for _, k := range module.Kernels {
		if err := p.dev.refusal(&k.Entries()[0].Signature); err != nil {
			p.kernels.once(k.Entries()[0].Signature.Name, func() *future[*Kernel] { return settled[*Kernel](nil, err) })
		} else {
			fit = append(fit, k)
		}
	}
	if len(fit) == 0 {
		return nil
	}
	lowered, err := p.dev.lower(ctx, p.Name(), fit)
	if err != nil {
		return err
	}
	if p.whole, err = p.addCode(ctx, lowered.Source, export); err != nil {
		return err
	}
	for _, k := range fit {
		p.kernels.once(k.Entries()[0].Signature.Name, func() *future[*Kernel] { return settled(p.dev.newGoKernel(p.whole, k)) })
	}
	return nil
}

// load parses and type-checks a Go program.
func (p *Program) load() (err error) {
	if p.pkg, err = p.recipe.load(); err == nil {
		p.names = p.pkg.Kernels()
	}
	return err
}

func (r *recipe) load() (*compiler.Package, error) {
	if len(r.Own.Headers)+len(r.Own.Prelude)+len(r.Own.Flags) > 0 {
		return nil, invalid("Header, Prelude and Flags are for native programs, and %s is Go", r.name())
	}
	defaults := constants(r.Defaults.Defines)
	for name, lit := range r.Defaults.Defines {
		if lit.Kind == reflect.String { // a macro's text
			delete(defaults, name)
		}
	}
	cfg := compiler.Config{Package: r.Package, Defines: constants(r.Own.Defines), Defaults: defaults}
	pkg, err := compiler.Load(cfg)
	if err != nil && len(cfg.Defines) > 0 {
		cfg.Defines = nil
		if _, without := compiler.Load(cfg); without == nil { // the source is not to blame
			err = fmt.Errorf("%w: %w", ErrArgument, err)
		}
	}
	return pkg, err
}

// Signatures compiles Go source, with no device, and describes its kernels.
func Signatures(ctx context.Context, src Source, opts ...BuildOption) ([]Signature, error) {
	if len(src.candidates) != 1 {
		return nil, invalid("Signatures takes one source, not %d", len(src.candidates))
	}
	c := src.candidates[0]
	if err := cmp.Or(c.err, c.Own.apply(opts)); err != nil {
		return nil, err
	}
	if c.Language != backend.Go {
		return nil, invalid("only a driver knows the signatures of %s: build it", c.Language)
	}
	pkg, err := c.load()
	if err != nil {
		return nil, err
	}
	module, err := pkg.Compile(ctx, pkg.Kernels()...)
	if err != nil {
		return nil, err
	}
	var sigs []Signature
	for _, sig := range module.Signatures() {
		sigs = append(sigs, publicSignature(&sig))
	}
	return sigs, nil
}
