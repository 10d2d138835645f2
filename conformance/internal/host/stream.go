package host

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/clock"
)

var streamCases = []check.Case{
	{Name: "host/streams/in-order", Run: inOrder},
	{Name: "host/streams/wait", Run: waitBetweenStreams},
	{Name: "host/streams/new-buffers", Run: newBuffers},
	{Name: "host/streams/timing", Run: timing},
	{Name: "host/streams/cancellation", Run: cancellation},
	{Name: "host/streams/faults", Run: faultDelivery},
	{Name: "host/streams/inherited-faults", Run: inheritedFaults},
	{Name: "host/streams/printing", Run: printing},
	{Name: "host/streams/goroutines", Run: goroutines},
}

// There are enough rounds for the caller to be held back.
func inOrder(t *check.T) {
	s := t.Stream
	x, y := delay(t, s), check.Alloc[int32](t, 1)
	want := churned(slowSteps)
	for round := range int32(700) {
		t.Must(launchAdd(s, lockstep.Grid(1), y, x, round))
		t.Must(lockstep.Fill(s, x, -1))
		t.Must(lockstep.Copy(s, x, y))
		want += round
	}
	check.Holds(t, "the sum", x, []int32{want})
}

func waitBetweenStreams(t *check.T) {
	x, y := check.Alloc[int32](t, 1), check.Alloc[int32](t, 1)
	t.Must(launchAdd(t.Stream, lockstep.Grid(1), y, x, 0)) // builds the kernel
	t.Must(t.Stream.Sync(t.Ctx))

	producer, relay := t.NewStream(), t.NewStream()
	t.Must(launchChurn(producer, lockstep.Grid(1), x, slowSteps))
	produced := try(producer.Record()).or(t)
	t.Must(relay.Wait(produced))
	t.Must(produced.Close())
	t.Must(launchAdd(relay, lockstep.Grid(1), y, x, 1))
	relayed := try(relay.Record()).or(t)
	t.Must(t.Stream.Wait(relayed))
	check.Holds(t, "what passed through three streams", y, []int32{churned(slowSteps) + 1})

	// An event outlives its stream.
	t.Must(relay.Close())
	t.Must(t.Stream.Wait(relayed))
	t.Must(relayed.Wait(t.Ctx))
	is(t, "Done", try(relayed.Done()).or(t), true)
}

// newBuffers uses buffers on one stream while another has yet to initialise them.
func newBuffers(t *check.T) {
	const n = 1000
	maker, user := t.NewStream(), t.Stream
	old := try(lockstep.Upload(maker, count[int32](50, n))).or(t)
	t.Must(old.Close())
	for _, readFirst := range []bool{true, false} {
		delay(t, maker)
		zeros, uploaded := try(lockstep.Alloc[int32](maker, n)).or(t), try(lockstep.Upload(maker, count[int32](0, n))).or(t)
		if readFirst {
			holds(t, "the new zeros", user, zeros, make([]int32, n)...)
		}
		t.Must(launchAdd(user, lockstep.Grid(n), zeros, uploaded, 3))
		t.Must(errors.Join(user.Sync(t.Ctx), maker.Sync(t.Ctx)))
		holds(t, "what was written at once", maker, zeros, count[int32](3, n)...)
		t.Must(errors.Join(zeros.Close(), uploaded.Close()))
	}
}

func timing(t *check.T) {
	delay(t, t.Stream) // builds the kernel
	began := clock.Now()
	start := try(t.Stream.Record()).or(t)
	delay(t, t.Stream)
	end := try(t.Stream.Record()).or(t)
	t.Must(end.Wait(t.Ctx))
	// Each step needs a cycle at least, and the two clocks may drift a little.
	least, most := slowSteps*time.Nanosecond/10, (clock.Now()-began)*11/10
	if took := try(end.Since(start)).or(t); took < least || took > most {
		t.Errorf("the work took %v, want from %v to %v", took, least, most)
	}
}

func cancellation(t *check.T) {
	ctx, cancel := context.WithCancel(t.Ctx)
	cancel()
	out, got := delay(t, t.Stream), []int32{-1}
	event := try(t.Stream.Record()).or(t)
	refused(t, "Sync", t.Stream.Sync(ctx), context.Canceled)
	refused(t, "Wait", event.Wait(ctx), context.Canceled)
	refused(t, "Read", lockstep.Read(ctx, t.Stream, got, out), context.Canceled)

	check.Holds(t, "the work that went on", out, []int32{churned(slowSteps)})
	check.Equal(t, "the slice of the cancelled read", got, []int32{-1})
}

// faults checks that err is a bad index in one thread of a grid with one axis.
func faults(t *check.T, err error, kernel string, thread int) {
	fault, ok := errors.AsType[*lockstep.FaultError](err)
	if !ok {
		t.Errorf("got the error %v, want a fault in %s", err, kernel)
		return
	}
	check.EqualText(t, "the fault", fmt.Sprint(fault.Kernel, fault.Thread, fault.Cause), fmt.Sprint(kernel, [3]int{thread}, "index out of range"))
}

func faultDelivery(t *check.T) {
	s, bystander := t.Stream, t.NewStream()
	b := check.Alloc[int32](t, 10)
	for _, wait := range []func() error{
		func() error { return s.Sync(t.Ctx) },
		func() error { return try(lockstep.Download(t.Ctx, s, b)).err },
		func() error { return try(s.Record()).or(t).Wait(t.Ctx) },
		func() error { try(s.Record()).or(t); return s.Close() },
	} {
		t.Must(s.Sync(t.Ctx))
		t.Must(launchPoke(s, lockstep.Grid(300), b, 3))
		t.Must(launchAdd(s, lockstep.Grid(300), b, try(b.Slice(0, 1)).or(t), 0)) // a lower thread, but later
		t.Must(bystander.Sync(t.Ctx))
		faults(t, wait(), "poke", 7)
	}
}

// inheritedFaults has a fault cross two events, to the stream that uses the result.
func inheritedFaults(t *check.T) {
	first, second, third := t.Stream, t.NewStream(), t.NewStream()
	b := check.Alloc[int32](t, 10)
	follow := func(s, other *lockstep.Stream) {
		e := try(other.Record()).or(t)
		t.Must(s.Wait(e))
		t.Must(e.Close())
	}
	t.Must(launchPoke(first, lockstep.Grid(300), b, 3))
	follow(second, first)
	follow(third, second)
	follow(first, third)
	for _, s := range []*lockstep.Stream{third, first, second} {
		faults(t, s.Sync(t.Ctx), "poke", 7)
	}

	// Neither a fault that has been returned nor one after the event is passed on.
	follow(second, first)
	t.Must(launchPoke(first, lockstep.Grid(300), b, 4))
	faults(t, first.Sync(t.Ctx), "poke", 6)
	t.Must(second.Sync(t.Ctx))
	t.Must(third.Sync(t.Ctx))
}

func printing(t *check.T) {
	var out strings.Builder
	s := t.Reopen(lockstep.Output(&out)).Stream()
	var want strings.Builder
	for launch := range 40 { // more than the stream lets wait
		t.Must(launchChatter(s, lockstep.Grid(70), launch))
		for thread := range 70 {
			fmt.Fprintln(&want, launch, thread)
		}
	}
	t.Must(s.Sync(t.Ctx))
	check.EqualText(t, "the output", out.String(), want.String())

	const fit = (1<<20 - 8) / 32
	for _, threads := range []int{fit, fit + 1000} {
		out.Reset()
		t.Must(launchChatter(s, lockstep.Grid(threads), 0))
		t.Must(s.Sync(t.Ctx))
		kept, notice, _ := strings.Cut(out.String(), "lockstep: ")
		is(t, "the number of lines", strings.Count(kept, "\n"), fit)
		is(t, "whether a notice says that some were dropped", strings.Contains(notice, "dropped"), threads > fit)
	}
}

// A goroutine may be on another thread after each yield.
func goroutines(t *check.T) {
	got, errs := make([]int32, 64), make([]error, 64)
	var wg sync.WaitGroup
	for id := range got {
		wg.Go(func() {
			b, err := lockstep.Alloc[int32](t.Stream, 1)
			runtime.Gosched()
			err = errors.Join(err, launchAdd(t.Stream, lockstep.Grid(1), b, b, int32(id)))
			runtime.Gosched()
			errs[id] = errors.Join(err, lockstep.Read(t.Ctx, t.Stream, got[id:id+1], b), b.Close())
		})
	}
	wg.Wait()
	t.Must(errors.Join(errs...))
	check.Equal(t, "the goroutines' numbers", got, count[int32](0, 64))
}
