package timeline_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func paused(dev *timeline.Device, d *rt.Driver) (*timeline.Timeline, *rt.Stream) {
	s := rt.Must(d.NewStream()).(*rt.Stream)
	s.Pause()
	return dev.New(s), s
}

func issue(line *timeline.Timeline) timeline.Point {
	line.Lock()
	defer line.Unlock()
	return line.Issue(1)
}

func TestOneFenceAnswersForAllBeforeIt(t *testing.T) {
	d := new(rt.Driver)
	line, s := paused(rt.Timelines(), d)
	first, second := issue(line), issue(line)
	rt.Equal(t, "events before anybody asks", s.Events, 0)
	rt.Equal(t, "done", rt.Must(first.Poll()) || rt.Must(second.Poll()), false)
	third := issue(line)
	s.Resume()
	rt.Equal(t, "done", rt.Must(first.Poll()), true)
	rt.Equal(t, "passed", []bool{second.Passed(), third.Passed()}, []bool{true, false})
	rt.Equal(t, "events", s.Events, 1)
	rt.Equal(t, "objects, with the stream", d.Open(), 1)
}

func TestWaitsInTheDriverAreFew(t *testing.T) {
	for _, c := range []struct{ streams, waiters, want int }{{1, 200, 1}, {200, 1, 64}} {
		synctest.Test(t, func(t *testing.T) {
			dev, d, ended := rt.Timelines(), new(rt.Driver), make(chan error, 200)
			for range c.streams {
				line, _ := paused(dev, d)
				for range c.waiters {
					go func() { ended <- issue(line).Wait(t.Context()) }()
				}
			}
			synctest.Wait()
			rt.Equal(t, "waits in the driver", int(d.Waits.Load()), c.want)
			rt.Equal(t, "waits that ended early", len(ended), 0)
			d.ResumeAll()
			for range cap(ended) {
				rt.OK(t, <-ended)
			}
		})
	}
}

func TestCancelledWaitAbandonsItsWork(t *testing.T) {
	line, s := paused(rt.Timelines(), new(rt.Driver))
	p := issue(line)
	rt.Equal(t, "abandoned before", line.Abandoned(), false)
	rt.Fails(t, p.Wait(rt.Cancelled()), context.Canceled)
	rt.Equal(t, "abandoned", line.Abandoned(), true)
	s.Resume()
	rt.OK(t, p.Wait(t.Context()))
	rt.Equal(t, "abandoned once it has finished", line.Abandoned(), false)
}

func TestFailedWorkIsFreeAndNotDone(t *testing.T) {
	line, s := paused(rt.Timelines(), new(rt.Driver))
	s.Resume()
	finished := issue(line)
	rt.OK(t, finished.Wait(t.Context()))
	lost := issue(line)
	line.Fail(backend.ErrDeviceLost)
	rt.OK(t, finished.Wait(t.Context()))
	rt.Fails(t, lost.Wait(t.Context()), backend.ErrDeviceLost)
	rt.Equal(t, "free", lost.Passed(), true)
}

func TestObjectIsFreedAfterItsLastUseOnEveryStream(t *testing.T) {
	dev, d := rt.Timelines(), new(rt.Driver)
	a, first := paused(dev, d)
	b, second := paused(dev, d)
	var u timeline.Usage
	onA := issue(a)
	rt.Equal(t, "noted", u.Note(onA) && u.Note(issue(b)), true)
	rt.Equal(t, "first to close", []bool{u.Close(), u.Close()}, []bool{true, false})
	rt.Equal(t, "noted late", u.Note(issue(a)), false)

	frees := 0
	rt.OK(t, dev.Free(&u, func() error { frees++; return nil }))
	first.Resume()
	rt.OK(t, onA.Wait(t.Context()), dev.FreeUnused())
	rt.Equal(t, "free for each stream", []bool{u.FreeFor(a), u.FreeFor(b)}, []bool{false, true})
	rt.Fails(t, dev.FreeAll(rt.Cancelled()), context.Canceled)
	rt.Equal(t, "early frees", frees, 0)
	second.Resume()
	rt.OK(t, dev.FreeAll(t.Context()), dev.FreeUnused())
	rt.Equal(t, "frees", frees, 1)
}

func TestCloseSeesEveryUseThatItDidNotRefuse(t *testing.T) {
	line, _ := paused(rt.Timelines(), new(rt.Driver))
	for range 1000 {
		var u timeline.Usage
		accepted, seen := issue(line), make(chan []timeline.Point)
		u.Note(accepted)
		go func() { u.Close(); seen <- u.Last() }()
		for p := issue(line); u.Note(p); p = issue(line) {
			if accepted = p; p.At%64 == 0 {
				runtime.Gosched()
			}
		}
		if last := <-seen; len(last) != 1 || last[0].At < accepted.At {
			t.Fatalf("the use at %d was accepted, and closing saw %v", accepted.At, last)
		}
	}
}

func TestSuccessorWaitsForTheUnfinishedUses(t *testing.T) {
	dev, d := rt.Timelines(), new(rt.Driver)
	a, first := paused(dev, d)
	b, _ := paused(dev, d)
	var old, early, late timeline.Usage
	onA, onB := issue(a), issue(b)
	rt.Equal(t, "noted and closed", old.Note(onA) && old.Note(onB) && old.Close(), true)
	early.Succeed(&old)
	rt.Equal(t, "waits for both", slices.Equal(early.Last(), []timeline.Point{onA, onB}), true)
	first.Resume()
	rt.OK(t, onA.Wait(t.Context()))
	late.Succeed(&old)
	again := issue(b)
	rt.Equal(t, "waits for one", late.Note(again) && slices.Equal(late.Last(), []timeline.Point{again}), true)
}
