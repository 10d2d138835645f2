package host

import (
	"math"
	"runtime"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var memoryCases = []check.Case{
	{Name: "host/memory/round-trip", Run: roundTrip},
	{Name: "host/memory/done-with-the-slice", Run: doneWithTheSlice},
	{Name: "host/memory/empty", Run: empty},
	{Name: "host/memory/slices", Run: subSlices},
	{Name: "host/memory/reinterpret", Run: reinterpret},
	{Name: "host/memory/read-only", Run: readOnly},
	{Name: "host/memory/pinned", Run: pinned},
	{Name: "host/memory/pinned-after-close", Run: pinnedAfterClose},
	{Name: "host/memory/wrap", Run: wrap},
	{Name: "host/memory/past-4-GiB", Run: pastFourGiB},
	{Name: "host/memory/foreign-handles", Run: foreignHandles},
	{Name: "host/memory/adopted-twice", Run: adoptedTwice},
}

// The larger sizes take several pieces of staging memory.
func roundTrip(t *check.T) {
	for _, n := range []int{1, 3, 4097, 4 << 20, 9<<20 + 5} {
		data := count[uint8](1, n)
		b := check.Upload(t, data)
		check.Holds(t, "the upload", b, data)

		slices.Reverse(data)
		delay(t, t.Stream)
		t.Must(lockstep.Write(t.Stream, b, data))
		got := make([]uint8, n)
		t.Must(lockstep.Read(t.Ctx, t.Stream, got, b))
		check.Equal(t, "the write", got, data)
	}
}

func doneWithTheSlice(t *check.T) {
	delay(t, t.Stream)
	data := []int32{1, 2, 3}
	first, second := check.Upload(t, data), check.Alloc[int32](t, 3)
	data[0] = 4
	t.Must(lockstep.Write(t.Stream, second, data))
	clear(data)
	check.Holds(t, "the upload", first, []int32{1, 2, 3})
	check.Holds(t, "the write", second, []int32{4, 2, 3})
}

func empty(t *check.T) {
	s, some := t.Stream, check.Upload(t, []int32{5})
	host := try(lockstep.AllocHost[int32](t.Device, 0)).or(t)
	for _, none := range []*lockstep.Buffer[int32]{check.Alloc[int32](t, 0), check.Upload[int32](t, nil), try(some.Slice(1, 1)).or(t)} {
		t.Must(lockstep.Write(s, none, nil))
		t.Must(lockstep.Fill(s, none, 0x01020304))
		t.Must(lockstep.Copy(s, none, none))
		t.Must(lockstep.Copy2D(s, none, 0, some, 0, 0, 9))
		t.Must(lockstep.Transfer(t.Ctx, s, none, s, none))
		t.Must(lockstep.WriteAsync(s, none, host))
		t.Must(lockstep.ReadAsync(s, host, none))
		for _, grid := range []lockstep.Shape{lockstep.Grid(0), lockstep.Grid(math.MaxInt, 0), lockstep.Grid(3, 3, 0).Group(2, 2)} {
			t.Must(launchAdd(s, grid, none, none, 1))
			t.Must(launchStamp(s, grid.Group(2), some))
		}
		check.Holds(t, "the empty buffer", none, nil)

		t.Must(launchAdd(s, lockstep.Grid(1), some, none, 1))
		faults(t, s.Sync(t.Ctx), "add", 0)
	}
}

func subSlices(t *check.T) {
	want := count[int32](0, 40)
	b := check.Upload(t, want)
	for lo := range 6 {
		dst := try(try(b.Slice(1, 20)).or(t).Slice(lo, lo+9)).or(t)
		t.Must(launchAdd(t.Stream, lockstep.Grid(9), dst, try(b.Slice(30-lo, 40)).or(t), 100))
		t.Must(dst.Close())
		for i := range 9 {
			want[1+lo+i] = want[30-lo+i] + 100
		}
		check.Holds(t, "the whole", b, want)
	}

	// A kernel sees the view's length, not the memory's.
	t.Must(launchPoke(t.Stream, lockstep.Grid(8), try(b.Slice(3, 8)).or(t), 0))
	faults(t, t.Stream.Sync(t.Ctx), "poke", 5)
}

func reinterpret(t *check.T) {
	const signallingNaN = 0xff800001
	floats := check.Upload(t, []float32{1, math.Float32frombits(signallingNaN), -2})
	ints := try(lockstep.Reinterpret[int32](floats)).or(t)
	t.Must(launchPoke(t.Stream, lockstep.Grid(2), ints, 0))
	check.Holds(t, "the bits", try(lockstep.Reinterpret[uint32](floats)).or(t), []uint32{0x3f800001, signallingNaN + 1, 0xc0000000})

	bytes := try(lockstep.Reinterpret[uint8](floats)).or(t)
	check.Holds(t, "the triples", try(lockstep.Reinterpret[[3]uint8](try(bytes.Slice(1, 4)).or(t))).or(t), [][3]uint8{{0, 0x80, 0x3f}})
	refused(t, "a misaligned view", try(lockstep.Reinterpret[int32](try(bytes.Slice(2, 6)).or(t))).err, lockstep.ErrArgument, "aligned")
	refused(t, "a ragged view", try(lockstep.Reinterpret[float64](floats)).err, lockstep.ErrArgument, "whole number")
}

func readOnly(t *check.T) {
	s, b, other := t.Stream, check.Upload(t, []int32{1, 2}), check.Alloc[int32](t, 2)
	// A view of a read-only view is read-only too.
	readOnly := try(lockstep.Reinterpret[int32](try(b.ReadOnly().Slice(0, 2)).or(t))).or(t)
	host := try(lockstep.AllocHost[int32](t.Device, 2)).or(t)
	t.Cleanup(host.Close)

	t.Must(launchAdd(s, lockstep.Grid(2), other, readOnly, 10))
	for what, err := range map[string]error{
		"a launch":   launchAdd(s, lockstep.Grid(2), readOnly, other, 0),
		"Write":      lockstep.Write(s, readOnly, []int32{0, 0}),
		"WriteAsync": lockstep.WriteAsync(s, readOnly, host),
		"Fill":       lockstep.Fill(s, readOnly, 0),
		"Copy":       lockstep.Copy(s, readOnly, other),
		"Copy2D":     lockstep.Copy2D(s, readOnly, 1, other, 1, 1, 2),
		"Transfer":   lockstep.Transfer(t.Ctx, s, readOnly, s, other),
	} {
		refused(t, what, err, lockstep.ErrArgument, "read-only")
	}
	check.Holds(t, "the read-only buffer", readOnly, []int32{1, 2})
	check.Holds(t, "what was computed from it", other, []int32{11, 12})
}

func pinned(t *check.T) {
	const n = 5000
	in, out := try(lockstep.AllocHost[int32](t.Device, n)).or(t), try(lockstep.AllocHost[int32](t.Device, n)).or(t)
	t.Cleanup(out.Close)
	copy(in.Data(), count[int32](0, n))
	b := check.Alloc[int32](t, n-3)

	delay(t, t.Stream)
	t.Must(lockstep.WriteAsync(t.Stream, b, try(in.Slice(3, n)).or(t)))
	t.Must(in.Close())
	next := try(lockstep.AllocHost[int32](t.Device, n)).or(t) // zeroed, so it must not be in's memory yet
	t.Cleanup(next.Close)
	t.Must(launchAdd(t.Stream, lockstep.Grid(b.Len()), b, b, 7))
	t.Must(lockstep.ReadAsync(t.Stream, try(out.Slice(1, n-2)).or(t), b))
	t.Must(try(t.Stream.Record()).or(t).Wait(t.Ctx))

	check.Equal(t, "what came back", out.Data(), slices.Concat([]int32{0}, count[int32](7, n)[3:], []int32{0, 0}))
	check.Equal(t, "a new host buffer", next.Data(), make([]int32, n))
}

func pinnedAfterClose(t *check.T) {
	const n = 1 << 20
	dev := t.Reopen()
	host := try(lockstep.AllocHost[int32](dev, n)).or(t)
	data := host.Data()
	t.Must(lockstep.ReadAsync(dev.Stream(), host, try(lockstep.Upload(dev.Stream(), count[int32](0, n))).or(t)))
	t.Must(dev.Stream().Sync(t.Ctx))
	t.Must(host.Close())
	clear(try(lockstep.AllocHost[int32](dev, n)).or(t).Data())
	t.Must(dev.Close())
	runtime.GC()
	data[0]--
	check.Equal(t, "the slice", data, append([]int32{-1}, count[int32](0, n)[1:]...))
}

func wrap(t *check.T) {
	data := []int32{1, 2, 3, 4}
	b := try(lockstep.Wrap(t.Device, data[1:])).or(t)
	t.Must(launchPoke(t.Stream, lockstep.Grid(2), b, 0))
	// A second wrapping of the same slice overlaps the first.
	t.Must(lockstep.Copy(t.Stream, try(lockstep.Wrap(t.Device, data[:3])).or(t), b))
	t.Must(b.Close())
	t.Must(t.Stream.Sync(t.Ctx))
	check.Equal(t, "the slice", data, []int32{3, 4, 4, 4})
}

func pastFourGiB(t *check.T) {
	const edge, n = 1 << 30, 1<<30 + 64 // elements
	if info := t.Device.Info(); info.MaxBufferBytes < 4*n || info.MemoryBytes < 8*n {
		t.Skipf("a buffer of 4 GiB does not fit with room to spare")
	}
	if t.Device.Info().Kind == backend.CPU && t.Device.Handle() != 0 {
		t.Skipf("clearing 4 GiB through a driver takes a CPU too long")
	}
	s := t.Reopen().Stream()
	b := try(lockstep.Alloc[int32](s, n)).or(t)
	part := func(lo, n int) *lockstep.Buffer[int32] { return try(b.Slice(lo, lo+n)).or(t) }

	t.Must(lockstep.Write(s, part(edge-1, 3), []int32{10, 20, 30}))
	t.Must(lockstep.Fill(s, part(edge+2, 1), 40))
	t.Must(lockstep.Copy(s, part(edge+3, 1), part(edge, 1)))
	t.Must(lockstep.Copy2D(s, part(edge+4, 3), 2, part(edge+1, 2), 1, 1, 2))
	t.Must(launchPoke(s, lockstep.Grid(2), b, edge-1))
	t.Must(launchAdd(s, lockstep.Grid(1), part(edge+7, 1), part(edge+1, 1), 5))
	holds(t, "the elements around 4 GiB", s, part(edge-2, 11), 0, 11, 21, 30, 40, 20, 30, 0, 40, 35, 0)
	holds(t, "the elements that a wrapped offset would hit", s, part(0, 8), make([]int32, 8)...)
}

// A second device plays the foreign library, in the first one's context.
func foreignHandles(t *check.T) {
	if t.Device.Handle() == 0 {
		t.Skipf("the device has no driver to share")
	}
	b := check.Upload(t, []int32{1, 2, 3})
	guest := t.Reopen(lockstep.ForeignContext(t.Device.Handle()))
	handle, _ := b.Handle()
	_, offset := try(b.Slice(2, 3)).or(t).Handle()
	is(t, "a view's offset", offset, 8)
	theirs := try(lockstep.Adopt[int32](guest, handle, 3)).or(t)
	s := try(guest.AdoptStream(t.Stream.Handle())).or(t)

	t.Must(t.Stream.Sync(t.Ctx))
	delay(t, s)
	t.Must(launchPoke(s, lockstep.Grid(3), theirs, 0))
	t.Must(t.Stream.Sync(t.Ctx)) // has queued nothing since, and must wait all the same
	holds(t, "the shared memory", t.NewStream(), b, 2, 3, 4)

	t.Must(guest.Close())
	t.Must(launchPoke(t.Stream, lockstep.Grid(1), b, 0))
	check.Holds(t, "the memory after the guest has left", b, []int32{3, 3, 4})
}

func adoptedTwice(t *check.T) {
	if t.Device.Handle() == 0 {
		t.Skipf("the device has no driver to share")
	}
	const n = 1 << 20
	b := check.Upload(t, count[int32](0, n))
	handle, _ := b.Handle()
	t.Must(t.Stream.Sync(t.Ctx))
	adopted := func(lo, hi int) *lockstep.Buffer[int32] {
		whole := try(lockstep.Adopt[int32](t.Device, handle, n)).or(t)
		t.Cleanup(whole.Close)
		return try(whole.Slice(lo, hi)).or(t)
	}
	is(t, "whether two adoptions overlap", adopted(0, 10).Overlaps(adopted(9, 20)), true)
	is(t, "whether their disjoint parts do", adopted(0, 10).Overlaps(adopted(10, 20)), false)
	is(t, "whether one overlaps the buffer", b.Overlaps(adopted(0, 1)), true)
	is(t, "whether one overlaps another buffer", check.Alloc[int32](t, n).Overlaps(adopted(0, n)), false)
	t.Must(lockstep.Copy(t.Stream, adopted(1, n), adopted(0, n-1)))
	check.Holds(t, "the copy between them", b, append([]int32{0}, count[int32](0, n-1)...))
}
