package lockstep_test

import (
	"errors"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestCheckerOrdersStreams(t *testing.T) {
	dev := devicetest.Open(t, "cpu:check", lockstep.Profiling())
	ctx, add := t.Context(), kernelOf(t, dev, addSource)
	var a, b *lockstep.Stream
	var x *lockstep.Buffer[int32]
	write := func(s *lockstep.Stream, lo, hi int) error { return lockstep.Fill(s, must(x.Slice(lo, hi)), 1) }
	read := func(s *lockstep.Stream) error {
		return add.Launch(s, lockstep.Grid(8), must(lockstep.Alloc[int32](s, 8)), x, int32(1))
	}
	// x as a matrix of two rows
	columns := func(lo, hi int) lockstep.View2[int32] { return must(must(lockstep.NewView2(x, 2, 4)).Slice(1, lo, hi)) }
	writeColumns := func(s *lockstep.Stream, lo, hi int) error {
		return lockstep.Copy2D(s, columns(lo, hi).Buffer(), 4, must(lockstep.Alloc[int32](s, 8)), 4, hi-lo, 2)
	}
	peek := kernelOf(t, dev, "//lockstep:kernel\nfunc peek(t kernel.Thread, n int, dst []int32, src kernel.View2[int32]) { dst[n] = src.At(0, 0) }")
	readView := func(s *lockstep.Stream, v lockstep.View2[int32]) error {
		return peek.Launch(s, lockstep.Grid(1), 0, must(lockstep.Alloc[int32](s, 1)), v)
	}
	follow := func(later, earlier *lockstep.Stream) error { return later.Wait(must(earlier.Record())) }
	for _, c := range []struct {
		name, race string
		work       func() error
	}{
		{"two writes", "write of the buffer by Fill", func() error { return errors.Join(write(a, 0, 5), write(b, 4, 8)) }},
		{"a read after a write", "read of src by add", func() error { return errors.Join(write(a, 7, 8), read(b)) }},
		{"a write after a read", "read of src by add", func() error { return errors.Join(read(a), write(b, 0, 1)) }},
		{"a download", "by Read", func() error { return errors.Join(write(a, 0, 8), lockstep.Read(ctx, b, make([]int32, 8), x)) }},
		{"an event that is too early", "by Fill", func() error { return errors.Join(follow(b, a), write(a, 0, 8), read(b)) }},
		{"a wait on the wrong stream", "by Fill", func() error { return errors.Join(write(a, 0, 8), b.Sync(ctx), read(b)) }},
		{"a replay", "by Fill", func() error { return errors.Join(write(a, 0, 8), must(b.Capture(read)).Replay(b)) }},
		{"columns that meet", "read of src by peek", func() error { return errors.Join(readView(a, columns(1, 3).T()), writeColumns(b, 2, 4)) }},
		{"a later row", "by Copy", func() error { return errors.Join(writeColumns(a, 1, 2), write(b, 5, 6)) }},

		{"other columns", "", func() error {
			return errors.Join(readView(a, columns(1, 3).T()), writeColumns(b, 0, 1), writeColumns(b, 3, 4))
		}},
		{"between rows", "", func() error { return errors.Join(writeColumns(a, 1, 2), write(b, 2, 5)) }},
		{"a new buffer", "", func() error { return write(b, 0, 8) }},
		{"two reads", "", func() error { return errors.Join(read(a), read(b)) }},
		{"two halves", "", func() error { return errors.Join(write(a, 0, 4), write(b, 4, 8)) }},
		{"an event", "", func() error { return errors.Join(write(a, 0, 8), follow(b, a), read(b)) }},
		{"two events", "", func() error {
			return errors.Join(write(a, 0, 8), follow(dev.Stream(), a), follow(b, dev.Stream()), read(b))
		}},
		{"Sync", "", func() error { return errors.Join(write(a, 0, 8), a.Sync(ctx), read(b)) }},
		{"Event.Wait", "", func() error { return errors.Join(write(a, 0, 8), must(a.Record()).Wait(ctx), read(b)) }},
		{"Close", "", func() error { return errors.Join(write(a, 0, 8), a.Close(), read(b)) }},
		{"Profile", "", func() error {
			ok(t, write(a, 0, 8))
			must(dev.Profile(ctx))
			return read(b)
		}},
		{"replays of one graph", "", func() error {
			g := must(a.Capture(func(s *lockstep.Stream) error { return write(s, 0, 8) }))
			return errors.Join(g.Replay(a), g.Replay(b), g.Replay(a))
		}},
	} {
		if raceEnabled && c.race != "" {
			continue // Go would report it too
		}
		a, b = must(dev.NewStream()), must(dev.NewStream())
		x = must(lockstep.Upload(a, make([]int32, 8)))
		err := errors.Join(c.work(), b.Close(), a.Close())
		race, _ := errors.AsType[*lockstep.RaceError](err)
		switch {
		case c.race == "" && err == nil:
		case c.race == "" || race == nil || race.Kind != backend.StreamRace:
			t.Errorf("%s: got %v, want a race with %q", c.name, err, c.race)
		default:
			fails(t, err, race, c.race)
		}
	}
}
