package program

import (
	"context"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/clock"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// A kernel can be launched, though the driver may not have built it yet.
type kernel struct {
	*launch.Kernel
	parts []*part // none if it was built with the rest of its program
}

// A part is those entry points of a Go kernel that the driver builds at once. For a
// GPU and for PoCL that is each by itself, since most programs run only one.
type part struct {
	code   *code
	kernel string

	mu     sync.Mutex
	module *compiler.Module // until the build begins
	built  *future[[]*launch.Built]
}

// kernel compiles a Go kernel by itself, unless that has begun.
func (p *Program) kernel(name string) *future[kernel] {
	return p.kernels.once(name, func() *future[kernel] {
		return start(p.dev.gate, func() (kernel, error) { return p.compile(p.dev.gate.Context(), name) })
	})
}

// compile takes a Go kernel as far as a launch needs to choose its entry point.
func (p *Program) compile(ctx context.Context, name string) (kernel, error) {
	d, began := p.dev, clock.Now()
	pkg, err := p.load()
	if err != nil {
		return kernel{}, err
	}
	defer runtime.KeepAlive(pkg) // for the kernels that are being compiled beside this one
	module, err := pkg.Compile(ctx, name)
	if err != nil {
		return kernel{}, err
	}
	if err := d.refusal(module.Kernels[0]); err != nil {
		return kernel{}, err
	}
	if err := module.AddVariants(ctx, d.traits.Variants); err != nil {
		return kernel{}, err
	}
	c, err := p.newCode()
	if err != nil {
		return kernel{}, err
	}
	d.built(c.Name, []string{name}, clock.Now()-began)
	d.emulates(c.Name, module.Kernels[0])

	entries := module.Kernels[0].Entries()
	parts := []*part{{code: c, kernel: name, module: module}}
	if d.traits.Variants == backend.GPUVariants || d.traits.Variants == backend.SerialVariants {
		parts = make([]*part, len(entries))
		for i := range parts {
			parts[i] = &part{code: c, kernel: name, module: module.Kernels[0].Alone(i)}
		}
	}
	each := len(entries) / len(parts)
	k := d.kernels.LazyKernel(&c.Code, entries, func(ctx context.Context, index int) (*launch.Built, error) {
		built, err := parts[index/each].build(nil).wait(ctx)
		if err != nil {
			return nil, err
		}
		return built[index%each], nil
	})
	if p.specialised() {
		runtime.AddCleanup(k, freeForgotten, weak.Make(c)) // the device may forget p
	}
	return kernel{k, parts}, nil
}

// buildAll builds what launches have not.
func (k kernel) buildAll(ctx context.Context) error {
	for _, p := range k.parts {
		p.build(nil)
	}
	for _, p := range k.parts {
		if _, err := p.build(nil).wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// unbuilt returns p's module, or nil if its build has begun.
func (p *part) unbuilt() *compiler.Module {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.module
}

// A lowering is the source that the device builds for a part.
type lowering struct {
	backend.Source
	took    time.Duration
	warming bool // it is built for later runs too
}

func (p *part) lower(m *compiler.Module) (*lowering, error) {
	began := clock.Now()
	src, err := p.code.dev.lower(p.code.Name+"."+p.kernel, m)
	if err != nil {
		return nil, err
	}
	return &lowering{Source: src, took: clock.Now() - began}, nil
}

// build has the driver build p, unless that has begun. The caller may already have
// its source.
func (p *part) build(src *lowering) *future[[]*launch.Built] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.module; m != nil {
		p.module, p.built = nil, start(p.code.dev.gate, func() (_ []*launch.Built, err error) {
			if src == nil {
				if src, err = p.lower(m); err != nil {
					return nil, err
				}
			}
			return p.load(m, src)
		})
	}
	return p.built
}

// load gives src to the driver, and returns the entry points of m.
func (p *part) load(m *compiler.Module, src *lowering) ([]*launch.Built, error) {
	d, began := p.code.dev, clock.Now()
	a, err := d.buildArtifact(d.gate.Context(), src.Source, nil)
	if err != nil {
		return nil, err
	}
	if src.warming || !d.traits.OwnCache {
		d.store(src.Source, a)
	}
	var built []*launch.Built
	for _, sig := range m.Signatures() {
		b, err := p.code.Lookup(a.Program, src.Language, p.kernel, sig.Symbol)
		if err != nil {
			return nil, errs.Join(err, a.Close())
		}
		built = append(built, b)
	}
	d.built(p.code.Name, []string{p.kernel}, src.took+clock.Now()-began)
	return built, p.code.add(a)
}
