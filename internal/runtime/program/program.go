package program

import (
	"context"
	"go/constant"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

// A Program is a set of kernels on one device. The zero value has none.
type Program struct {
	dev       *Device
	recipe    recipe.Recipe
	shared    bool     // it is the device's, and builds each kernel at first use
	names     []string // of the kernels, and of declared instances
	decls     []string // of the Go functions behind them
	unwarmed  []string // those of decls that are meant for another kind of device
	constants map[string]constant.Value
	whole     *code // what Build made of names; nil if there was nothing to build
	kernels   futures[string, *launch.Kernel]
	bindings  sync.Map // *Launcher to []binding

	// The checked package takes megabytes, and only building needs it. So that of a
	// specialised program is left to the garbage collector, and loaded again if need be.
	loading sync.Mutex
	pkg     weak.Pointer[compiler.Package]
	kept    *compiler.Package

	mu     sync.Mutex
	code   []*code // whole, and the kernels built one by one
	closed bool
}

// Name returns the import path of a registered program, or else its file's name.
func (p *Program) Name() string { return p.recipe.Name() }

// Kernels lists the program's kernels.
func (p *Program) Kernels() []string { return slices.Clone(p.names) }

// Constants returns the values of the constants or macros in force.
func (p *Program) Constants() map[string]constant.Value { return maps.Clone(p.constants) }

// Origin says where [Device.Build] got the program's code.
func (p *Program) Origin() Origin {
	if p.whole == nil {
		return FromSource
	}
	return p.whole.origin
}

// specialised reports whether p is one of the many that a device may have, and forget.
func (p *Program) specialised() bool { return p.shared && len(p.recipe.Own.Defines) > 0 }

// enter keeps the driver open, if the program is.
func (p *Program) enter() error {
	if p.dev == nil {
		return errs.Nil("program")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errs.Closed("program")
	}
	return p.dev.gate.Enter()
}

// load returns the checked package of a Go program.
func (p *Program) load() (*compiler.Package, error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	if pkg := p.pkg.Value(); pkg != nil {
		return pkg, nil
	}
	pkg, err := p.recipe.Load()
	if p.pkg = weak.Make(pkg); !p.specialised() {
		p.kept = pkg
	}
	return pkg, err
}

// describe loads a new Go program, and notes what it declares.
func (p *Program) describe() (*compiler.Package, error) {
	pkg, err := p.load()
	if err != nil {
		return nil, err
	}
	p.names, p.constants = pkg.Kernels(), map[string]constant.Value{}
	maps.Copy(p.constants, pkg.Constants())
	for _, d := range pkg.Decls() {
		p.decls = append(p.decls, d.Name)
		if d.WarmOnly != "" && (d.WarmOnly == backend.CPU) != (p.dev.info.Kind == backend.CPU) {
			p.unwarmed = append(p.unwarmed, d.Name)
		}
	}
	return pkg, nil
}

func (p *Program) buildNative(ctx context.Context, exported *export.Binary) error {
	began := time.Now()
	src, err := p.recipe.NativeSource()
	if err != nil {
		return err
	}
	if p.whole, err = p.addCode(p.dev.buildCode(ctx, src, exported)); err != nil {
		return err
	}
	if p.names, err = p.whole.Program.Kernels(); err != nil {
		return err
	}
	p.constants = p.recipe.Macros()
	p.built(p.names, time.Since(began))
	for _, name := range p.names {
		p.kernels.put(name, settled(p.dev.kernels.NativeKernel(&p.whole.Code, name)))
	}
	return nil
}

// buildGo builds all declared kernels as one program of the driver's, since
// each of those has a large fixed cost.
func (p *Program) buildGo(ctx context.Context, exported *export.Binary) error {
	began := time.Now()
	pkg, err := p.describe()
	if err != nil {
		return err
	}
	module, err := pkg.Compile(ctx, p.names...)
	if err != nil {
		return err
	}
	var fit []*compiler.Kernel
	for i, k := range module.Kernels {
		if err := p.dev.refusal(k); err != nil {
			p.kernels.put(p.names[i], settled[*launch.Kernel](nil, err))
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
	if p.whole, err = p.addCode(p.dev.buildCode(ctx, lowered.Source, exported)); err != nil {
		return err
	}
	p.built(p.names, time.Since(began))
	for _, k := range fit {
		entries := k.Entries()
		p.kernels.put(entries[0].Signature.Name, settled(p.dev.kernels.GoKernel(&p.whole.Code, entries)))
	}
	return nil
}

// Kernel returns the kernel with the given name, and builds it if need be.
func (p *Program) Kernel(ctx context.Context, name string) (*launch.Kernel, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.dev.gate.Leave()
	name = strings.ReplaceAll(name, ", ", ",")
	if base, _, _ := strings.Cut(name, "["); !slices.Contains(p.names, name) && !slices.Contains(p.decls, base) {
		return nil, errs.Invalid("%s has no kernel %q, only %q", p.Name(), name, p.names)
	}
	return p.kernel(name, nil).wait(ctx)
}

// kernel builds a Go kernel by itself, unless that has begun. The caller may
// already have its source.
func (p *Program) kernel(name string, lowered *lowering) *future[*launch.Kernel] {
	d := p.dev
	return p.kernels.once(name, func() *future[*launch.Kernel] {
		return start(d.gate, func() (_ *launch.Kernel, err error) {
			if lowered == nil {
				if lowered, err = p.lower(d.gate.Context(), name); err != nil {
					return nil, err
				}
			}
			began := time.Now()
			c, err := p.addCode(d.buildCode(d.gate.Context(), lowered.Source, nil))
			if err != nil {
				return nil, err
			}
			p.built([]string{name}, lowered.took+time.Since(began))
			k, err := d.kernels.GoKernel(&c.Code, lowered.kernels[0].Entries())
			if err == nil && p.specialised() {
				runtime.AddCleanup(k, freeForgotten, weak.Make(c)) // the device may forget p
			}
			return k, err
		})
	})
}

// lower returns the source that the device builds for one Go kernel.
func (p *Program) lower(ctx context.Context, name string) (*lowering, error) {
	began := time.Now()
	pkg, err := p.load()
	if err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(pkg) // for the kernels that are being built beside this one
	module, err := pkg.Compile(ctx, name)
	if err == nil {
		err = p.dev.refusal(module.Kernels[0])
	}
	if err != nil {
		return nil, err
	}
	lowered, err := p.dev.lower(ctx, p.Name()+"."+name, module.Kernels)
	if err == nil {
		lowered.took = time.Since(began)
	}
	return lowered, err
}

// built tells any profile what some kernels took to build.
func (p *Program) built(kernels []string, took time.Duration) {
	p.dev.kernels.Queues.Profile.Built(p.Name(), kernels, took)
}

// addCode makes the result of a build a part of p.
func (p *Program) addCode(c *code, err error) (*code, error) {
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errs.Join(errs.Closed("program"), p.dev.free(c))
	}
	c.Name, p.code = p.Name(), append(p.code, c)
	return c, nil
}

// Export returns the program in its stored format.
func (p *Program) Export(ctx context.Context) (_ []byte, err error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.dev.gate.Leave()
	var binary export.Binary
	if p.dev.info.BinaryFormat != "" {
		if binary, err = start(p.dev.gate, p.binary).wait(ctx); err != nil {
			return nil, err
		}
	}
	return export.Encode(p.recipe, binary)
}

func (p *Program) binary() (export.Binary, error) {
	if p.shared { // its kernels are separate, and an export is one binary
		whole, err := p.dev.build(p.dev.gate.Context(), p.recipe, nil)
		if err != nil {
			return export.Binary{}, err
		}
		defer whole.Close()
		return whole.binary()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return export.Binary{}, errs.Closed("program")
	}
	if p.whole == nil {
		return export.Binary{}, nil
	}
	binary, err := p.whole.Program.Binary()
	return export.Binary{Format: p.dev.info.BinaryFormat, Key: p.whole.key, Code: binary}, err
}

// Close frees a program that is not the device's, once queued launches have run.
func (p *Program) Close() error {
	if p.shared || p.enter() != nil {
		return nil
	}
	defer p.dev.gate.Leave()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	var failures []error
	for _, c := range p.code {
		failures = append(failures, p.dev.free(c))
	}
	return errs.Join(failures...)
}
