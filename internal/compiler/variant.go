package compiler

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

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

// specialise returns k for views whose last axis is contiguous, and then k for any
// strides. If strides do not matter to k, the two are one.
func specialise(ctx context.Context, k *ir.Kernel, observe observer) ([]specialisation, error) {
	c := &passes.Context{Guard: guard.NewBuilder(k)}
	unit, err := run(ctx, k, []passes.Pass{opt.UnitStrides}, c, observe)
	if unit == k {
		return []specialisation{{k, c}}, err
	}
	return []specialisation{{unit, c}, {k, &passes.Context{Guard: guard.NewBuilder(k)}}}, err
}

// CPUVariants returns k's variants for the JIT, the fastest first.
func (k *Kernel) CPUVariants(ctx context.Context) (variants []Variant, err error) {
	defer contain(&err)
	starts, err := specialise(ctx, k.Optimized, ignore)
	if err != nil {
		return nil, err
	}
	for _, s := range starts {
		v := s.Kernel
		if worthVarying(k.Optimized) {
			if v, err = run(ctx, v, opt.Prove, s.Context, ignore); err != nil {
				return nil, err
			}
		}
		if v != k.Optimized { // even a large kernel needs unit strides, or it would gather
			v.Symbol = fmt.Sprintf("v%d_%s", len(variants)+1, v.Symbol)
			variants = append(variants, Variant{v, s.Guard.Guard()})
		}
	}
	return variants, nil
}

// AddGPUVariants gives the kernels their variants, which become further entry
// points of the module.
func (m *Module) AddGPUVariants(ctx context.Context) error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range m.Kernels {
		g.Go(func() (err error) {
			if worthVarying(k.Optimized) {
				k.Variants, err = gpuVariants(ctx, k.Optimized, ignore)
			}
			return err
		})
	}
	return g.Wait()
}

// gpuVariants returns the variants of k, the fastest first.
func gpuVariants(ctx context.Context, k *ir.Kernel, observe observer) (variants []Variant, err error) {
	defer contain(&err)
	add := func(k *ir.Kernel, c *passes.Context) error {
		k, err := run(ctx, k, gpu.Narrow, c, observe)
		if err == nil {
			k.Symbol = fmt.Sprintf("v%d_%s", len(variants)+1, k.Symbol)
			variants = slices.Insert(variants, 0, Variant{k, c.Guard.Guard()})
		}
		return err
	}
	starts, err := specialise(ctx, k, observe)
	if err != nil {
		return nil, err
	}
	prepare := slices.Concat(opt.Prove, gpu.Prepare)
	for _, strided := range starts[1:] {
		proved, err := run(ctx, strided.Kernel, prepare, strided.Context, ignore)
		if err == nil {
			err = add(proved, strided.Context)
		}
		if err != nil {
			return nil, err
		}
	}
	c := starts[0].Context
	proved, err := run(ctx, starts[0].Kernel, prepare, c, observe)
	if err != nil {
		return nil, err
	}
	best, plain := proved, c.Guard.Clone()
	for pass := range slices.Chunk(gpu.Widen, 1) {
		wide := &passes.Context{Guard: plain.Clone()}
		widened, err := run(ctx, proved, pass, wide, observe)
		if err == nil && widened != proved && len(wide.Guard.Preconditions()) > len(plain.Preconditions()) {
			err = add(best, c) // for the launches that fail the new preconditions
		}
		if err != nil {
			return nil, err
		}
		if widened != proved {
			best, c = widened, wide
		}
	}
	if err := add(best, c); err != nil {
		return nil, err
	}
	return variants, nil
}
