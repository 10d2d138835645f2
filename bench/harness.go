package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/lockstep-go/lockstep"
)

// A side is one implementation of a workload: Lockstep's or a peer's. If run is nil, the peer is missing.
type side struct {
	name   string
	stream *lockstep.Stream
	run    func(*dataset) error // does the work, or queues it on the stream
	reset  func(*dataset) error // if not nil, queues what must precede each run, untimed
	finish func(*dataset) error // if not nil, queues what must precede the comparison of results

	inGo       bool      // it works in Go's memory
	cores      int       // if not 0, GOMAXPROCS while it runs
	tolerance  tolerance // between its result and the first side's
	unverified bool      // it does other work, and has no result to compare
}

// A runner is a side with its data and its times.
type runner struct {
	side
	dataset dataset
	times   *series
	perRun  time.Duration // the latest estimate
}

// A harness times sides against each other.
type harness struct {
	clock  clock
	sample time.Duration // the least time that one sample measures
	rounds int
}

// measure runs each side on the same data, and checks its results against the
// first side's. Each round then takes one sample of each side, in rotating order.
// It returns each side's time for one run in each round, and nil for a missing side.
func (h harness) measure(ctx context.Context, w *workload, sides ...side) ([]series, error) {
	times := make([]series, len(sides))
	var runners []*runner
	for i, s := range sides {
		if s.run != nil {
			r := &runner{side: s, dataset: dataset{stream: s.stream}, times: &times[i]}
			defer r.dataset.Close()
			runners = append(runners, r)
		}
	}
	if err := initialize(ctx, w, runners); err != nil {
		return nil, err
	}
	for i, r := range runners {
		_, err := r.time(ctx, h.clock, 0, 1)
		if err == nil && r.finish != nil {
			err = r.finish(&r.dataset)
		}
		if err == nil && i > 0 && !r.unverified {
			err = verify(ctx, w, &runners[0].dataset, &r.dataset, r.tolerance)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	// Round -1 only calibrates: it finds how many runs fill a sample.
	for round := -1; round < h.rounds; round++ {
		for i := range runners {
			r := runners[(round+1+i)%len(runners)]
			runs := 1
			if round >= 0 && r.reset == nil {
				runs = int(math.Ceil(float64(h.sample) / float64(r.perRun+1)))
			}
			warmups := runs
			if round < 0 || r.perRun > 4*h.sample {
				warmups = 0
			}
			took, err := r.time(ctx, h.clock, warmups, runs)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
			if r.perRun = took / time.Duration(runs); round >= 0 {
				*r.times = append(*r.times, took.Seconds()/float64(runs))
			}
		}
	}
	return times, nil
}

// time returns how long the runs take. The warm-up runs before them fill the caches and
// spread the threads over the cores, or keep a GPU from waiting for the host.
func (r *runner) time(ctx context.Context, c clock, warmups, runs int) (time.Duration, error) {
	if r.cores != 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.cores))
	}
	reset := func() error {
		if r.reset == nil {
			return nil
		}
		return r.reset(&r.dataset)
	}
	run := func() error { return r.run(&r.dataset) }
	return c(ctx, r.stream,
		func() error { return errors.Join(reset(), repeat(warmups, run), reset()) },
		func() error { return repeat(runs, run) })
}

func repeat(times int, f func() error) (err error) {
	for i := 0; i < times && err == nil; i++ {
		err = f()
	}
	return err
}

// A clock calls prepare and then work, and returns how long the stream and the
// caller were busy with the second.
type clock func(ctx context.Context, s *lockstep.Stream, prepare, work func() error) (time.Duration, error)

// deviceClock is a GPU's own.
func deviceClock(ctx context.Context, s *lockstep.Stream, prepare, work func() error) (time.Duration, error) {
	var marks [2]*lockstep.Event
	for i, queue := range []func() error{prepare, work} {
		err := queue()
		if err == nil {
			marks[i], err = s.Record()
		}
		if err != nil {
			return 0, err
		}
		defer marks[i].Close()
	}
	if err := s.Sync(ctx); err != nil {
		return 0, err
	}
	return marks[1].Since(marks[0])
}

// hostClock returns a clock that reads now, and starts only when the previous
// side's threads have stopped spinning for the given time.
func hostClock(now func() time.Duration, quiet time.Duration) clock {
	return func(ctx context.Context, s *lockstep.Stream, prepare, work func() error) (time.Duration, error) {
		awaitIdle(quiet)
		var marks [2]time.Duration
		for i, queue := range []func() error{prepare, work} {
			err := queue()
			if err == nil {
				err = s.Sync(ctx)
			}
			if err != nil {
				return 0, err
			}
			marks[i] = now()
		}
		return marks[1] - marks[0], nil
	}
}

var started = time.Now()

func wallTime() time.Duration { return time.Since(started) }

// awaitIdle waits until the process is nearly idle over an interval, or for a second.
func awaitIdle(interval time.Duration) {
	for range time.Second / interval {
		before := processTime()
		if time.Sleep(interval); processTime()-before < interval/4 {
			return
		}
	}
}
