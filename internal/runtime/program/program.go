package program

import (
	"context"
	"go/constant"
	"maps"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/clock"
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
	whole     *artifact // what Build made of names; nil if there was nothing to build
	kernels   futures[string, kernel]
	bindings  sync.Map // *Launcher to []binding

	// The checked package takes megabytes, and only building needs it. So that of a
	// specialised program is left to the garbage collector, and loaded again if need be.
	loading sync.Mutex
	pkg     weak.Pointer[compiler.Package]
	kept    *compiler.Package

	mu     sync.Mutex
	code   []*code // that of whole, and of each kernel that is built by itself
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
	load := p.recipe.Load
	if p.shared {
		load = p.recipe.LoadLazily
	}
	pkg, err := load()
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
		if d.WarmOnly != "" && (d.WarmOnly == backend.CPU) != (p.dev.info.Kind == backend.CPU) || d.WarmNeeds != 0 && d.WarmNeeds&p.dev.info.Has == 0 {
			p.unwarmed = append(p.unwarmed, d.Name)
		}
	}
	return pkg, nil
}

func (p *Program) buildNative(ctx context.Context, exported *export.Binary) error {
	began := clock.Now()
	src, err := p.recipe.NativeSource()
	if err != nil {
		return err
	}
	c, err := p.buildWhole(ctx, src, exported)
	if err != nil {
		return err
	}
	if p.names, err = p.whole.Kernels(); err != nil {
		return err
	}
	p.constants = p.recipe.Macros()
	p.dev.built(p.Name(), p.names, clock.Now()-began)
	for _, name := range p.names {
		k, err := p.dev.kernels.NativeKernel(c, name)
		p.put(name, k, err)
	}
	return nil
}

// buildGo builds all declared kernels as one program of the driver's, since
// each of those has a large fixed cost.
func (p *Program) buildGo(ctx context.Context, exported *export.Binary) error {
	began := clock.Now()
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
			p.put(p.names[i], nil, err)
		} else {
			fit = append(fit, k)
		}
	}
	if len(fit) == 0 {
		return nil
	}
	module = &compiler.Module{Kernels: fit}
	if err := module.AddVariants(ctx, p.dev.traits.Variants); err != nil {
		return err
	}
	src, err := p.dev.lower(p.Name(), module)
	if err != nil {
		return err
	}
	c, err := p.buildWhole(ctx, src, exported)
	if err != nil {
		return err
	}
	p.dev.built(p.Name(), p.names, clock.Now()-began)
	for _, k := range fit {
		p.dev.emulates(p.Name(), k)
		entries := k.Entries()
		built, err := p.dev.kernels.GoKernel(c, entries)
		p.put(entries[0].Signature.Name, built, err)
	}
	return nil
}

// Kernel returns the kernel with the given name, and builds all of it if need be.
func (p *Program) Kernel(ctx context.Context, name string) (*launch.Kernel, error) {
	k, err := p.find(ctx, name)
	if err == nil {
		err = k.buildAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	return k.Kernel, nil
}

// find is like Kernel, but leaves each entry point to the first launch that runs it.
func (p *Program) find(ctx context.Context, name string) (kernel, error) {
	if err := p.enter(); err != nil {
		return kernel{}, err
	}
	defer p.dev.gate.Leave()
	name = strings.ReplaceAll(name, ", ", ",")
	if base, _, _ := strings.Cut(name, "["); !slices.Contains(p.names, name) && !slices.Contains(p.decls, base) {
		return kernel{}, errs.Invalid("%s has no kernel %q, only %q", p.Name(), name, p.names)
	}
	return p.kernel(name).wait(ctx)
}

// newCode returns a place for artifacts, which is freed with p.
func (p *Program) newCode() (*code, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errs.Closed("program")
	}
	c := &code{Code: launch.Code{Name: p.Name()}, dev: p.dev}
	p.code = append(p.code, c)
	p.dev.code.Add(c)
	return c, nil
}

// buildWhole builds the source of all p's declared kernels.
func (p *Program) buildWhole(ctx context.Context, src backend.Source, exported *export.Binary) (*launch.Code, error) {
	c, err := p.newCode()
	if err != nil {
		return nil, err
	}
	if p.whole, err = p.dev.buildArtifact(ctx, src, exported); err != nil {
		return nil, err
	}
	p.dev.store(src, p.whole)
	c.Program, c.Language = p.whole.Program, src.Language
	return &c.Code, c.add(p.whole)
}

// put adds a kernel that was built with the rest, or the reason why it was not.
func (p *Program) put(name string, k *launch.Kernel, err error) {
	p.kernels.put(name, settled(kernel{Kernel: k}, err))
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
	binary, err := p.whole.Binary()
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
