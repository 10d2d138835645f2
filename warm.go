package lockstep

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/registry"
)

// WarmOptions say what [Device.Warm] builds.
type WarmOptions struct {
	Programs   []string // some of [Programs]; nil means all
	LikelyOnly bool     // skip those not marked as likely to be used

	// Progress, if set, is called when the amount of work is known, and after
	// each kernel. The calls come one at a time.
	Progress func(WarmProgress)
}

// WarmProgress says how far a warm-up has come. Done and Total measure the code
// that was neither built nor cached, so Total is zero if all of it was.
type WarmProgress struct {
	Program, Kernel string // the one just finished; empty in the first call
	Done, Total     int
}

// A warming is one kernel on its way through Warm.
type warming struct {
	program *Program
	kernel  string
	source  *lowering // nil if it is already being built, or cannot be
	weight  int
}

// Warm builds the declared kernels of registered programs, in parallel, so that
// their first launches need not. That fills the disk cache for later runs too.
// It goes on past failures and returns them all.
func (d *Device) Warm(ctx context.Context, opts WarmOptions) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	chosen, errs := opts.choose()

	programs, loadErrs := make([]*Program, len(chosen)), make([]error, len(chosen))
	inParallel(ctx, len(chosen), func(i int) {
		programs[i], loadErrs[i] = d.sharedProgram(ctx, chosen[i], nil)
	})
	var work []warming
	for i, p := range programs {
		if p == nil {
			errs = append(errs, failure(ctx, chosen[i].Name, loadErrs[i]))
			continue
		}
		for _, name := range p.names {
			work = append(work, warming{program: p, kernel: name})
		}
	}

	inParallel(ctx, len(work), func(i int) { work[i].weigh(ctx) })
	var progress WarmProgress
	for _, w := range work {
		progress.Total += w.weight
	}
	var reporting sync.Mutex
	report := func(program, kernel string, weight int) {
		reporting.Lock()
		defer reporting.Unlock()
		progress = WarmProgress{program, kernel, progress.Done + weight, progress.Total}
		if opts.Progress != nil && ctx.Err() == nil {
			opts.Progress(progress)
		}
	}
	report("", "", 0)

	buildErrs := make([]error, len(work))
	inParallel(ctx, len(work), func(i int) {
		w := &work[i]
		_, err := w.program.kernel(w.kernel, w.source).wait(ctx)
		w.source, buildErrs[i] = nil, failure(ctx, w.program.Name()+"."+w.kernel, err)
		report(w.program.Name(), w.kernel, w.weight)
	})
	return together(append(append(errs, buildErrs...), ctx.Err())...)
}

func (opts WarmOptions) choose() (chosen []*registry.Program, errs []error) {
	names := opts.Programs
	if names == nil {
		names = Programs()
	}
	for _, name := range names {
		if p, err := lookup(name); err != nil {
			errs = append(errs, err)
		} else if p.Likely || !opts.LikelyOnly {
			chosen = append(chosen, p)
		}
	}
	return chosen, errs
}

// weigh takes a kernel as far as the driver's compiler, and estimates what is
// left by the length of its text. If that fails, building it will say why.
func (w *warming) weigh(ctx context.Context) {
	if w.program.kernels.has(w.kernel) {
		return
	}
	src, err := w.program.lower(ctx, w.kernel)
	if err != nil {
		return
	}
	w.source = src
	if w.program.dev.cached(src.Source) == nil {
		const fixedCost = 4 << 10 // of any build, in bytes of text
		w.weight = fixedCost + len(src.Text)
	}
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
