package memory_test

import (
	"runtime"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

type fixture struct {
	*memory.Heap
	driver    *rt.Driver
	timelines *timeline.Device
}

func open(limit int) fixture {
	d, timelines := new(rt.Driver), rt.Timelines()
	return fixture{memory.NewHeap(d, rt.Info, timelines, limit), d, timelines}
}

func (f fixture) alloc(t *testing.T, size int, line *timeline.Timeline) *memory.View {
	t.Helper()
	v := new(memory.View)
	rt.OK(t, f.Alloc(t.Context(), v, size, line))
	return v
}

func (f fixture) paused() (*timeline.Timeline, *rt.Stream) {
	s := rt.Must(f.driver.NewStream()).(*rt.Stream)
	s.Pause()
	return f.timelines.New(s), s
}

func use(t *testing.T, v *memory.View, line *timeline.Timeline) {
	line.Lock()
	defer line.Unlock()
	rt.OK(t, v.UseAt(line.Issue(1)))
}

func TestBusyBlockServesOnlyItsOwnStream(t *testing.T) {
	f := open(0)
	own, s := f.paused()
	other, _ := f.paused()
	v := f.alloc(t, 1000, own)
	use(t, v, own)
	v.Close()
	rt.Equal(t, "new for another stream", f.alloc(t, 1000, other).Fresh(), true)
	v = f.alloc(t, 900, own)
	rt.Equal(t, "new for its own", v.Fresh(), false)
	v.Close() // unused, but the old work is still queued
	rt.Equal(t, "new for the host", f.alloc(t, 1000, nil).Fresh(), true)
	s.Resume()
	rt.Equal(t, "new once the work is done", f.alloc(t, 1000, other).Fresh(), false)
}

func TestExposedBlockWaitsForEveryStream(t *testing.T) {
	f := open(0)
	own, _ := f.paused()
	f.paused()
	v := f.alloc(t, 1000, own)
	v.Expose()
	v.Close()
	rt.Equal(t, "new", f.alloc(t, 1000, own).Fresh(), true)
}

func TestLimitTakesBackWhatIsIdleOrForgotten(t *testing.T) {
	f := open(4096)
	f.alloc(t, 1024, nil).Close()
	f.alloc(t, 512, nil).CloseWhenForgotten()
	held, user := f.alloc(t, 256, nil), new([64]byte)
	memory.ReleaseWhenForgotten(f.Heap, user, held.Close)
	rt.Fails(t, f.Alloc(t.Context(), new(memory.View), 4096, nil), backend.ErrOutOfMemory, "256 of 4096")
	runtime.KeepAlive(user)

	f.alloc(t, 4096, nil).SetLabel("all")
	rt.Equal(t, "usage", f.Usage(), memory.Usage{Buffers: 1, InUse: 4096, ByLabel: map[string]int{"all": 4096}, Reserved: 4096, Allocations: 4})
	rt.OK(t, f.Close())
	rt.Equal(t, "blocks left", f.driver.Open(), 0)
}

func TestManyBusyBlocks(t *testing.T) {
	const n = 5000
	f := open(0)
	line, s := f.paused()
	for range n {
		v := f.alloc(t, 1, nil)
		use(t, v, line)
		v.Close()
	}
	rt.Equal(t, "blocks", f.Usage().Allocations, n)
	rt.Equal(t, "events for asking whether one is free", s.Events, 1)
	s.Resume()
	rt.OK(t, f.Trim(t.Context()))
	rt.Equal(t, "reserved", f.Usage().Reserved, 0)
}

func TestViews(t *testing.T) {
	f := open(0)
	whole := f.alloc(t, 100, nil)
	head, middle, tail := whole.Part(0, 50), whole.Part(49, 2), whole.Part(50, 50)
	rt.Equal(t, "overlaps",
		[]bool{head.Overlaps(middle), tail.Overlaps(middle), head.Overlaps(tail), whole.Overlaps(whole.Part(5, 0)), whole.Overlaps(f.alloc(t, 100, nil))},
		[]bool{true, true, false, false, false})
	rt.Fails(t, new(memory.View).Slice(tail, 0, 13, 4), errs.ErrArgument, "length 12")
	rt.Fails(t, whole.UsableBy(open(0).Heap, false), errs.ErrArgument, "another device")
	tail.Protect()
	rt.Fails(t, tail.Part(0, 1).UsableBy(f.Heap, true), errs.ErrArgument, "read-only")

	head.Close()
	rt.Fails(t, head.Valid(), errs.ErrClosed)
	rt.OK(t, whole.Valid(), tail.Valid())
	whole.Close()
	rt.Fails(t, tail.Valid(), errs.ErrClosed)
}

func TestHoldOutlivesItsBuffer(t *testing.T) {
	f := open(0)
	v, next := f.alloc(t, 1000, nil), new(memory.View)
	hold, borrowed := rt.Must(v.Hold()), v.Borrow()
	rt.Equal(t, "reused while open", hold.Reuse(next, 1000), false)
	v.Close()
	rt.Fails(t, v.Part(0, 1).Valid(), errs.ErrClosed)
	rt.OK(t, borrowed.Valid())
	rt.Equal(t, "reused", []bool{hold.Reuse(next, 2000), hold.Reuse(next, 10), hold.Reuse(next, 1024)}, []bool{false, false, true})
	hold.Release()
	rt.OK(t, next.Valid())
	next.Close()
	rt.Fails(t, borrowed.Valid(), errs.ErrClosed)
	rt.Equal(t, "buffers", f.Usage().Buffers, 0)
}

func TestScopesNest(t *testing.T) {
	f, outer := open(0), memory.NewScope(nil)
	inner := memory.NewScope(outer)
	for range 50 {
		outer.Add(f.alloc(t, 1, nil))
		inner.Add(f.alloc(t, 1, nil))
	}
	inner.Free()
	rt.Equal(t, "buffers", f.Usage().Buffers, 50)
	inner.Add(f.alloc(t, 1, nil))
	outer.Free()
	rt.Equal(t, "buffers", f.Usage().Buffers, 0)
}

func TestHostMemoryIsNeverRecycled(t *testing.T) {
	f := open(0)
	var v, next memory.View
	rt.OK(t, f.Host(&v, 2))
	data := v.Bytes()
	data[1] = 7
	v.Close()
	rt.OK(t, f.Host(&next, 2))
	rt.Equal(t, "the next", next.Bytes(), []byte{0, 0})
	rt.OK(t, f.Close())
	runtime.GC()
	rt.Equal(t, "the first", data, []byte{0, 7})
	rt.Equal(t, "pinned", f.Usage().Pinned, 0)
}
