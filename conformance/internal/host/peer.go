package host

import (
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var peerCases = []check.Case{
	{Name: "host/copy/between-devices", Run: betweenDevices},
	{Name: "host/peers/transfer", Run: transferToPeer},
	{Name: "host/peers/events", Run: eventsOfPeers},
}

func betweenDevices(t *check.T) {
	cpu := try(lockstep.Open("cpu:reference")).or(t)
	t.Cleanup(cpu.Close)
	const n = 4<<20 + 3 // more than one piece
	there := try(lockstep.Upload(cpu.Stream(), count[int32](0, n))).or(t)
	here := check.Alloc[int32](t, n)

	t.Must(lockstep.Transfer(t.Ctx, t.Stream, here, cpu.Stream(), there))
	delay(t, t.Stream)
	t.Must(launchPoke(t.Stream, lockstep.Grid(1), here, n-1))
	t.Must(lockstep.Fill(cpu.Stream(), there, 0))
	t.Must(lockstep.Transfer(t.Ctx, cpu.Stream(), there, t.Stream, here))

	want := count[int32](0, n)
	want[n-1]++
	holds(t, "what went there and back", cpu.Stream(), there, want...)
}

// transferToPeer copies to the same hardware, opened again, while both streams are behind.
func transferToPeer(t *check.T) {
	const n = 1003
	peer := t.Reopen().Stream()
	ours, theirs := check.Upload(t, count[int32](0, n)), try(lockstep.Alloc[int32](peer, n+2)).or(t)
	delay(t, t.Stream)
	t.Must(launchPoke(t.Stream, lockstep.Grid(1), ours, n-1))
	delay(t, peer)
	t.Must(lockstep.Fill(peer, theirs, -1))
	t.Must(lockstep.Transfer(t.Ctx, peer, try(theirs.Slice(1, n+1)).or(t), t.Stream, ours))
	t.Must(lockstep.Fill(t.Stream, ours, 0))

	want := slices.Concat([]int32{-1}, count[int32](0, n), []int32{-1})
	want[n]++
	holds(t, "what arrived", peer, theirs, want...)

	faults(t, lockstep.Transfer(t.Ctx, peer, try(theirs.Slice(0, 10)).or(t), t.Stream, spoilt(t, t.Stream, 7)), "poke", 7)
	holds(t, "what a failed transfer left", peer, theirs, want...)
}

func eventsOfPeers(t *check.T) {
	cpu := try(lockstep.Open("cpu:reference")).or(t)
	t.Cleanup(cpu.Close)
	for _, other := range []*lockstep.Stream{t.Reopen().Stream(), cpu.Stream()} {
		for _, pair := range [][2]*lockstep.Stream{{t.Stream, other}, {other, t.Stream}} {
			leader, follower := pair[0], pair[1]
			host := try(lockstep.AllocHost[int32](leader.Device(), 1)).or(t)
			value := try(lockstep.Upload(leader, []int32{5})).or(t)
			delay(t, leader)
			t.Must(lockstep.ReadAsync(leader, host, value))
			t.Must(follower.Wait(try(leader.Record()).or(t)))
			t.Must(follower.Sync(t.Ctx))
			check.Equal(t, "what was read ahead of the event", host.Data(), []int32{5})

			t.Must(launchPoke(leader, lockstep.Grid(1), try(lockstep.Alloc[int32](leader, 10)).or(t), 10))
			t.Must(follower.Wait(try(leader.Record()).or(t)))
			faults(t, follower.Sync(t.Ctx), "poke", 0)
			faults(t, leader.Sync(t.Ctx), "poke", 0)
		}
	}
}
