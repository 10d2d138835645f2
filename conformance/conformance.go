// Package conformance checks that a device keeps Lockstep's promise. Its cases
// run on any backend, inside "go test" or outside, and compare bytes with
// values that come from plain Go, math/big or a publication.
//
// [Check] runs them all. A [Runner] runs them one at a time, for a caller that
// wants to choose among them or to report progress.
//
// The package imports the root package and the kernel libraries.
package conformance

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/hashicorp/go-multierror"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// A Case is one of [Cases].
type Case struct{ check check.Case }

// Name returns the case's name, a path such as "language/structs/buffers".
func (c Case) Name() string { return c.check.Name }

// A Status says how a case ended.
type Status string

// The ways that a case can end.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped" // the device lacks something; this is not a pass
)

// A Result is what one case found on one device.
type Result struct {
	Status Status
	Err    error  // every mismatch and error, if the case failed
	Reason string // what the device lacks, if it was skipped
	// Digest is the SHA-256 of the bytes that the device gave. It is the same
	// on all devices that pass the case.
	Digest [sha256.Size]byte
}

// A Runner runs cases on one device, and keeps the programs that they share.
// It is not safe for concurrent use.
type Runner struct {
	dev      *lockstep.Device
	programs check.Programs
}

// NewRunner returns a Runner for dev. Cases have streams of their own, so the
// device can do other work meanwhile.
func NewRunner(dev *lockstep.Device) *Runner { return &Runner{dev, check.Programs{}} }

// Run runs one case. If ctx is cancelled, the case fails with its error.
func (r *Runner) Run(ctx context.Context, c Case) Result {
	o := check.Run(ctx, r.dev, r.programs, c.check)
	switch {
	case o.Failures != nil:
		return Result{Status: Failed, Err: o.Failures, Digest: o.Digest}
	case o.Skip != "":
		return Result{Status: Skipped, Reason: o.Skip}
	default:
		return Result{Status: Passed, Digest: o.Digest}
	}
}

// Close frees the programs. It leaves the device open.
func (r *Runner) Close() error {
	var errs *multierror.Error
	for _, p := range r.programs {
		errs = multierror.Append(errs, p.Close())
	}
	clear(r.programs)
	return errs.ErrorOrNil()
}

// Check runs all cases on dev, and returns the failures of all that fail. It
// does not report skips.
func Check(ctx context.Context, dev *lockstep.Device) error {
	r := NewRunner(dev)
	var errs *multierror.Error
	for _, c := range Cases() {
		if err := r.Run(ctx, c).Err; err != nil {
			errs = multierror.Append(errs, fmt.Errorf("%s: %w", c.Name(), err))
			if ctx.Err() != nil {
				break
			}
		}
	}
	return multierror.Append(errs, r.Close()).ErrorOrNil()
}
