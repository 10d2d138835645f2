package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var graphCases = []check.Case{
	{Name: "host/graphs/every-call", Run: graphOfEveryCall},
	{Name: "host/graphs/order", Run: graphOrder},
	{Name: "host/graphs/values", Run: graphValues},
	{Name: "host/graphs/buffers", Run: graphBuffers},
	{Name: "host/graphs/faults", Run: graphFaults},
	{Name: "host/graphs/printing", Run: graphPrinting},
	{Name: "host/graphs/lifetimes", Run: graphLifetimes},
	{Name: "host/graphs/scratch", Run: graphScratch},
	{Name: "host/graphs/streams", Run: graphOnStreams},
	{Name: "host/graphs/misuse", Run: graphMisuse},
}

func capture(t *check.T, s *lockstep.Stream, record func(*lockstep.Stream) error) *lockstep.Graph {
	g := try(s.Capture(record)).or(t)
	t.Cleanup(g.Close)
	return g
}

// graphOfEveryCall compares replays with making the same calls.
func graphOfEveryCall(t *check.T) {
	const n = 600
	type state struct {
		x       *lockstep.Buffer[int32]
		in, out *lockstep.HostBuffer[int32]
	}
	part := func(b *lockstep.Buffer[int32], lo, hi int) *lockstep.Buffer[int32] { return try(b.Slice(lo, hi)).or(t) }
	work := func(s *lockstep.Stream, st state) error {
		s, free := s.Scope()
		defer free()
		data := count[int32](5, n)
		zeros, uploaded := try(lockstep.Alloc[int32](s, n)).or(t), try(lockstep.Upload(s, data)).or(t)
		defer clear(data)
		return errors.Join(
			launchPoke(s, lockstep.Grid(n), zeros, 0),
			lockstep.Copy(s, part(st.x, 0, 50), part(zeros, 0, 50)),
			launchAdd(s, lockstep.Grid(100), part(uploaded, 0, 100), part(st.x, 100, 200), 3),
			lockstep.Copy2D(s, part(st.x, 100, 200), 10, uploaded, 7, 5, 10),
			lockstep.Copy(s, part(st.x, 1, 300), part(st.x, 0, 299)),
			lockstep.Fill(s, try(lockstep.Reinterpret[[3]int32](part(st.x, 300, 330))).or(t), [3]int32{1, 2, 3}),
			lockstep.Fill(s, part(st.x, 330, 340), -9),
			lockstep.Write(s, part(st.x, 340, 343), data[:3]),
			lockstep.WriteAsync(s, part(st.x, 400, 410), st.in),
			launchAdd(s, lockstep.Grid(0), st.x, st.x, 1),
			lockstep.Fill(s, part(st.x, 0, 0), 1),
			launchAdd(s, lockstep.Grid(n), st.x, st.x, 1),
			lockstep.ReadAsync(s, st.out, st.x),
		)
	}
	var queued, replayed state
	for _, st := range []*state{&queued, &replayed} {
		*st = state{check.Upload(t, count[int32](0, n)), try(lockstep.AllocHost[int32](t.Device, 10)).or(t), try(lockstep.AllocHost[int32](t.Device, n)).or(t)}
		t.Cleanup(st.in.Close)
		t.Cleanup(st.out.Close)
	}
	g := capture(t, t.Stream, func(s *lockstep.Stream) error { return work(s, replayed) })
	check.Holds(t, "the buffer after the recording", replayed.x, count[int32](0, n))
	for round := range int32(3) {
		queued.in.Data()[round], replayed.in.Data()[round] = 100+round, 100+round
		t.Must(errors.Join(work(t.Stream, queued), g.Replay(t.Stream), t.Stream.Sync(t.Ctx)))
		check.Equal(t, "what a replay read", replayed.out.Data(), queued.out.Data())
	}
}

// graphOrder checks that each launch sees all that the one before it wrote, though
// a GPU may start it before that one has finished.
func graphOrder(t *check.T) {
	const n, launches, replays = relayGroups * 16, 6, 2
	steps := 0
	if t.Device.Info().Kind != backend.CPU {
		steps = 2000
	}
	want := [2][]int32{count[int32](0, n), count[int32](n, n)}
	x := [2]*lockstep.Buffer[int32]{check.Upload(t, want[0]), check.Upload(t, want[1])}
	g := capture(t, t.Stream, func(s *lockstep.Stream) (err error) {
		for i := range launches {
			err = errors.Join(err, launchRelay(s, lockstep.Grid(n).Group(n/relayGroups), x[i%2], x[1-i%2], steps, 0))
		}
		return err
	})
	for range replays {
		t.Must(g.Replay(t.Stream))
	}
	for i := range replays * launches {
		for j, v := range want[1-i%2] {
			want[i%2][n-1-j] = 3*want[i%2][n-1-j] + v
		}
	}
	check.Holds(t, "the last launch's result", x[1], want[1])
}

func graphValues(t *check.T) {
	s, x := t.Stream, check.Alloc[int32](t, 3)
	g := capture(t, s, func(s *lockstep.Stream) error {
		return errors.Join(
			lockstep.Fill(s, x, 1),
			launchAdd(s, lockstep.Grid(3), x, x, 10),
			launchAdd(s.WithLabel("second"), lockstep.Grid(2), x, x, 100),
			launchAdd(s.Within("library.Shift"), lockstep.Grid(1), x, x, 1000),
		)
	})
	replay := func(want ...int32) {
		t.Must(g.Replay(s))
		check.Holds(t, "the replay", x, want)
	}
	replay(1111, 111, 11)
	t.Must(g.Set("add", "n", int32(20)))
	replay(1041, 41, 21)
	t.Must(errors.Join(g.Set("second", "n", int32(300)), g.Set("Fill", "value", int32(0x01020304))))
	replay(0x01020304+1320, 0x01020304+320, 0x01020304+20)

	// A change must not reach the replays that are queued.
	sum := check.Alloc[int32](t, 1)
	total := capture(t, s, func(s *lockstep.Stream) error { return launchAdd(s, lockstep.Grid(1), sum, sum, 0) })
	delay(t, s)
	for n := range int32(1000) {
		t.Must(errors.Join(total.Set("add", "n", n), total.Replay(s)))
	}
	check.Holds(t, "the sum of the values", sum, []int32{999 * 1000 / 2})

	mistakes(t, map[string]error{
		`"add" has a parameter "m"`:           g.Set("add", "m", int32(1)),
		`"sub" has a parameter "n"`:           g.Set("sub", "n", int32(1)),
		`"library.Shift" has a parameter "n"`: g.Set("library.Shift", "n", int32(1)),
		"takes int32, not int":                g.Set("add", "n", 1),
		"which is no value":                   g.Set("add", "dst", int32(1)),
		"cannot hold a string":                g.Set("add", "n", "1"),
	})
}

func graphBuffers(t *check.T) {
	const n = 1024
	s, a, b := t.Stream, check.Upload(t, count[int32](0, n)), check.Alloc[int32](t, n)
	g := capture(t, s, func(s *lockstep.Stream) error {
		tail := try(b.Slice(n-2, n)).or(t)
		return errors.Join(launchAdd(s, lockstep.Grid(n), b, a, 1), lockstep.Fill(s, tail, -1))
	})
	want := func(first int32) []int32 { return append(count(first, n)[:n-2], -1, -1) }
	for round := range 5 {
		from, to := a, b
		if round%2 == 1 {
			from, to = b, a
		}
		t.Must(errors.Join(lockstep.Rebind(g, a, from), lockstep.Rebind(g, b, to), g.Replay(s)))
	}
	check.Holds(t, "the buffers that changed places", b, want(5))

	// Code for aligned buffers must give way.
	big := check.Upload(t, slices.Concat([]int32{0}, count[int32](50, n), make([]int32, n+2)))
	in, out := try(big.Slice(1, 1+n)).or(t), try(big.Slice(n+3, 2*n+3)).or(t)
	t.Must(errors.Join(lockstep.Rebind(g, a, in.ReadOnly()), lockstep.Rebind(g, b, out), g.Replay(s)))
	check.Holds(t, "a view at an odd offset", out, want(51))

	t.Must(lockstep.Rebind(g, b, try(big.Slice(2, 2+n)).or(t)))
	mistakes(t, map[string]error{
		"now overlaps":   g.Replay(s),
		"cannot replace": lockstep.Rebind(g, a, big),
		"did not use":    lockstep.Rebind(g, out, out),
		"read-only":      lockstep.Rebind(g, b, out.ReadOnly()),
		"reaches beyond": lockstep.Rebind(g, try(a.Slice(0, 1)).or(t), try(b.Slice(0, 1)).or(t)),
	})
	t.Must(errors.Join(lockstep.Rebind(g, b, b), g.Replay(s)))
	check.Holds(t, "the recorded buffer again", b, want(51))
}

func graphFaults(t *check.T) {
	s := t.Stream
	before, bad, after := check.Alloc[int32](t, 10), check.Alloc[int32](t, 10), check.Alloc[int32](t, 10)
	g := capture(t, s, func(s *lockstep.Stream) error {
		scratch := try(lockstep.Alloc[int32](s, 10)).or(t)
		defer scratch.Close()
		return errors.Join(
			launchChase(s, lockstep.Grid(10), before),
			launchPoke(s, lockstep.Grid(8), scratch, 2),
			lockstep.Copy(s, bad, scratch),
			launchChase(s, lockstep.Grid(10), after),
		)
	})
	sound := func() {
		t.Must(errors.Join(g.Set("poke", "at", 2), g.Replay(s)))
		check.Holds(t, "a sound replay", bad, []int32{0, 0, 1, 1, 1, 1, 1, 1, 1, 1})
	}
	sound()
	for _, thread := range []int{3, 6} {
		t.Must(errors.Join(g.Set("poke", "at", 10-thread), g.Replay(s), g.Set("poke", "at", 0), g.Replay(s)))
		faults(t, s.Sync(t.Ctx), "poke", thread)
		faults(t, download(t, s, bad), "poke", thread)
		check.Holds(t, "what came before the fault", before, make([]int32, 10))
		check.Holds(t, "what came after it", after, make([]int32, 10))
		sound()
	}
}

func graphPrinting(t *check.T) {
	var out strings.Builder
	s := t.Reopen(lockstep.Output(&out)).Stream()
	g := capture(t, s, func(s *lockstep.Stream) error { return launchChatter(s, lockstep.Grid(2), 7) })
	t.Must(errors.Join(g.Replay(s), launchChatter(s, lockstep.Grid(1), 8), g.Set("chatter", "launch", 9), g.Replay(s), s.Sync(t.Ctx)))
	check.EqualText(t, "the output", out.String(), "7 0\n7 1\n8 0\n9 0\n9 1\n")
}

func graphLifetimes(t *check.T) {
	t.MoveTo(t.Reopen())
	s, dev := t.Stream, t.Device
	prog := try(dev.Build(t.Ctx, lockstep.Registered(lockstepProgram.Name))).or(t)
	upload := func(v int32) *lockstep.Buffer[int32] { return try(lockstep.Upload(s, []int32{v})).or(t) }
	given, closedInside := upload(1), upload(20)
	var result *lockstep.Buffer[int32]
	g := try(s.Capture(func(s *lockstep.Stream) error {
		defer closedInside.Close()
		result = try(lockstep.Alloc[int32](s, 2)).or(t)
		return errors.Join(
			t.Kernel(prog, "add").Launch(s, lockstep.Grid(1), result, given, int32(300)),
			lockstep.Copy(s, try(result.Slice(1, 2)).or(t), closedInside),
		)
	})).or(t)
	check.Holds(t, "the result before any replay", result, []int32{0, 0})
	refused(t, "a buffer that only the graph keeps", lockstep.Fill(s, closedInside, 0), lockstep.ErrClosed)

	delay(t, s)
	t.Must(errors.Join(g.Replay(s), given.Close()))
	other := upload(5) // it may have the memory of either
	check.Holds(t, "the replay that was queued", result, []int32{301, 20})
	refused(t, "a replay with a closed buffer", g.Replay(s), lockstep.ErrClosed, "step 2 (add)", "src")

	delay(t, s)
	t.Must(errors.Join(lockstep.Rebind(g, given, other), g.Replay(s), prog.Close()))
	check.Holds(t, "the replay with another", result, []int32{305, 20})
	refused(t, "a replay of a closed program", g.Replay(s), lockstep.ErrClosed, "program")

	open := dev.Memory().Buffers
	t.Must(errors.Join(g.Close(), g.Close()))
	refused(t, "a closed graph", g.Replay(s), lockstep.ErrClosed, "graph")
	check.Holds(t, "the result after the graph", result, []int32{305, 20})
	is(t, "whether the graph gave memory back", dev.Memory().Buffers < open, true)

	inFlight := try(s.Capture(func(s *lockstep.Stream) error { return launchAdd(s, lockstep.Grid(1), other, other, 1) })).or(t)
	delay(t, s)
	t.Must(errors.Join(inFlight.Replay(s), inFlight.Close()))
	check.Holds(t, "the replay of a graph that was closed", other, []int32{6})
	try(s.Capture(func(s *lockstep.Stream) error { return lockstep.Fill(s, other, 1) })).or(t) // for the device to close
}

// A long recording needs no more scratch than its work did.
func graphScratch(t *check.T) {
	const rounds = 1500
	t.MoveTo(t.Reopen())
	x := check.Alloc[int32](t, 1)
	g := capture(t, t.Stream, func(s *lockstep.Stream) error {
		for range rounds {
			scratch := try(lockstep.Alloc[int32](s, 256)).or(t)
			t.Must(errors.Join(launchAdd(s, lockstep.Grid(1), scratch, x, 1), launchPoke(s, lockstep.Grid(2), scratch, 0)))
			t.Must(errors.Join(launchAdd(s, lockstep.Grid(1), x, scratch, 0), scratch.Close()))
		}
		return nil
	})
	is(t, "the number of buffers", min(t.Device.Memory().Buffers, 4), t.Device.Memory().Buffers)
	t.Must(errors.Join(g.Replay(t.Stream), g.Replay(t.Stream)))
	check.Holds(t, "the count", x, []int32{2 * 2 * rounds})
}

// Replays share their scratch, so they must take turns with no event between them.
func graphOnStreams(t *check.T) {
	recorded := check.Alloc[int32](t, 1)
	g := capture(t, t.Stream, func(s *lockstep.Stream) error {
		scratch, slow := try(lockstep.Alloc[int32](s, 1)).or(t), try(lockstep.Alloc[int32](s, 1)).or(t)
		return errors.Join(
			launchAdd(s, lockstep.Grid(1), scratch, scratch, 0), launchChurn(s, lockstep.Grid(1), slow, slowSteps),
			lockstep.Copy(s, recorded, scratch), scratch.Close(), slow.Close(),
		)
	})
	var streams []*lockstep.Stream
	var results []*lockstep.Buffer[int32]
	for n := range int32(4) {
		s, result := t.NewStream(), check.Alloc[int32](t, 1)
		t.Must(errors.Join(g.Set("add", "n", n+1), lockstep.Rebind(g, recorded, result), g.Replay(s)))
		streams, results = append(streams, s), append(results, result)
	}
	for n, s := range streams {
		holds(t, "a stream's result", s, results[n], int32(n+1))
	}
}

func graphMisuse(t *check.T) {
	outer, x := t.Stream, check.Alloc[int32](t, 1)
	event, empty := try(outer.Record()).or(t), capture(t, outer, func(*lockstep.Stream) error { return nil })
	t.Must(empty.Replay(outer))
	for _, call := range []func(*lockstep.Stream) error{
		func(s *lockstep.Stream) error { return s.Sync(t.Ctx) },
		func(s *lockstep.Stream) error { return download(t, s, x) },
		func(s *lockstep.Stream) error { return lockstep.Transfer(t.Ctx, s, x, t.NewStream(), x) },
		func(s *lockstep.Stream) error { return try(s.Record()).err },
		func(s *lockstep.Stream) error { return s.Wait(event) },
		func(s *lockstep.Stream) error { return try(s.Capture(empty.Replay)).err },
		empty.Replay,
	} {
		_, err := outer.Capture(func(s *lockstep.Stream) error {
			refused(t, "a call", call(s), lockstep.ErrArgument, "inside a recording")
			return nil
		})
		refused(t, "a recording that ignores that", err, lockstep.ErrArgument, "inside a recording")
	}

	var inner *lockstep.Stream
	g := capture(t, outer, func(s *lockstep.Stream) error {
		inner = s
		mistakes(t, map[string]error{
			"being recorded":    lockstep.Fill(outer, x, 1),
			"the buffer is nil": launchAdd(s, lockstep.Grid(1), x, nil, 1),
			"read-only":         lockstep.Fill(s, x.ReadOnly(), 1),
			"negative size":     launchAdd(s, lockstep.Grid(-1), x, x, 1),
		})
		return launchAdd(s, lockstep.Grid(1), x, x, 2)
	})
	refused(t, "a recording that is over", lockstep.Fill(inner, x, 1), lockstep.ErrClosed, "recording")
	refused(t, "another device", g.Replay(t.Reopen().Stream()), lockstep.ErrArgument, "another device")
	t.Must(g.Replay(outer))
	check.Holds(t, "what the one good call gave", x, []int32{2})
}
