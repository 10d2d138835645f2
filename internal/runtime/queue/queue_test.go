package queue_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

// launch returns a command that reads src and writes dst, as far as the queue knows.
func launch(name string, run func(*backend.Launch), dst, src *memory.View) *queue.Command {
	l := &queue.Launch{
		EntryPoint: &queue.EntryPoint{
			Kernel: &rt.Kernel{Run: run}, Code: new(timeline.Usage), MaxGroups: [3]int{4, 2, 1},
			Signature: &backend.Signature{Name: name, Sites: make([]backend.Site, 1)},
		},
		Launch: backend.Launch{Groups: [3]int{1, 1, 1}, Args: []backend.Arg{{}, {Value: make([]byte, backend.BlockHeaderSize)}}},
	}
	return &queue.Command{Name: name, Work: l, Accesses: []queue.Access{{View: dst, Mode: queue.Writes}, {View: src, Mode: queue.Reads}}}
}

func sound(*backend.Launch) {}

// The ring of fault records is tiny, so that each is used many times.
func TestEachWaitReturnsTheFirstFaultSinceTheLast(t *testing.T) {
	for seed := range uint64(20) {
		r, dev := rand.New(rand.NewPCG(seed, 0)), rt.Open(t, &rt.Driver{Depth: 8})
		h, _ := rt.NewQueue(dev)
		in, first := rt.Buffer(h, 0), ""
		for step := range 30 {
			outputs := map[*memory.View]bool{}
			for i := range r.IntN(40) {
				name, run, out := "k"+strconv.Itoa(100*step+i), sound, rt.Buffer(h, 0)
				if outputs[out] = r.IntN(25) == 0; outputs[out] {
					if run = rt.Fault; first == "" {
						first = name
					}
				}
				rt.OK(t, h.Submit(launch(name, run, out, in)))
			}
			got := ""
			if err := h.Sync(); err != nil {
				got = strings.TrimPrefix(err.Error(), "fault in ")
			}
			rt.Equal(t, "the kernel that a wait names", got, first)
			for out, faulted := range outputs {
				rt.Equal(t, "whether an output is spoilt", dev.Poison(out) != nil, faulted)
			}
			first = ""
		}
	}
}

func TestFullQueueHoldsTheCallerBack(t *testing.T) {
	for staged, want := range map[int]int{0: 64, 1 << 20: 2} {
		h, s := rt.NewQueue(rt.Open(t, &rt.Driver{Depth: 64}))
		c := &queue.Command{Work: queue.Fill{Dst: rt.Buffer(h, 0), Word: []byte{1}}, Staged: staged}
		s.Pause()
		hasty, queued := h, 0
		for hasty.Context = rt.Cancelled(); hasty.Submit(c) == nil; {
			queued++
		}
		rt.Equal(t, "commands that fit", queued, want)
		rt.Fails(t, hasty.Submit(c), context.Canceled)
		s.Resume()
		rt.OK(t, h.Submit(c), h.Sync())
	}
}

func TestPoisonCrossesStreamsThatAreOrdered(t *testing.T) {
	for name, c := range map[string]struct {
		order func(later, earlier queue.Handle) error
		want  error
	}{
		"an event": {func(later, earlier queue.Handle) error { return later.WaitFor(rt.Must(earlier.Record())) }, rt.ErrFault},
		"a mark":   {func(later, earlier queue.Handle) error { return later.After(earlier.Mark()) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			dev := rt.Open(t, new(rt.Driver))
			a, s := rt.NewQueue(dev)
			b, _ := rt.NewQueue(dev)
			x, y, z, ran := rt.Buffer(a, 0), rt.Buffer(a, 0), rt.Buffer(a, 0), false
			s.Pause()
			rt.OK(t, a.Submit(launch("bad", rt.Fault, y, x)), c.order(b, a), b.Submit(launch("next", func(*backend.Launch) { ran = true }, z, y)))
			rt.Equal(t, "ran early", ran, false)
			s.Resume()
			rt.Fails(t, b.Sync(), c.want)
			rt.Fails(t, dev.Poison(z), rt.ErrFault, "bad")
			rt.Fails(t, a.Queue.Close(), rt.ErrFault, "bad")
		})
	}
}

func TestNewBufferHoldsBackOtherStreams(t *testing.T) {
	dev := rt.Open(t, new(rt.Driver))
	a, s := rt.NewQueue(dev)
	b, _ := rt.NewQueue(dev)
	x := rt.Buffer(a, 0)
	fill := func(value byte, mode queue.Mode) *queue.Command {
		return &queue.Command{Work: queue.Fill{Dst: x, Word: []byte{value}}, Accesses: []queue.Access{{View: x, Mode: mode}}}
	}
	s.Pause()
	rt.OK(t, a.Submit(fill(1, queue.Writes|queue.Initialises)), b.Submit(fill(2, queue.Writes)))
	s.Resume()
	rt.OK(t, b.Sync())
	rt.Equal(t, "contents", x.Bytes(), []byte{2})
}

func TestAbortSpoilsOnlyWhatItDrops(t *testing.T) {
	dev := rt.Open(t, new(rt.Driver))
	h, s := rt.NewQueue(dev)
	in, before, dropped, after := rt.Buffer(h, 0), rt.Buffer(h, 0), rt.Buffer(h, 0), rt.Buffer(h, 0)
	rt.OK(t, h.Submit(launch("before", sound, before, in)), h.Sync())
	s.Pause()
	rt.OK(t, h.Submit(launch("dropped", sound, dropped, in)), h.Queue.Abort(), h.Submit(launch("after", sound, after, in)))
	s.Resume()
	rt.Fails(t, h.Sync(), errs.ErrAborted, "dropped")
	rt.Fails(t, dev.Poison(dropped), errs.ErrAborted)
	rt.OK(t, h.Sync(), dev.Poison(before), dev.Poison(after))
}

func TestLargeGridIsSplit(t *testing.T) {
	h, _ := rt.NewQueue(rt.Open(t, new(rt.Driver)))
	runs, x := map[[3]int]int{}, rt.Buffer(h, 0)
	c := launch("k", func(l *backend.Launch) {
		first := func(axis int) int {
			return int(binary.LittleEndian.Uint64(l.Args[1].Value[backend.BlockFirstGroup+8*axis:]))
		}
		w, h, d := l.Groups[0], l.Groups[1], l.Groups[2]
		rt.Equal(t, "within the limits", w <= 4 && h <= 2 && d <= 1, true)
		for i := range w * h * d {
			runs[[3]int{first(0) + i%w, first(1) + i/w%h, first(2) + i/w/h}]++
		}
	}, x, x)
	c.Work.(*queue.Launch).Groups = [3]int{9, 3, 2}
	rt.OK(t, h.Submit(c), h.Submit(c), h.Sync())
	want := map[[3]int]int{}
	for i := range 9 * 3 * 2 {
		want[[3]int{i % 9, i / 9 % 3, i / 27}] = 2
	}
	rt.Equal(t, "runs of each group", runs, want)
}

func TestLostDeviceFailsEveryWaitAndLeaksNothing(t *testing.T) {
	d := new(rt.Driver)
	dev := rt.Open(t, d)
	a, _ := rt.NewQueue(dev)
	b, _ := rt.NewQueue(dev)
	x := rt.Buffer(a, 0)
	rt.OK(t, a.Submit(launch("k", sound, x, x)))
	event := rt.Must(a.Record())
	rt.OK(t, b.WaitFor(event))
	d.Lose()
	done := func() error { _, err := event.Done(); return err }
	for i, err := range []error{a.Sync(), b.Sync(), done(), a.Queue.Close(), event.Wait(t.Context()), done(), b.Queue.Close()} {
		if !errors.Is(err, backend.ErrDeviceLost) {
			t.Errorf("wait %d gives %v", i, err)
		}
	}
}
