package lockstep

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/graph"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
)

// A Graph is a stretch of work that was recorded once, and can be queued again and
// again with one call. One that is never closed is freed by the garbage collector.
type Graph struct{ graph *graph.Graph }

// Capture records the work that record queues on the stream that it is given:
// launches, copies, fills, writes, new buffers, and library calls that do not wait.
// None of it runs until [Graph.Replay]. A wait or an event inside is an error, and so
// is any use of s itself until Capture returns.
//
// A buffer that is made inside lasts as long as the graph, and each replay gives it
// its first value again. So does one that is closed inside.
func (s *Stream) Capture(record func(*Stream) error) (result *Graph, err error) {
	if err := s.live("another recording"); err != nil {
		return nil, err
	}
	if record == nil {
		return nil, errs.Nil("function")
	}
	g := &Graph{graph.New(s.dev.queues)}
	defer func() {
		if result == nil { // as after a panic too
			g.graph.Close()
		}
	}()
	s.recorded.Add(1)
	defer s.recorded.Add(-1)
	if err = record(s.derive(func(s *Stream) { s.recording = g.graph })); err == nil {
		err = g.graph.Finish(s.handle)
	}
	if err != nil {
		return nil, err
	}
	memory.ReleaseWhenForgotten(s.dev.queues.Heap, g, g.graph.Close)
	return g, nil
}

func (g *Graph) valid() error {
	if g == nil || g.graph == nil {
		return errs.Nil("graph")
	}
	return nil
}

// Replay queues the graph's work on s, which may be any stream of its device. The
// results, faults and printing are those of making the recorded calls again. Replays
// of one graph run one after another, even on different streams.
func (g *Graph) Replay(s *Stream) error {
	if err := cmp.Or(g.valid(), s.live("a replay")); err != nil {
		return err
	}
	defer runtime.KeepAlive(g)
	if err := g.graph.Replay(s.handle); err != nil {
		return fmt.Errorf("replaying a graph: %w", err)
	}
	return nil
}

// Set gives a parameter another value in later replays, for all recorded calls that
// go by a name. That is the name of their kernel or library function, or a label from
// [Stream.WithLabel]. A [Fill] has the parameter "value". As in [Kernel.Launch], the
// value must have the parameter's type.
func (g *Graph) Set(name, param string, value any) error {
	if value == nil {
		return errs.Nil("value")
	}
	if err := g.valid(); err != nil {
		return err
	}
	defer runtime.KeepAlive(g)
	return g.graph.Set(name, param, reflect.ValueOf(value))
}

// Rebind makes later replays of g use now wherever the recording used recorded or a
// view within it. The two must be equally long, and recorded may be closed by now.
//
// Buffers that were apart in the recording must be apart in a replay, unless it only
// reads them. Two can change places, by one call for each.
func Rebind[T any](g *Graph, recorded, now *Buffer[T]) error {
	return rebind[T](g, recorded.view(), now.view())
}

// RebindHost is [Rebind] for host buffers.
func RebindHost[T any](g *Graph, recorded, now *HostBuffer[T]) error {
	return rebind[T](g, recorded.view(), now.view())
}

func rebind[T any](g *Graph, recorded, now *memory.View) error {
	if err := g.valid(); err != nil {
		return err
	}
	if recorded == nil || now == nil {
		return errs.Nil("buffer")
	}
	if recorded.Size() != now.Size() {
		return errs.Invalid("a buffer of length %d cannot replace one of length %d", now.Size()/sizeOf[T](), recorded.Size()/sizeOf[T]())
	}
	defer runtime.KeepAlive(g)
	return g.graph.Rebind(recorded, now)
}

// Close frees the graph and the memory that it keeps, once its replays have run.
func (g *Graph) Close() error {
	if g.valid() == nil {
		g.graph.Close()
	}
	return nil
}
