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

// A side is one way to do a workload. One without run is missing.
type side struct {
	name   string
	stream *lockstep.Stream
	run    func(*place) error // does the work, or queues it on the stream
	reset  func(*place) error // if not nil, queues what must precede each run, untimed

	inGo      bool  // it works in Go's memory
	cores     int   // if not 0, GOMAXPROCS while it runs
	slack     slack // between its result and the first side's
	yardstick bool  // it does other work, and has no result to compare
}

// A runner is a side in a race.
type runner struct {
	side
	place place
	times *series
	once  time.Duration // about what a run takes
}

// A track says how races are timed.
type track struct {
	clock  clock
	turn   time.Duration // how long a side runs at a time, if it has runs so short
	rounds int
}

// race has each side do the work on the same data, and checks their results
// against the first's. They then take turns. It returns what a run took each
// side in each round, and nil for one that is missing.
func (t track) race(ctx context.Context, w *workload, sides ...side) ([]series, error) {
	times := make([]series, len(sides))
	var runners []*runner
	for i, s := range sides {
		if s.run != nil {
			r := &runner{side: s, place: place{stream: s.stream}, times: &times[i]}
			defer r.place.Close()
			runners = append(runners, r)
		}
	}
	if err := furnish(ctx, w, runners); err != nil {
		return nil, err
	}
	for i, r := range runners {
		_, err := r.time(ctx, t.clock, 0, 1)
		if err == nil && i > 0 && !r.yardstick {
			err = verify(ctx, w, &runners[0].place, &r.place, r.slack)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	// The round before the first only finds how many runs fill a turn.
	for round := -1; round < t.rounds; round++ {
		for i := range runners {
			r := runners[(round+1+i)%len(runners)]
			runs := 1
			if round >= 0 && r.reset == nil {
				runs = int(math.Ceil(float64(t.turn) / float64(r.once+1)))
			}
			ahead := runs
			if round < 0 || r.once > 4*t.turn {
				ahead = 0
			}
			took, err := r.time(ctx, t.clock, ahead, runs)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
			if r.once = took / time.Duration(runs); round >= 0 {
				*r.times = append(*r.times, took.Seconds()/float64(runs))
			}
		}
	}
	return times, nil
}

// time returns what so many runs take. Those ahead of them warm the caches and
// spread the threads over the cores, or keep a GPU from waiting for the host.
func (r *runner) time(ctx context.Context, c clock, ahead, runs int) (time.Duration, error) {
	if r.cores != 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.cores))
	}
	reset := func() error {
		if r.reset == nil {
			return nil
		}
		return r.reset(&r.place)
	}
	run := func() error { return r.run(&r.place) }
	return c(ctx, r.stream,
		func() error { return errors.Join(reset(), repeat(ahead, run), reset()) },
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

// hostClock returns a clock that reads now, and starts only when the threads of
// the side before have stopped spinning.
func hostClock(now func() time.Duration) clock {
	return func(ctx context.Context, s *lockstep.Stream, prepare, work func() error) (time.Duration, error) {
		awaitQuiet()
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

// awaitQuiet waits until the process uses next to no processor, or for a second.
func awaitQuiet() {
	const nap = time.Millisecond
	for range time.Second / nap {
		before := processTime()
		if time.Sleep(nap); processTime()-before < nap/4 {
			return
		}
	}
}
