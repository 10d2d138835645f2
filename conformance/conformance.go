// Package conformance checks that a device keeps Lockstep's promise. Its cases
// run on any backend, inside "go test" or outside, and compare bytes with values
// that come from plain Go, math/big or a publication. The bytes must also have
// the digests that other devices gave, which the package holds.
//
// The package imports the root package, backend, its cases, and internal/{digest,fpmode}.
package conformance

import (
	"bytes"
	"context"
	_ "embed" // for the digests
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/digest"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

var (
	//go:embed digests.txt
	digests []byte
	// These are for cases that no GPU has run yet.
	//go:embed provisional.txt
	provisionalDigests []byte
)

// Options say how [Run] runs.
type Options struct {
	// Filter, if set, keeps the cases whose names it matches. A name is a path,
	// such as "language/structs/buffers".
	Filter *regexp.Regexp
	// Progress, if set, is called each time a case has ended on a device. The
	// calls come one at a time.
	Progress func(done, total int)
	// Observe, if set, is called when a case starts on a device, and again when it
	// ends. The calls come one at a time. They tell which cases were running if a
	// driver ends the process.
	Observe func(Event)
}

// An Event is the start or the end of a case on a device.
type Event struct {
	Case   string
	Device int     // an index into the devices of the run
	Result *Result // nil at the start; not yet compared with other devices' results
}

// Run runs the cases on all the devices at once. It leaves them open,
// and they can do other work meanwhile. A backend must be registered, since some
// cases open their device again by its ID.
//
// The error is for a run that could not start or finish. See [Report.Err] for
// the verdict.
func Run(ctx context.Context, opts Options, devices ...*lockstep.Device) (*Report, error) {
	record, err := parseDigests()
	if err != nil {
		return nil, err
	}
	return run(ctx, fpmode.Get(allCases), record, opts, devices)
}

// NewReport returns a report on the cases that filter matches, or on all if it is
// nil, whose devices and results are still zero. It is for gathering what several
// processes observe: fill them in, and then call [Report.CrossCheck].
func NewReport(filter *regexp.Regexp, devices int) (*Report, error) {
	record, err := parseDigests()
	if err != nil {
		return nil, err
	}
	return newReport(matching(allCases(), filter), record, filter, devices)
}

func parseDigests() (digest.Record, error) {
	record, err := digest.Parse(digests)
	provisional, provisionalErr := digest.Parse(provisionalDigests)
	if err := errors.Join(err, provisionalErr); err != nil {
		return record, fmt.Errorf("the recorded digests: %w", err)
	}
	maps.Copy(record.Sums, provisional.Sums)
	return record, nil
}

func matching(cases []check.Case, filter *regexp.Regexp) []check.Case {
	return slices.DeleteFunc(cases, func(c check.Case) bool { return filter != nil && !filter.MatchString(c.Name) })
}

func newReport(cases []check.Case, record digest.Record, filter *regexp.Regexp, devices int) (*Report, error) {
	switch {
	case devices < 1:
		return nil, fmt.Errorf("%w: give at least one device", lockstep.ErrArgument)
	case len(cases) == 0:
		return nil, fmt.Errorf("%w: no case matches %q; names are paths such as language/structs/buffers", lockstep.ErrArgument, filter)
	}
	report := &Report{Version: reportVersion, RecordedOn: record.Devices, Devices: make([]Device, devices)}
	for _, c := range cases {
		_, recorded := record.Sums[c.Name]
		provisional := bytes.Contains(provisionalDigests, []byte(strconv.Quote(c.Name)))
		report.Cases = append(report.Cases, Case{Name: c.Name, Recorded: recorded, Provisional: provisional, Results: make([]Result, devices)})
	}
	return report, nil
}

func run(ctx context.Context, cases []check.Case, record digest.Record, opts Options, devices []*lockstep.Device) (*Report, error) {
	if slices.Contains(devices, nil) {
		return nil, fmt.Errorf("%w: a device is nil", lockstep.ErrArgument)
	}
	cases = matching(cases, opts.Filter)
	report, err := newReport(cases, record, opts.Filter, len(devices))
	if err != nil {
		return nil, err
	}

	var reporting sync.Mutex
	done, errs := 0, make([]error, len(devices))
	var all sync.WaitGroup
	for d, dev := range devices {
		info := dev.Info()
		report.Devices[d] = Device{info.ID, info.Name, info.Driver, info.Kind, info.Unfit, info.Emulated}
		all.Go(func() {
			errs[d] = runOn(ctx, dev, cases, func(i int, o *check.Outcome) {
				reporting.Lock()
				defer reporting.Unlock()
				e := Event{Case: cases[i].Name, Device: d}
				if o != nil {
					e.Result = new(judge(e.Case, *o, record))
					report.Cases[i].Results[d] = *e.Result
					if done++; opts.Progress != nil {
						opts.Progress(done, len(cases)*len(devices))
					}
				}
				if opts.Observe != nil {
					opts.Observe(e)
				}
			})
		})
	}
	all.Wait()
	if err := errors.Join(ctx.Err(), errors.Join(errs...)); err != nil {
		return nil, err
	}
	report.CrossCheck()
	return report, nil
}

// runOn runs cases on one device. It calls observe with nil when one starts, and
// with its outcome when it ends.
func runOn(ctx context.Context, dev *lockstep.Device, cases []check.Case, observe func(int, *check.Outcome)) error {
	var programs check.Programs
	var g errgroup.Group
	g.SetLimit(casesAtOnce(dev))
	for i, c := range slices.Backward(cases) { // the longest stand last
		if ctx.Err() == nil {
			g.Go(func() error {
				observe(i, nil)
				observe(i, new(check.Run(ctx, dev, &programs, c)))
				return nil
			})
		}
	}
	return errors.Join(g.Wait(), programs.Close())
}

// casesAtOnce returns how many cases a device runs at the same time. A driver's
// compiler takes one kernel at a time, and its waits spin, so more gain nothing.
func casesAtOnce(dev *lockstep.Device) int {
	if dev.Info().BinaryFormat != "" {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

// judge returns the result of the named case.
func judge(name string, o check.Outcome, record digest.Record) Result {
	switch {
	case len(o.Failures) > 0:
		return Result{Status: Failed, Reason: strings.Join(o.Failures, "\n")}
	case o.Skip != "":
		return Result{Status: Skipped, Reason: o.Skip}
	}
	r := Result{Status: Passed, Digest: hex.EncodeToString(o.Digest[:])}
	if want, ok := record.Sums[name]; ok && want != o.Digest {
		r.Status, r.Reason = Failed, fmt.Sprintf("the bytes are as this host expects, but their digest is %x, and the recorded one %x", o.Digest, want)
	}
	return r
}

// CrossCheck fails the devices that pass a case with other bytes than the first.
// [Run] has done so for its own report.
func (r *Report) CrossCheck() {
	for _, c := range r.Cases {
		first := slices.IndexFunc(c.Results, func(r Result) bool { return r.Status == Passed })
		for d := range c.Results {
			if got := &c.Results[d]; got.Status == Passed && got.Digest != c.Results[first].Digest {
				got.Status, got.Reason = Failed, "the bytes are not those of "+r.Devices[first].ID
			}
		}
	}
}
