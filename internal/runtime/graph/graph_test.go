package graph_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

var copyCall = graph.Func("Copy", func(h queue.Handle, v []*memory.View) error { return transfer.Copy(h, transfer.Whole(v[0], v[1])) })

func fill(value byte) graph.Fill {
	return graph.Fill{Type: reflect.TypeFor[byte](), Element: []byte{value}}
}

func begin(t *testing.T) (*graph.Graph, queue.Handle) {
	dev := rt.Open(t, new(rt.Driver))
	h, _ := rt.NewQueue(dev)
	return graph.New(dev), h
}

func TestSetFindsCallsByTheirOrigin(t *testing.T) {
	g, h := begin(t)
	x := rt.Buffer(h, 9, 9, 9, 9)
	for i, origin := range []graph.Origin{{}, {Label: "mine"}, {Function: "lib.Open", Params: []string{"value"}}, {Label: "mine", Function: "lib.Fixed"}} {
		rt.OK(t, g.Add(h, origin, fill(0), x.Part(i, 1)))
	}
	rt.OK(t, g.Finish(h))
	rt.Equal(t, "before a replay", x.Bytes(), []byte{9, 9, 9, 9})
	for i, c := range []struct {
		name string
		want []byte
	}{{"Fill", []byte{1, 1, 0, 0}}, {"mine", []byte{1, 2, 0, 0}}, {"lib.Open", []byte{1, 2, 3, 0}}} {
		rt.OK(t, g.Set(c.name, "value", reflect.ValueOf(byte(i+1))), g.Replay(h), h.Sync())
		rt.Equal(t, c.name, x.Bytes(), c.want)
	}
	rt.Fails(t, g.Set("lib.Fixed", "value", reflect.ValueOf(byte(1))), errs.ErrArgument, "are: Fill, lib.Open, mine")
	rt.Fails(t, g.Set("mine", "Value", reflect.ValueOf(byte(1))), errs.ErrArgument, "those calls have: value")
	rt.Fails(t, g.Set("", "value", reflect.ValueOf(byte(1))), errs.ErrArgument, "no call")
	rt.Fails(t, g.Set("Fill", "value", reflect.ValueOf(1)), errs.ErrArgument, "takes uint8")
}

// The model looks at every recorded view.
func TestRebindFindsTheViewsWithin(t *testing.T) {
	const size = 24
	r := rand.New(rand.NewPCG(2, 0))
	part := func(v *memory.View) *memory.View {
		lo := r.IntN(size + 1)
		return v.Part(lo, r.IntN(min(size-lo, 1<<r.IntN(5))+1))
	}
	for range 300 {
		g, h := begin(t)
		recorded, other := rt.Buffer(h, make([]byte, size)...), rt.Buffer(h, make([]byte, size)...)
		old, want := part(recorded), make([]byte, size)
		within, across := false, false
		for range 4 {
			v := part(recorded)
			rt.OK(t, g.Add(h, graph.Origin{}, fill(1), v))
			if old.Offset() <= v.Offset() && v.Offset()+v.Size() <= old.Offset()+old.Size() {
				within = true
				copy(want[v.Offset():], bytes.Repeat([]byte{1}, v.Size()))
			} else if v.Overlaps(old) {
				across = true
			}
		}
		rt.OK(t, g.Finish(h))
		switch err := g.Rebind(old, other.Part(old.Offset(), old.Size())); {
		case across:
			rt.Fails(t, err, errs.ErrArgument, "reaches beyond")
		case !within:
			rt.Fails(t, err, errs.ErrArgument, "did not use")
		default:
			rt.OK(t, err, g.Replay(h), h.Sync())
			rt.Equal(t, "the other buffer", other.Bytes(), want)
		}
	}
}

// The model compares every pair of buffers. A refusal must leave no trace.
func TestRebindRefusesJustTheOverlapsThatAreWritten(t *testing.T) {
	const size, room = 4, 40
	g, h := begin(t)
	var recorded, now [6]*memory.View // the even ones are written
	for i := range recorded {
		if recorded[i] = rt.Buffer(h, make([]byte, size)...); i%2 == 1 {
			rt.OK(t, g.Add(h, graph.Origin{}, copyCall, recorded[i-1], recorded[i]))
		}
	}
	rt.OK(t, g.Finish(h))
	r, arena, refusals := rand.New(rand.NewPCG(1, 0)), rt.Buffer(h, make([]byte, room+size)...), 0
	const rounds = 1000
	for range rounds {
		clash := false
		for i := range now {
			now[i] = arena.Part(r.IntN(room), size)
			rt.OK(t, g.Rebind(recorded[i], now[i]))
			for j := range i {
				clash = clash || now[i].Overlaps(now[j]) && (i%2 == 0 || j%2 == 0)
			}
		}
		for i := range arena.Bytes() {
			arena.Bytes()[i] = byte(i)
		}
		err := errors.Join(g.Replay(h), h.Sync())
		if clash {
			rt.Fails(t, err, errs.ErrArgument, "overlaps")
			refusals++
			continue
		}
		rt.OK(t, err)
		for i := 0; i < len(now); i += 2 {
			rt.Equal(t, "a copy", now[i].Bytes(), now[i+1].Bytes())
		}
	}
	rt.Equal(t, "whether both outcomes were tried", refusals > 50 && refusals < rounds-50, true)
}

func TestScratchIsSharedAndGivenBack(t *testing.T) {
	g, h := begin(t)
	heap, x := h.Queue.Device().Heap, rt.Buffer(h, 1, 2)
	for range 101 { // swaps the two bytes
		scratch := new(memory.View)
		rt.OK(t, g.Alloc(h, scratch, 1))
		for _, pair := range [][]*memory.View{{scratch, x.Part(0, 1)}, {x.Part(0, 1), x.Part(1, 1)}, {x.Part(1, 1), scratch}} {
			rt.OK(t, g.Add(h, graph.Origin{}, copyCall, pair...))
		}
		scratch.Close()
	}
	rt.OK(t, g.Finish(h), g.Replay(h), h.Sync())
	rt.Equal(t, "contents", x.Bytes(), []byte{2, 1})
	rt.Equal(t, "buffers", heap.Usage().Buffers, 2)
	g.Close()
	rt.Equal(t, "buffers after Close", heap.Usage().Buffers, 1)
}

func TestReplayWithAClosedBufferQueuesNothing(t *testing.T) {
	g, h := begin(t)
	x, y := rt.Buffer(h, 0), rt.Buffer(h, 0)
	rt.OK(t, g.Write(h, graph.Origin{}, x, []byte{1}, queue.Writes), g.Add(h, graph.Origin{Label: "last"}, fill(2), y), g.Finish(h))
	y.Close()
	rt.Fails(t, g.Replay(h), errs.ErrClosed, "step 2 (Fill in last)")
	rt.OK(t, h.Sync())
	rt.Equal(t, "contents", x.Bytes(), []byte{0})
}

func TestRefusedCallFailsTheRecording(t *testing.T) {
	g, h := begin(t)
	rt.Fails(t, g.Refuse("a wait"), errs.ErrArgument)
	rt.Fails(t, g.Finish(h), errs.ErrArgument, "a wait")
	rt.Fails(t, g.Add(h, graph.Origin{}, fill(1), rt.Buffer(h, 0)), errs.ErrClosed)
}
