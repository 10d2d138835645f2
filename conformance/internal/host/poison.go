package host

import (
	"errors"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var poisonCases = []check.Case{
	{Name: "host/errors/follow-the-data", Run: errorsFollowData},
	{Name: "host/errors/end-with-a-write", Run: errorsEndWithAWrite},
	{Name: "host/errors/two-faults", Run: twoFaults},
	{Name: "host/errors/polled", Run: polledFault},
	{Name: "host/errors/pinned", Run: faultInPinnedMemory},
	{Name: "host/errors/far-behind", Run: faultFarBehind},
	{Name: "host/errors/aborted", Run: aborted},
}

// spoilt returns ten elements that a launch on s is going to fault on, in a thread.
func spoilt(t *check.T, s *lockstep.Stream, thread int) *lockstep.Buffer[int32] {
	b := check.Alloc[int32](t, 10)
	t.Must(launchPoke(s, lockstep.Grid(300), b, 10-thread))
	return b
}

func download(t *check.T, s *lockstep.Stream, b *lockstep.Buffer[int32]) error {
	return try(lockstep.Download(t.Ctx, s, b)).err
}

func errorsFollowData(t *check.T) {
	s, other := t.Stream, t.NewStream()
	bad, clean := spoilt(t, s, 7), check.Upload(t, count[int32](0, 10))
	before, after, copied, mixed := check.Alloc[int32](t, 10), check.Alloc[int32](t, 10), check.Alloc[int32](t, 10), check.Alloc[int32](t, 20)
	t.Must(launchAdd(s, lockstep.Grid(10), before, bad, 1))
	faults(t, s.Sync(t.Ctx), "poke", 7) // somebody else's wait
	t.Must(s.Sync(t.Ctx))

	t.Must(launchAdd(other, lockstep.Grid(10), after, before, 1))
	t.Must(lockstep.Copy(other, copied, after))
	t.Must(lockstep.Copy(other, try(mixed.Slice(10, 20)).or(t), bad))
	t.Must(other.Sync(t.Ctx))
	for _, b := range []*lockstep.Buffer[int32]{bad, bad, try(bad.Slice(9, 10)).or(t), before, after, copied, mixed} {
		faults(t, download(t, s, b), "poke", 7)
	}
	faults(t, lockstep.Transfer(t.Ctx, other, clean, s, copied), "poke", 7)
	check.Holds(t, "a buffer that the fault never reached", clean, count[int32](0, 10))
	check.Holds(t, "the half that it never reached", try(mixed.Slice(0, 10)).or(t), make([]int32, 10))
}

func errorsEndWithAWrite(t *check.T) {
	s, ones := t.Stream, check.Upload(t, []int32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1})
	want := check.Download(t, ones)
	for _, write := range []func(*lockstep.Buffer[int32]) error{
		func(b *lockstep.Buffer[int32]) error { return lockstep.Fill(s, b, 1) },
		func(b *lockstep.Buffer[int32]) error { return lockstep.Write(s, b, want) },
		func(b *lockstep.Buffer[int32]) error { return lockstep.Copy(s, b, ones) },
		func(b *lockstep.Buffer[int32]) error { return launchAdd(s, lockstep.Grid(10), b, ones, 0) },
	} {
		b := spoilt(t, s, 3)
		t.Must(write(b)) // too early, since nobody has heard of the fault
		faults(t, s.Sync(t.Ctx), "poke", 3)
		faults(t, download(t, s, b), "poke", 3)
		t.Must(write(b))
		check.Holds(t, "the buffer that was written again", b, want)
	}

	b := spoilt(t, s, 4)
	faults(t, s.Sync(t.Ctx), "poke", 4)
	half := try(b.Slice(0, 5)).or(t)
	t.Must(lockstep.Fill(s, half, 2))
	check.Holds(t, "the half that was written again", half, []int32{2, 2, 2, 2, 2})
	faults(t, download(t, s, b), "poke", 4)

	t.Must(b.Close())
	check.Holds(t, "a buffer that may have its memory", check.Alloc[int32](t, 10), make([]int32, 10))
}

func twoFaults(t *check.T) {
	first, second := spoilt(t, t.Stream, 7), spoilt(t, t.Stream, 2)
	faults(t, t.Stream.Sync(t.Ctx), "poke", 7)
	faults(t, download(t, t.Stream, second), "poke", 2)
	faults(t, download(t, t.Stream, first), "poke", 7)
}

func polledFault(t *check.T) {
	spoilt(t, t.Stream, 5)
	event := try(t.Stream.Record()).or(t)
	done, err := false, error(nil)
	for !done && err == nil && t.Ctx.Err() == nil {
		done, err = event.Done()
	}
	faults(t, err, "poke", 5)
	t.Must(t.Stream.Sync(t.Ctx))
}

func faultInPinnedMemory(t *check.T) {
	s, bad := t.Stream, spoilt(t, t.Stream, 6)
	host := try(lockstep.AllocHost[int32](t.Device, 10)).or(t)
	t.Cleanup(host.Close)
	faults(t, s.Sync(t.Ctx), "poke", 6)
	t.Must(lockstep.ReadAsync(s, host, bad))
	faults(t, s.Sync(t.Ctx), "poke", 6)
	faults(t, host.Err(), "poke", 6)

	t.Must(lockstep.ReadAsync(s, host, check.Upload(t, count[int32](0, 10))))
	t.Must(s.Sync(t.Ctx))
	t.Must(host.Err())
	check.Equal(t, "the next read", host.Data(), count[int32](0, 10))
}

// The launches after the fault use every fault record of the stream several times.
func faultFarBehind(t *check.T) {
	s, bad, good := t.Stream, spoilt(t, t.Stream, 1), check.Alloc[int32](t, 1)
	const launches = 3000
	for range launches {
		t.Must(launchChase(s, lockstep.Grid(1), good))
	}
	faults(t, s.Sync(t.Ctx), "poke", 1)
	for range launches {
		t.Must(launchChase(s, lockstep.Grid(1), good))
	}
	check.Holds(t, "what the other launches wrote", good, []int32{0})
	faults(t, download(t, s, bad), "poke", 1)
}

func aborted(t *check.T) {
	s, follower := t.NewStream(), t.NewStream()
	if err := s.Abort(); errors.Is(err, lockstep.ErrUnsupported) {
		t.Skipf("the device cannot stop a kernel")
	}
	slow, dropped, kept := check.Alloc[int32](t, 1), check.Alloc[int32](t, 1), check.Upload(t, []int32{4})
	t.Must(launchAdd(s, lockstep.Grid(1), kept, kept, 1))
	t.Must(s.Sync(t.Ctx)) // an Abort with nothing to drop is no error

	t.Must(launchChurn(s, lockstep.Grid(1), slow, 1<<40))
	t.Must(launchAdd(s, lockstep.Grid(1), dropped, kept, 1))
	event := try(s.Record()).or(t)
	t.Must(follower.Wait(event))
	t.Must(s.Abort())
	for _, err := range []error{
		s.Sync(t.Ctx), event.Wait(t.Ctx), event.Wait(t.Ctx), try(event.Done()).err, follower.Sync(t.Ctx),
		download(t, s, slow), download(t, follower, dropped), lockstep.Transfer(t.Ctx, follower, kept, s, dropped),
	} {
		refused(t, "a wait for dropped work", err, lockstep.ErrAborted)
	}

	t.Must(launchAdd(s, lockstep.Grid(1), dropped, kept, 1))
	holds(t, "the launch that was queued again", s, dropped, 6)
}
