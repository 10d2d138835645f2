package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/registry"
)

// Progress says how far a warm-up has come, as lockstep.WarmProgress does.
type Progress struct {
	Program, Kernel string
	Done, Total     int
}

// A warmUp is one kernel on its way through Warm.
type warmUp struct {
	program *Program
	kernel  string
	sources map[*part]*lowering // of the parts that are still to be built
	weight  int
}

// Warm builds every entry point of the declared kernels of programs, in parallel. It
// calls onProgress, which may be nil, when the amount of work is known and after each
// kernel, one call at a time. It goes on past failures and returns them all.
func (d *Device) Warm(ctx context.Context, chosen []*registry.Program, onProgress func(Progress)) error {
	if err := d.gate.Enter(); err != nil {
		return err
	}
	defer d.gate.Leave()
	var failures []error
	programs, loadErrs := make([]*Program, len(chosen)), make([]error, len(chosen))
	inParallel(ctx, len(chosen), func(i int) {
		programs[i], loadErrs[i] = d.Shared(ctx, chosen[i], nil)
	})
	var work []warmUp
	for i, p := range programs {
		if p == nil {
			failures = append(failures, failure(ctx, chosen[i].Name, loadErrs[i]))
			continue
		}
		for _, name := range p.names {
			if base, _, _ := strings.Cut(name, "["); !slices.Contains(p.unwarmed, base) {
				work = append(work, warmUp{program: p, kernel: name})
			}
		}
	}

	inParallel(ctx, len(work), func(i int) { work[i].weigh(ctx) })
	var progress Progress
	for _, w := range work {
		progress.Total += w.weight
	}
	var reporting sync.Mutex
	report := func(program, kernel string, weight int) {
		reporting.Lock()
		defer reporting.Unlock()
		progress = Progress{program, kernel, progress.Done + weight, progress.Total}
		if onProgress != nil && ctx.Err() == nil {
			onProgress(progress)
		}
	}
	report("", "", 0)

	buildErrs := make([]error, len(work))
	inParallel(ctx, len(work), func(i int) {
		w := &work[i]
		buildErrs[i] = failure(ctx, w.program.Name()+"."+w.kernel, w.build(ctx))
		report(w.program.Name(), w.kernel, w.weight)
	})
	return errs.Join(append(append(failures, buildErrs...), ctx.Err())...)
}

// weigh takes a kernel as far as the driver's compiler, and estimates what is
// left by the length of its text. If that fails, building it will say why.
func (w *warmUp) weigh(ctx context.Context) {
	k, _ := w.program.kernel(w.kernel).wait(ctx)
	w.sources = map[*part]*lowering{}
	for _, p := range k.parts {
		m := p.unbuilt()
		if m == nil || ctx.Err() != nil {
			continue
		}
		src, err := p.lower(m)
		if err != nil {
			continue
		}
		w.sources[p], src.warming = src, true
		if w.program.dev.cached(src.Source) == nil {
			const fixedCost = 4 << 10 // of any build, in bytes of text
			w.weight += fixedCost + len(src.Text)
		}
	}
}

// build builds the kernel's parts in turn, since the cores are busy with other kernels.
func (w *warmUp) build(ctx context.Context) error {
	defer clear(w.sources)
	k, err := w.program.kernel(w.kernel).wait(ctx)
	for _, p := range k.parts {
		_, failed := p.build(w.sources[p]).wait(ctx)
		if err = cmp.Or(err, failed); ctx.Err() != nil {
			break
		}
	}
	return err
}

// failure names what failed, unless that was only cancelled.
func failure(ctx context.Context, name string, err error) error {
	if err == nil || errors.Is(err, ctx.Err()) {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// inParallel calls f for each number below n, on all cores, until ctx is cancelled.
func inParallel(ctx context.Context, n int, f func(int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				f(i)
			}
		})
	}
	wg.Wait()
}
