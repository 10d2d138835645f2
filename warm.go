package lockstep

import (
	"context"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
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

// Warm builds the declared kernels of registered programs, in parallel, so that
// their first launches need not. That fills the disk cache for later runs too.
// It goes on past failures and returns them all.
func (d *Device) Warm(ctx context.Context, opts WarmOptions) error {
	if err := d.validWith(ctx); err != nil {
		return err
	}
	var onProgress func(program.Progress)
	if opts.Progress != nil {
		onProgress = func(p program.Progress) { opts.Progress(WarmProgress(p)) }
	}
	chosen, unknown := opts.choose()
	return errs.Join(append(unknown, d.programs.Warm(ctx, chosen, onProgress))...)
}

func (opts WarmOptions) choose() (chosen []*registry.Program, unknown []error) {
	names := opts.Programs
	if names == nil {
		names = Programs()
	}
	for _, name := range names {
		if p, err := lookup(name); err != nil {
			unknown = append(unknown, err)
		} else if p.Likely || !opts.LikelyOnly {
			chosen = append(chosen, p)
		}
	}
	return chosen, unknown
}
