package host

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var poolCases = []check.Case{
	{Name: "host/pool/scope", Run: scope},
	{Name: "host/pool/recycled-is-zero", Run: recycledIsZero},
	{Name: "host/pool/closed-while-queued", Run: closedWhileQueued},
	{Name: "host/pool/uninitialized", Run: uninitialized},
	{Name: "host/pool/usage", Run: usage},
	{Name: "host/pool/out-of-memory", Run: outOfMemory},
}

func recycledIsZero(t *check.T) {
	dev := t.Reopen()
	s := dev.Stream()
	for _, n := range []int{1001, 1000, 999, 1002} {
		b := try(lockstep.Alloc[uint8](s, n)).or(t)
		holds(t, "a new buffer", s, b, make([]uint8, n)...)
		t.Must(lockstep.Fill(s, b, 0xff))
		t.Must(b.Close())
	}
	is(t, "the number of blocks", dev.Memory().Allocations, 1)
}

// The input's memory may serve its own stream again at once, but not another.
func closedWhileQueued(t *check.T) {
	const n = 777
	for _, next := range []*lockstep.Stream{t.Stream, t.NewStream()} {
		in, out := check.Upload(t, slices.Repeat([]int32{7}, n)), check.Alloc[int32](t, n)
		t.Must(launchAdd(t.Stream, lockstep.Grid(n), out, in, 1)) // builds the kernel
		t.Must(t.Stream.Sync(t.Ctx))

		delay(t, t.Stream)
		t.Must(launchAdd(t.Stream, lockstep.Grid(n), out, in, 0))
		t.Must(in.Close())
		nines := try(lockstep.Alloc[int32](next, n)).or(t)
		t.Cleanup(nines.Close)
		t.Must(lockstep.Fill(next, nines, 9))
		holds(t, "the next buffer", next, nines, slices.Repeat([]int32{9}, n)...)
		check.Holds(t, "the output", out, slices.Repeat([]int32{7}, n))
	}
}

// An uninitialized buffer takes memory that queued work still reads, and another
// stream writes it. Then a graph makes one.
func uninitialized(t *check.T) {
	const n = 777
	in, out, other := check.Upload(t, slices.Repeat([]int32{7}, n)), check.Alloc[int32](t, n), t.NewStream()
	t.Must(launchAdd(t.Stream, lockstep.Grid(n), out, in, 1)) // builds the kernel
	t.Must(t.Stream.Sync(t.Ctx))

	delay(t, t.Stream)
	t.Must(launchAdd(t.Stream, lockstep.Grid(n), out, in, 0))
	t.Must(in.Close())
	nines := try(lockstep.AllocUninitialized[int32](t.Stream, n)).or(t)
	t.Cleanup(nines.Close)
	t.Must(lockstep.Fill(other, nines, 9))
	holds(t, "the next buffer", other, nines, slices.Repeat([]int32{9}, n)...)
	check.Holds(t, "the output", out, slices.Repeat([]int32{7}, n))

	g := try(t.Stream.Capture(func(s *lockstep.Stream) error {
		spare, err := lockstep.AllocUninitialized[int32](s, n)
		return errors.Join(err, launchAdd(s, lockstep.Grid(n), spare, out, 1), lockstep.Copy(s, out, spare), spare.Close())
	})).or(t)
	t.Cleanup(g.Close)
	t.Must(errors.Join(g.Replay(t.Stream), g.Replay(t.Stream)))
	check.Holds(t, "the output of two replays", out, slices.Repeat([]int32{9}, n))
}

func usage(t *check.T) {
	dev := t.Reopen()
	var buffers []*lockstep.Buffer[int32]
	for _, label := range []string{"mesh", "mesh", "image", ""} {
		b := try(lockstep.Alloc[int32](dev.Stream(), 25)).or(t)
		try(b.Slice(0, 1)).or(t).SetLabel(label)
		buffers = append(buffers, b)
	}
	t.Must(buffers[2].Close())
	u := dev.Memory()
	check.EqualText(t, "the usage", fmt.Sprint(u.Buffers, u.InUse, u.ByLabel), "3 300 map[:100 mesh:200]")
	is(t, "what is reserved covers the closed buffer", u.Reserved >= 400, true)

	for _, b := range buffers {
		t.Must(b.Close())
	}
	t.Must(dev.Trim(t.Ctx))
	is(t, "what is reserved after Trim", dev.Memory().Reserved, 0)
}

func outOfMemory(t *check.T) {
	for _, n := range []int{t.Device.Info().MemoryBytes/8 + 1, 1 << 44, math.MaxInt} {
		refused(t, "a huge buffer", try(lockstep.Alloc[float64](t.Stream, n)).err, lockstep.ErrOutOfMemory)
	}
	check.Holds(t, "a buffer after that", check.Upload(t, []int32{1}), []int32{1})

	dev := t.Reopen(lockstep.MemoryLimit(1 << 20))
	s, other := dev.Stream(), try(dev.NewStream()).or(t)
	first := try(lockstep.Alloc[uint8](s, 700<<10)).or(t)
	refused(t, "a buffer past the limit", try(lockstep.Alloc[uint8](other, 500<<10)).err, lockstep.ErrOutOfMemory)

	// Memory that is closed but still busy is waited for.
	delay(t, s)
	t.Must(lockstep.Fill(s, first, 1))
	t.Must(first.Close())
	holds(t, "the buffer that then fits", other, try(lockstep.Alloc[uint8](other, 500<<10)).or(t), make([]uint8, 500<<10)...)
}

func scope(t *check.T) {
	dev := t.Reopen()
	outer, freeOuter := dev.Stream().Scope()
	inner, freeInner := outer.Scope()
	upload := func(s *lockstep.Stream) *lockstep.Buffer[int32] { return try(lockstep.Upload(s, []int32{4})).or(t) }
	result, a, b := upload(dev.Stream()), upload(outer), upload(inner)
	t.Must(launchChurn(inner, lockstep.Grid(1), upload(inner), slowSteps))
	t.Must(launchAdd(inner, lockstep.Grid(1), result, b, 1))
	freeInner()
	refused(t, "a buffer of a freed scope", lockstep.Copy(outer, a, b), lockstep.ErrClosed)
	is(t, "the number of buffers", dev.Memory().Buffers, 2)

	upload(inner)
	freeOuter()
	is(t, "the number of buffers", dev.Memory().Buffers, 1)
	holds(t, "the result", inner, result, 5)
}
