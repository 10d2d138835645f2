package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
)

// driverCosts measures what Lockstep adds to the CUDA driver's own costs.
func (b *bench) driverCosts(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	c, err := b.toolkit.Driver(ctx)
	if b.missing("the C peer", err) {
		return
	}
	s := dev.Stream()
	b.table("Work", "Lockstep", "Peer", "Its time", "Ratio")
	row := func(name, peer string, per float64, ours, theirs func() error) {
		if !b.wants(name) {
			return
		}
		as := func(name string, run func() error) side {
			return side{name: name, stream: s, run: func(*dataset) error { return run() }}
		}
		t, err := b.cpuHarness().measure(ctx, new(workload), as("Lockstep", ours), as(peer, theirs))
		if !b.failed(name, err) {
			b.row(name, t[0].times(1/per).duration(), peer, t[1].times(1/per).duration(), t[1].over(t[0]).ratio())
		}
	}

	const launches = 2000
	launch := func() error { return launchEmpty(s, lockstep.Grid(1)) }
	row("an empty launch", "C", launches, func() error { return repeat(launches, launch) }, func() error { return c.LaunchEmpty(s, launches) })

	b.graphCosts(s, c, row)

	t, err := newTransfers(ctx, dev)
	if b.failed("transfers", err) {
		return
	}
	size := fmt.Sprint(", ", 4*transferWords>>20, " MiB")
	row("pinned write"+size, "C", 1, func() error { return t.write(s) }, func() error { return c.Write(s, t.buffer, t.host) })
	row("pinned read"+size, "C", 1, func() error { return lockstep.ReadAsync(s, t.host, t.buffer) }, func() error { return c.Read(s, t.host, t.buffer) })
	row("write beside a kernel", "one stream", 1, func() error { return t.overlap(ctx, t.second) }, func() error { return t.overlap(ctx, s) })
	if !slices.Equal(t.host.Data(), t.want) {
		b.failed("transfers", errMismatch)
	}
}

// graphCosts compares a graph of small launches with the same work from C.
func (b *bench) graphCosts(s *lockstep.Stream, c *peers.Driver, row func(name, peer string, per float64, ours, theirs func() error)) {
	const launches, replays, threads = 200, 20, 256
	x, err := lockstep.Alloc[uint32](s, threads)
	if b.failed("graphs", err) {
		return
	}
	g, err := s.Capture(func(s *lockstep.Stream) error {
		bump := func(s *lockstep.Stream) error { return launchBump(s, lockstep.Grid(threads), x, 1) }
		return errors.Join(bump(s.WithLabel("first")), repeat(launches-1, func() error { return bump(s) }))
	})
	if b.failed("graphs", err) {
		return
	}
	defer g.Close()
	step := uint32(0)
	replay := func() error { return repeat(replays, func() error { return g.Replay(s) }) }
	changed := func() error {
		return repeat(replays, func() error {
			step++
			return errors.Join(g.Set("first", "n", step), g.Replay(s))
		})
	}
	replayInC := func() error { return c.Replay(s, x, launches, replays) }
	row("a replayed launch", "a graph in C", launches*replays, replay, replayInC)
	row("a replayed launch, one value changed", "a graph in C", launches*replays, changed, replayInC)
	row("a replayed launch, against a queued one", "C", launches*replays, replay, func() error { return c.Bump(s, x, launches*replays) })
}

const transferWords = 64 << 20

// transfers is random data in pinned memory and on a device, and a kernel that
// takes as long as copying it. They last as long as the device.
type transfers struct {
	want   []uint32
	host   *lockstep.HostBuffer[uint32]
	buffer *lockstep.Buffer[uint32]

	first, second *lockstep.Stream
	counter       *lockstep.Buffer[uint32]
	rounds        int
}

func newTransfers(ctx context.Context, dev *lockstep.Device) (*transfers, error) {
	t := &transfers{want: make([]uint32, transferWords), first: dev.Stream(), rounds: 1 << 20}
	for i := range t.want {
		t.want[i] = rand.Uint32()
	}
	var errs [4]error
	t.host, errs[0] = lockstep.AllocHost[uint32](dev, transferWords)
	t.buffer, errs[1] = lockstep.Upload(t.first, t.want)
	t.counter, errs[2] = lockstep.Alloc[uint32](t.first, 1)
	t.second, errs[3] = dev.NewStream()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	copy(t.host.Data(), t.want)

	var took [2]time.Duration
	for i, work := range []func() error{func() error { return t.write(t.first) }, t.spin} {
		var err error
		if took[i], err = deviceClock(ctx, t.first, work, work); err != nil {
			return nil, err
		}
	}
	t.rounds = int(float64(t.rounds) * float64(took[0]) / float64(took[1]))
	return t, nil
}

func (t *transfers) write(s *lockstep.Stream) error { return lockstep.WriteAsync(s, t.buffer, t.host) }

func (t *transfers) spin() error { return launchSpin(t.first, lockstep.Grid(1), t.counter, t.rounds) }

// overlap runs the kernel on the first stream and the write on s.
func (t *transfers) overlap(ctx context.Context, s *lockstep.Stream) error {
	return errors.Join(t.spin(), t.write(s), s.Sync(ctx), t.first.Sync(ctx))
}
