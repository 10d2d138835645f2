package lockstep

import (
	"context"
	"fmt"
	"go/constant"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/registry"
)

// A Program is a set of kernels on one device.
type Program struct {
	dev     *Device
	recipe  recipe
	shared  bool              // it is the device's, and builds each kernel at first use
	pkg     *compiler.Package // nil for a native program
	names   []string
	whole   *code // what Build made of names; nil if there was nothing to build
	kernels futures[string, *Kernel]

	mu     sync.Mutex
	code   []*code // whole, and the kernels built one by one
	closed bool
}

// A sharedKey names a registered program with some constants defined.
type sharedKey struct {
	program *registry.Program
	defines string
}

// Program returns one of [Programs]: the same that its generated launchers use
// with those definitions. The device loads it once, and builds each kernel once,
// at its first use. It remembers failures too.
func (d *Device) Program(ctx context.Context, name string, defs ...Definition) (*Program, error) {
	p, err := lookup(name)
	if err != nil {
		return nil, err
	}
	return d.sharedProgram(ctx, p, defs)
}

func (d *Device) sharedProgram(ctx context.Context, registered *registry.Program, defs []Definition) (*Program, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	r := recipeOf(registered)
	r.Defaults = d.defaultsFor(r)
	for _, def := range defs {
		if err := def.applyTo(&r.Own); err != nil {
			return nil, err
		}
	}
	key := sharedKey{registered, fmt.Sprint(r.Own.Defines)} // maps print in the order of their keys
	return d.shared.once(key, func() *future[*Program] {
		return start(d, func() (*Program, error) {
			p := &Program{dev: d, recipe: r, shared: true}
			if err := p.load(); err != nil {
				return nil, err
			}
			return p, nil
		})
	}).wait(ctx)
}

// Name returns the import path of a registered program, or else its file's name.
func (p *Program) Name() string { return p.recipe.name() }

// Kernels lists the program's kernels. A generic one appears once for each
// instantiation that its directive declares.
func (p *Program) Kernels() []string { return slices.Clone(p.names) }

// Constants returns the values in force: of a Go program's marked constants, or
// of the macros defined for a native one, the device's defaults included.
func (p *Program) Constants() map[string]constant.Value {
	switch {
	case p.pkg != nil:
		return union(nil, p.pkg.Constants())
	case isC(p.recipe.Language):
		return constants(p.recipe.Own.over(p.recipe.Defaults).Defines)
	}
	return nil
}

// Origin says where [Device.Build] got the program's code.
func (p *Program) Origin() Origin {
	if p.whole == nil {
		return FromSource
	}
	return p.whole.origin
}

// Kernel returns the kernel with the given name, building it if need be. The
// name of a generic kernel has its type arguments: those of a declared
// instantiation, or any predeclared numbers, as in "halve[uint8]".
func (p *Program) Kernel(name string) (*Kernel, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.dev.leave()
	name = strings.ReplaceAll(name, ", ", ",")
	base, _, _ := strings.Cut(name, "[")
	declares := func(d *compiler.Decl) bool { return d.Name == base }
	if !slices.Contains(p.names, name) && (p.pkg == nil || !slices.ContainsFunc(p.pkg.Decls(), declares)) {
		return nil, invalid("%s has no kernel %q, only %q", p.Name(), name, p.names)
	}
	return p.kernel(name, nil).wait(context.Background())
}

// enter keeps the driver open, if the program is.
func (p *Program) enter() error {
	if p == nil || p.dev == nil {
		return invalid("the program is nil")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return closed("program")
	}
	return p.dev.enter()
}

// kernel builds a Go kernel by itself, unless that has begun. The caller may
// already have its source.
func (p *Program) kernel(name string, lowered *lowering) *future[*Kernel] {
	return p.kernels.once(name, func() *future[*Kernel] {
		return start(p.dev, func() (*Kernel, error) {
			if lowered == nil {
				var err error
				if lowered, err = p.lower(p.dev.life, name); err != nil {
					return nil, err
				}
			}
			c, err := p.addCode(p.dev.life, lowered.Source, nil)
			if err != nil {
				return nil, err
			}
			return p.dev.newGoKernel(c, lowered.kernels[0])
		})
	})
}

// lower returns the source that the device builds for one Go kernel.
func (p *Program) lower(ctx context.Context, name string) (*lowering, error) {
	module, err := p.pkg.Compile(ctx, name)
	if err == nil {
		err = p.dev.refusal(&module.Kernels[0].Entries()[0].Signature)
	}
	if err != nil {
		return nil, err
	}
	return p.dev.lower(ctx, p.Name()+"."+name, module.Kernels)
}

// addCode builds src as a part of p.
func (p *Program) addCode(ctx context.Context, src backend.Source, export *exportedBinary) (*code, error) {
	c, err := p.dev.buildCode(ctx, src, export)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, together(closed("program"), p.dev.retire(c))
	}
	p.code = append(p.code, c)
	return c, nil
}

// Close frees the program and its kernels, once queued launches have run. On a
// program from [Device.Program] it does nothing.
func (p *Program) Close() error {
	if p == nil || p.shared || p.enter() != nil {
		return nil
	}
	defer p.dev.leave()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	var errs []error
	for _, c := range p.code {
		errs = append(errs, p.dev.retire(c))
	}
	return together(errs...)
}
