// Package compiler turns Go source into kernels for every target:
//
//	source -> frontend -> lower -> opt -> the JIT
//	                          |        \-> gpu -> ptx or clc
//	                          \-> the reference interpreter
//
// Constants are folded and printed with the host's floats, so every stage runs
// inside [fpmode.Do].
//
// It imports its own subpackages, backend, sources, sealed, softfloat and fpmode. It uses the
// interpreter to compute tables.
package compiler

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/frontend"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/gpu"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/lower"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/sealed"
)

type (
	// Config says what to load.
	Config = frontend.Config
	// A Decl is a kernel as the source declares it.
	Decl = frontend.Decl
	// An Instance is a generic kernel with its type arguments.
	Instance = frontend.Instance
)

// ViewOf returns the element type and the number of axes of one of package kernel's
// views. For other types the rank is zero.
func ViewOf(t types.Type) (elem types.Type, rank int) { return frontend.ViewOf(t) }

// ErrInternal marks a fault of the compiler itself, not of the source.
var ErrInternal = errors.New("internal compiler error")

// A Package is type-checked kernel code. It is safe for concurrent use.
type Package struct{ front *frontend.Package }

// Load parses and checks a package. Problems in it come as a [backend.SourceError].
func Load(cfg Config) (_ *Package, err error) {
	defer contain(&err)
	front, err := fpmode.Try(func() (*frontend.Package, error) { return frontend.Load(cfg) })
	if err != nil {
		return nil, err
	}
	return &Package{front}, nil
}

// contain, when deferred, keeps a bug in the compiler from ending the program.
func contain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%w, please report it: %v\n%s", ErrInternal, r, debug.Stack())
	}
}

// Types returns the package as the type checker sees it.
func (p *Package) Types() *types.Package { return p.front.Types }

// Decls returns the kernels as declared, in source order.
func (p *Package) Decls() []*Decl { return p.front.Decls }

// Constants returns the constants marked //lockstep:const, with the values in force.
func (p *Package) Constants() map[string]constant.Value { return maps.Clone(p.front.Constants) }

// Kernels returns the names of the kernels that are not generic, and of the
// instances that directives declare.
func (p *Package) Kernels() []string { return p.front.Kernels() }

// A Module is a set of compiled kernels.
type Module struct {
	sealed.Mark
	Kernels []*Kernel

	only  *ir.Kernel       // if set, the one entry point; see [Kernel.Alone]
	units backend.Features // see [Module.On]
}

// A Kernel is one kernel in its two final forms, which must not be changed.
// Their signatures differ only in Needs and PrivateBytes.
type Kernel struct {
	Plain     *ir.Kernel // for the reference interpreter
	Optimized *ir.Kernel // for everything else
	Variants  []Variant  // the fastest first; see [Module.AddGPUVariants]

	// Position finds the source of a value.
	Position func(token.Pos) backend.Position
}

// entries returns the module's entry points.
func (m *Module) entries() (all []*ir.Kernel) {
	if m.only != nil {
		return []*ir.Kernel{m.only}
	}
	for _, k := range m.Kernels {
		all = append(all, k.Optimized)
		for _, v := range k.Variants {
			all = append(all, v.Kernel)
		}
	}
	return all
}

// Signatures describes the entry points: each optimised kernel, and its variants.
func (m *Module) Signatures() (all []backend.Signature) {
	for _, k := range m.entries() {
		all = append(all, k.Signature())
	}
	return all
}

// Compile compiles the named kernels. Beside its declared instances, a generic
// kernel takes any of Go's numeric types, as in "halve[uint16]". Problems in the
// source come as one [backend.SourceError], with the first of each kernel.
func (p *Package) Compile(ctx context.Context, names ...string) (*Module, error) {
	m, errs := &Module{Kernels: make([]*Kernel, len(names))}, make([]error, len(names))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		g.Go(func() error {
			k := &Kernel{Position: p.front.Position}
			m.Kernels[i], errs[i] = k, p.compile(ctx, name, func(stage string, form *ir.Kernel) {
				if k.Optimized = form; stage == plainStage {
					k.Plain = form
				}
			})
			return nil
		})
	}
	_ = g.Wait() // the errors are in errs, in order

	all := &backend.SourceError{}
	for _, err := range errs {
		source, ok := errors.AsType[*backend.SourceError](err)
		if err != nil && !ok {
			return nil, err
		}
		if ok && !slices.Contains(all.Diagnostics, source.Diagnostics[0]) {
			all.Diagnostics = append(all.Diagnostics, source.Diagnostics...)
		}
	}
	if all.Diagnostics != nil {
		return nil, all
	}
	return m, nil
}

// CheckInitializers refuses a package-level variable whose initializer writes to a
// table. Go runs them all, and a device only those of the tables that it reads.
func (p *Package) CheckInitializers(ctx context.Context) (err error) {
	defer contain(&err)
	for _, k := range fpmode.Get(func() []*ir.Kernel { return p.front.Initializers(p.evaluate) }) {
		if _, err := run(ctx, k, lower.CheckInitializer, p.passContext(frontend.MaxTypeBytes), ignore); err != nil {
			return err
		}
	}
	return nil
}

const frontStage = "front"

var (
	pipeline   = slices.Concat(lower.Passes, opt.Passes)
	plainStage = lower.Passes[len(lower.Passes)-1].Name
)

// Stages returns the names that [Package.Dump] takes, in order.
func Stages() []string {
	names := []string{frontStage}
	for _, p := range slices.Concat(pipeline, []passes.Pass{opt.UnitStrides, gpu.DisjointBuffers}, opt.Prove, gpu.Prepare, gpu.Widen, gpu.Narrow) {
		names = append(names, p.Name)
	}
	return names
}

// Dump returns a kernel's IR after the named stage. Past "optimized", that is of
// its fastest variant for a GPU.
func (p *Package) Dump(name, stage string) (text string, err error) {
	if !slices.Contains(Stages(), stage) {
		return "", fmt.Errorf("there is no stage %q; there are %s", stage, strings.Join(Stages(), ", "))
	}
	var last *ir.Kernel
	observe := func(s string, k *ir.Kernel) {
		if last = k; s == stage {
			text = fpmode.Get(k.String)
		}
	}
	if err = p.compile(context.Background(), name, observe); err == nil && text == "" {
		_, err = gpuVariants(context.Background(), last, observe)
	}
	return text, err
}

// An observer is shown a kernel after each stage.
type observer func(stage string, k *ir.Kernel)

func ignore(string, *ir.Kernel) {}

func (p *Package) compile(ctx context.Context, name string, observe observer) (err error) {
	defer contain(&err)
	lowered, err := fpmode.Try(func() (*frontend.Lowered, error) { return p.front.Lower(name, p.evaluate) })
	if err != nil {
		return err
	}
	lowered.Symbol = symbol(name)
	observe(frontStage, lowered.Kernel)
	c := p.passContext(lower.MaxPrivateBytes)
	c.Waived = lowered.Waived
	_, err = run(ctx, lowered.Kernel, pipeline, c, observe)
	return err
}

func (p *Package) passContext(maxPrivateBytes int) *passes.Context {
	return &passes.Context{Errorf: p.front.Errorf, Where: p.front.Where, MaxPrivateBytes: maxPrivateBytes}
}

func run(ctx context.Context, k *ir.Kernel, list []passes.Pass, c *passes.Context, observe observer) (_ *ir.Kernel, err error) {
	for _, pass := range list {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if fpmode.Do(func() { k, err = pass.Run(k, c) }); err != nil {
			return nil, err
		}
		// Verifying costs a few percent, and turns wrong code into an error.
		if err := ir.Verify(k); err != nil {
			return nil, fmt.Errorf("%w: kernel %s after %s: %w", ErrInternal, k.Name, pass.Name, err)
		}
		observe(pass.Name, k)
	}
	return k, nil
}

// maxTableJumps bounds the computing of one table, to about a second.
const maxTableJumps = 1 << 23

// evaluate computes a table.
func (p *Package) evaluate(k *ir.Kernel, data []byte) error {
	k, err := run(context.Background(), k, lower.Passes, p.passContext(frontend.MaxTypeBytes), ignore)
	if err != nil {
		return err
	}
	return interp.RunOnce(k, data, maxTableJumps)
}

// symbol returns a kernel's name in emitted code: plain ASCII, apart from every
// keyword, and different for different names.
func symbol(name string) string {
	const longest = 48
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if plain == name && len(name) <= longest {
		return "go_" + name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("go%x_%s", sum[:6], strings.TrimRight(plain[:min(len(plain), longest)], "_"))
}
