package compiler

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/gpu"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/opt"
)

// A Variant is faster code for those launches of a kernel that its guard admits.
// It takes the same arguments, and gives the same results and faults.
type Variant struct {
	*ir.Kernel
	Guard *guard.Guard
	// Fallback is set if it is the general code, but for contiguous views.
	Fallback bool
}

// maxVaried is the number of values past which a kernel gets no variants. They
// would multiply a compile time that is long already.
const maxVaried = 1 << 14

// worthVarying reports whether k has a check or an access, which a variant could make cheaper.
func worthVarying(k *ir.Kernel) (worth bool) {
	k.Body.Walk(func(v *ir.Value) { worth = worth || v.Op == ir.Check || v.Op.IsAccess() })
	return worth && k.NumValues() <= maxVaried
}

// A specialisation is the start of a line of variants: a kernel, and what it assumes.
type specialisation struct {
	*ir.Kernel
	*passes.Context
}

// specialise returns k as each of the passes makes it for some layout of its views,
// and then k for any strides. If strides do not matter to k, it returns only that.
func specialise(ctx context.Context, k *ir.Kernel, observe observer, layouts ...passes.Pass) (all []specialisation, err error) {
	for pass := range slices.Chunk(layouts, 1) {
		c := &passes.Context{Guard: guard.NewBuilder(k)}
		special, err := run(ctx, k, pass, c, observe)
		if err != nil {
			return nil, err
		}
		if special != k {
			all = append(all, specialisation{special, c})
		}
	}
	return append(all, specialisation{k, &passes.Context{Guard: guard.NewBuilder(k)}}), nil
}

// withDisjoint puts one more start ahead of the others, if the pass for disjoint buffers
// changes the first.
func withDisjoint(ctx context.Context, starts []specialisation, pass passes.Pass, observe observer) ([]specialisation, error) {
	c := &passes.Context{Guard: starts[0].Guard.Clone()}
	disjoint, err := run(ctx, starts[0].Kernel, []passes.Pass{pass}, c, observe)
	if err != nil || disjoint == starts[0].Kernel {
		return starts, err
	}
	return slices.Insert(starts, 0, specialisation{disjoint, c}), nil
}

// CPUVariants returns k's variants for the JIT, the fastest first. The JIT gathers
// wherever it does not know a stride, so it gets more layouts than a GPU does.
func (k *Kernel) CPUVariants(ctx context.Context) (variants []Variant, err error) {
	defer contain(&err)
	layouts := []passes.Pass{opt.UnitStrides}
	if more := opt.OneTransposed(k.Optimized); len(more)*k.Optimized.NumValues() <= maxVaried/2 {
		layouts = append(layouts, more...)
	}
	starts, err := specialise(ctx, k.Optimized, ignore, layouts...)
	if err != nil {
		return nil, err
	}
	add := func(v Variant) {
		v.Symbol = fmt.Sprintf("v%d_%s", len(variants)+1, v.Symbol)
		variants = append(variants, v)
	}
	fallback := Variant{starts[0].Kernel, starts[0].Guard.Guard(), true}
	if !worthVarying(k.Optimized) {
		starts = nil
	} else if starts, err = withDisjoint(ctx, starts, opt.DisjointBuffers(nil), ignore); err != nil {
		return nil, err
	}
	for _, s := range starts {
		proved, err := run(ctx, s.Kernel, opt.Prove, s.Context, ignore)
		if err != nil {
			return nil, err
		}
		add(Variant{Kernel: proved, Guard: s.Guard.Guard()})
	}
	if fallback.Kernel != k.Optimized {
		add(fallback)
	}
	return variants, nil
}

// AddGPUVariants gives the kernels their variants, which become further entry
// points of the module.
func (m *Module) AddGPUVariants(ctx context.Context) error {
	return m.addEach(ctx, func(ctx context.Context, k *ir.Kernel) ([]Variant, error) { return gpuVariants(ctx, k, ignore) })
}

func (m *Module) addEach(ctx context.Context, variants func(context.Context, *ir.Kernel) ([]Variant, error)) error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range m.Kernels {
		g.Go(func() (err error) {
			if worthVarying(k.Optimized) {
				k.Variants, err = variants(ctx, k.Optimized)
			}
			return err
		})
	}
	return g.Wait()
}

// serialVariants returns the variants of k for a C compiler that vectorises a loop over its
// threads, the fastest first.
func serialVariants(ctx context.Context, k *ir.Kernel) (variants []Variant, err error) {
	defer contain(&err)
	starts, err := specialise(ctx, k, ignore, opt.UnitStrides)
	if err != nil {
		return nil, err
	}
	last := starts[len(starts)-1]
	cautious := specialisation{last.Kernel, &passes.Context{Guard: last.Guard.Clone()}}
	cautious.Guard.Cautious = true
	if starts, err = withDisjoint(ctx, starts, opt.DisjointBuffers(mayOverlap), ignore); err != nil {
		return nil, err
	}
	for _, s := range append(starts, cautious) {
		if s == cautious && !last.Guard.HasDoubts() {
			break
		}
		proved, err := run(ctx, s.Kernel, opt.Prove, s.Context, ignore)
		if err != nil {
			return nil, err
		}
		proved.Symbol = fmt.Sprintf("v%d_%s", len(variants)+1, k.Symbol)
		proved.TileWidth = gpu.SerialTileWidth(proved)
		variants = append(variants, Variant{Kernel: proved, Guard: s.Guard.Guard()})
	}
	return variants, nil
}

// mayOverlap reports whether k writes a buffer and has another.
func mayOverlap(k *ir.Kernel) bool {
	buffers, writes := 0, false
	for _, p := range k.Params {
		if p.Buffer {
			buffers, writes = buffers+1, writes || p.Writes
		}
	}
	return buffers > 1 && writes
}

// gpuVariants returns the variants of k, the fastest first.
func gpuVariants(ctx context.Context, k *ir.Kernel, observe observer) (_ []Variant, err error) {
	defer contain(&err)
	drafts, err := gpuDrafts(ctx, k, observe)
	if err != nil {
		return nil, err
	}
	variants := make([]Variant, len(drafts))
	var g errgroup.Group
	for i, d := range drafts {
		observe := observe
		if i < len(drafts)-1 {
			observe = ignore
		}
		g.Go(func() (err error) {
			defer contain(&err)
			narrowed, err := run(ctx, d.Kernel, gpu.Narrow, d.Context, observe)
			if err == nil {
				narrowed.Symbol = fmt.Sprintf("v%d_%s", i+1, narrowed.Symbol)
				variants[i] = Variant{Kernel: narrowed, Guard: d.Guard.Guard()}
			}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	bold := variants
	if last := len(drafts) - 1; drafts[last].Guard.Cautious {
		bold = variants[:last]
	}
	slices.Reverse(bold)
	return variants, nil
}

// gpuDrafts returns the variants of k as they are before [gpu.Narrow], the slowest first. If one
// keeps the doubtful checks, it follows the others.
func gpuDrafts(ctx context.Context, k *ir.Kernel, observe observer) (drafts []specialisation, err error) {
	starts, err := specialise(ctx, k, observe, opt.UnitStrides)
	if err == nil {
		starts, err = withDisjoint(ctx, starts, gpu.DisjointBuffers, observe)
	}
	if err != nil {
		return nil, err
	}
	prepare := slices.Concat(opt.Prove, gpu.Prepare)
	last := starts[len(starts)-1]
	cautious := &passes.Context{Guard: last.Guard.Clone()}
	cautious.Guard.Cautious = true
	for _, s := range slices.Backward(starts[1:]) {
		proved, err := run(ctx, s.Kernel, prepare, s.Context, ignore)
		if drafts = append(drafts, specialisation{proved, s.Context}); err == nil && s == last {
			drafts, err = withTransposing(ctx, drafts, k)
		}
		if err != nil {
			return nil, err
		}
	}
	proved, err := run(ctx, starts[0].Kernel, prepare, starts[0].Context, observe)
	if err != nil {
		return nil, err
	}
	best, plain := specialisation{proved, starts[0].Context}, starts[0].Guard
	for pass := range slices.Chunk(gpu.Widen, 1) {
		wide := &passes.Context{Guard: plain.Clone()}
		widened, err := run(ctx, proved, pass, wide, observe)
		if err != nil {
			return nil, err
		}
		if widened == proved {
			continue
		}
		if len(wide.Guard.Preconditions()) > len(plain.Preconditions()) {
			drafts = append(drafts, best) // for the launches that fail the new preconditions
		}
		best = specialisation{widened, wide}
	}
	if drafts = append(drafts, best); !last.Guard.HasDoubts() {
		return drafts, nil
	}
	// One more variant keeps the doubtful checks, and is still faster than the general code.
	proved, err = run(ctx, last.Kernel, prepare, cautious, ignore)
	return append(drafts, specialisation{proved, cautious}), err
}

// withTransposing appends a draft for the launches that write rows, but read a transposed view. It does so
// only for a kernel without loops, and if coarsening lets each thread store several results at once.
func withTransposing(ctx context.Context, drafts []specialisation, k *ir.Kernel) ([]specialisation, error) {
	readsMatrix := func(p backend.Param) bool { return p.Rank > 1 && p.Reads && !p.Writes }
	if k.UsesGroups || !slices.ContainsFunc(k.Params, readsMatrix) || k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Loop }) {
		return drafts, nil
	}
	c := &passes.Context{Guard: guard.NewBuilder(k)}
	coarse, err := run(ctx, k, slices.Concat([]passes.Pass{opt.UnitStridesOfResults}, opt.Prove, gpu.Prepare, []passes.Pass{gpu.Coarsen}), c, ignore)
	if err != nil || coarse.Coarsening == 0 {
		return drafts, err
	}
	return append(drafts, specialisation{coarse, c}), nil
}
