package main

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/conformance"
)

// runShards fills in a report. It divides the cases of each device among n worker
// processes. Most of the suite's time goes to drivers' compilers, which build one
// kernel at a time in each process.
func runShards(ctx context.Context, report *conformance.Report, devices []string, n int, progress func(done, total int)) error {
	t := &tally{report: report, progress: progress, results: map[string][]conformance.Result{}}
	shards := make([][]string, min(n, len(report.Cases)))
	for i, c := range report.Cases {
		shards[i%len(shards)] = append(shards[i%len(shards)], c.Name)
		t.results[c.Name] = c.Results
	}
	for d, name := range devices {
		report.Devices[d].ID = name // until a worker has opened it
		// A device that does not open stops the run before it starts. A crash shows again below.
		if _, err := (shard{t, d, name}).runWorker(ctx, nil); err != nil {
			return err
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	if n == 1 { // two of the devices may be one GPU that admits a single process
		g.SetLimit(1)
	}
	for d, name := range devices {
		for _, cases := range shards {
			g.Go(func() error { return shard{t, d, name}.run(ctx, slices.Clone(cases)) })
		}
	}
	if err := g.Wait(); err != nil {
		return err
	}
	report.CrossCheck()
	return nil
}

// A tally gathers the workers' results in a report.
type tally struct {
	mu       sync.Mutex
	report   *conformance.Report
	results  map[string][]conformance.Result // the report's, by case
	done     int
	progress func(done, total int)
}

// A shard runs some of the cases on one device.
type shard struct {
	*tally
	index  int
	device string
}

func (s shard) describe(dev conformance.Device) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Devices[s.index] = dev
}

func (s shard) record(name string, r conformance.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := &s.results[name][s.index]
	if result.Status == "" {
		s.done++
		s.progress(s.done, len(s.report.Cases)*len(s.report.Devices))
	}
	*result = r
}

func (s shard) fail(names []string, when string, c *crash) {
	for _, name := range names {
		s.record(name, conformance.Result{Status: conformance.Failed, Reason: fmt.Sprintf("the process crashed%s (%v)\n%s", when, c.status, c.output)})
	}
}

// run runs cases, and starts a new worker for the remaining ones after each crash.
func (s shard) run(ctx context.Context, cases []string) error {
	for len(cases) > 0 {
		c, err := s.runWorker(ctx, cases)
		if c == nil {
			return err
		}
		if len(c.running)+len(c.ended) == 0 {
			s.fail(cases, " while opening the device", c)
			return nil
		}
		if err := s.blame(ctx, c); err != nil {
			return err
		}
		cases = slices.DeleteFunc(cases, func(name string) bool { return slices.Contains(c.running, name) || slices.Contains(c.ended, name) })
	}
	return nil
}

// blame fails at least one case for a crash. If several were running, each runs
// again alone, and all of them fail if none then crashes.
func (s shard) blame(ctx context.Context, c *crash) error {
	switch len(c.running) {
	case 0:
		s.fail(c.ended[len(c.ended)-1:], " after this case", c)
		return nil
	case 1:
		s.fail(c.running, "", c)
		return nil
	}
	found := false
	for _, name := range c.running {
		again, err := s.runWorker(ctx, []string{name})
		if err != nil {
			return err
		}
		if again != nil {
			found = true
			s.fail([]string{name}, "", again)
		}
	}
	if !found {
		s.fail(c.running, " while this case ran with others, and not when it ran alone", c)
	}
	return nil
}
