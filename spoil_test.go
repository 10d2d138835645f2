package lockstep_test

import (
	"errors"
	"flag"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// These tests cover what random programs seldom or never come upon.

// divideSource faults if n is zero.
const divideSource = `//lockstep:kernel
func divide(t kernel.Thread, dst, src []int32, n int32) { dst[0] = src[0] / n }`

// A divider launches that kernel on buffers of one element.
type divider struct {
	*testing.T
	dev    *lockstep.Device
	kernel *lockstep.Kernel
}

func newDivider(t *testing.T, dev *lockstep.Device) divider {
	return divider{t, dev, kernelOf(t, dev, divideSource)}
}

func (d divider) buffer() *lockstep.Buffer[int32] {
	return must(lockstep.Alloc[int32](d.dev.Stream(), 1))
}

func (d divider) divide(s *lockstep.Stream, dst, src *lockstep.Buffer[int32], n int32) {
	ok(d, d.kernel.Launch(s, lockstep.Grid(1), dst, src, n))
}

func (d divider) faulted(err error) {
	d.Helper()
	if _, is := errors.AsType[*lockstep.FaultError](err); !is {
		d.Fatalf("got %v, want a fault", err)
	}
}

func (d divider) spoilt(s *lockstep.Stream, b *lockstep.Buffer[int32]) {
	d.Helper()
	_, err := lockstep.Download(d.Context(), s, b)
	d.faulted(err)
}

func TestAllocDoesNotCureLaterWork(t *testing.T) {
	d := newDivider(t, new(rig).open(t))
	s, other, x := d.dev.Stream(), must(d.dev.NewStream()), d.buffer()
	d.divide(s, x, x, 0)
	d.faulted(s.Sync(t.Context()))
	y := d.buffer()
	d.divide(other, y, x, 1)
	d.spoilt(other, y)
	d.spoilt(s, y) // the first wait that covers the zeroing
}

func TestEachFaultMustBeReturnedBeforeACure(t *testing.T) {
	d := newDivider(t, devicetest.Open(t, "cpu"))
	s, x := d.dev.Stream(), d.buffer()
	d.divide(s, x, x, 0)
	first := must(s.Record())
	d.divide(s, x, x, 0)
	d.faulted(first.Wait(t.Context()))
	d.divide(s, x, x, 1)
	d.faulted(s.Sync(t.Context()))
	d.spoilt(s, x)
}

// Some calls wait for a stream without returning its errors. Any other may then read its results.
func TestErrorsFollowWaitsOfTheHost(t *testing.T) {
	for name, peers := range map[string]bool{"Wait": false, "Transfer": true} {
		t.Run(name, func(t *testing.T) {
			r := &rig{peers: peers}
			d, far := newDivider(t, r.open(t)), r.open(t).Stream()
			s, x := must(d.dev.NewStream()), d.buffer()
			if d.divide(s, x, x, 0); peers {
				ok(t, lockstep.Transfer(t.Context(), s, d.buffer(), far, must(lockstep.Alloc[int32](far, 1))))
			} else {
				ok(t, far.Wait(must(s.Record())))
				defer func() { d.faulted(far.Sync(t.Context())) }()
			}
			d.spoilt(d.dev.Stream(), x)
			d.faulted(s.Sync(t.Context()))
		})
	}
}

func TestScratchOfACopyStartsCleanInEachReplay(t *testing.T) {
	d := newDivider(t, devicetest.Open(t, "cpu"))
	s, x, y := d.dev.Stream(), d.buffer(), d.buffer()
	g := must(s.Capture(func(s *lockstep.Stream) error { return lockstep.Copy(s, x, x) }))
	d.divide(s, x, x, 0)
	ok(t, errors.Join(g.Replay(s), lockstep.Rebind(g, x, y), g.Replay(s)))
	d.faulted(s.Sync(t.Context()))
	holds(t, "the buffer that the fault never reached", s, y, 0)
}

// The rig's memory starts dirty, and so do the fault records of a new stream.
func TestGraphFaultsBeforeAStreamsFirstLaunch(t *testing.T) {
	d := newDivider(t, new(rig).open(t))
	s, x, y := d.dev.Stream(), d.buffer(), d.buffer()
	g := must(s.Capture(func(s *lockstep.Stream) error { d.divide(s, x, x, 0); return nil }))
	ok(t, g.Replay(s))
	d.faulted(s.Sync(t.Context()))
	d.divide(s, y, y, 1)
	holds(t, "the result of a sound launch", s, y, 0)
}

var rounds = flag.Int("rounds", 10_000, "how many rounds of errors must leave memory as it was")

func TestErrorsTakeBoundedMemory(t *testing.T) {
	type loop struct {
		divider
		a, b *lockstep.Stream
		x, y *lockstep.Buffer[int32]
	}
	follow := func(later, earlier *lockstep.Stream) {
		e := must(earlier.Record())
		check(errors.Join(later.Wait(e), e.Close()))
	}
	for name, round := range map[string]func(loop){
		"nobody waits": func(l loop) {
			l.divide(l.a, l.x, l.x, 0)
			follow(l.b, l.a)
			follow(l.a, l.b)
		},
		"only a follower waits": func(l loop) {
			l.divide(l.a, l.x, l.x, 0)
			follow(l.b, l.a)
			l.faulted(l.b.Sync(l.Context()))
		},
		"one error goes back and forth": func(l loop) {
			l.divide(l.a, l.y, l.x, 1)
			l.spoilt(l.a, l.y)
			l.divide(l.a, l.x, l.y, 1)
			l.spoilt(l.a, l.x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDivider(t, devicetest.Open(t, "cpu"))
			l := loop{d, must(d.dev.NewStream()), must(d.dev.NewStream()), d.buffer(), d.buffer()}
			defer l.a.Close()
			defer l.b.Close()
			d.divide(l.a, l.x, l.x, 0)
			run := func(n int) int {
				for range n {
					round(l)
				}
				return measure().heap
			}
			const period = 1024 // at which the runtime forgets old errors
			if before, after := run(4*period), run(*rounds/period*period); after > before+1<<20 {
				t.Errorf("the heap grew from %d to %d bytes", before, after)
			}
		})
	}
}
