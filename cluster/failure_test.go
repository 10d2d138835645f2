package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

const stray = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func stray(t kernel.Thread, x []int32) { x[t.X()+1] = 1 }
`

// odd returns a for rank 1, and b for the others.
func odd[T any](r *rank, a, b T) T {
	if r.Rank() == 1 {
		return a
	}
	return b
}

// faulted returns a buffer that a kernel on rank 1 is going to fault on.
func faulted(r *rank) *lockstep.Buffer[int32] { return faultOn(r, alloc[int32](r, 3)) }

func faultOn(r *rank, x *lockstep.Buffer[int32]) *lockstep.Buffer[int32] {
	check(must(must(r.s.Device().Build(r.ctx, lockstep.GoSource("p.go", stray))).Kernel("stray")).Launch(r.s, lockstep.Grid(odd(r, 3, 2)), x))
	return x
}

func second[T any](_ T, err error) error { return err }

// A mishap is something that rank 1 of three does wrong, and what the error must say.
type mishap struct {
	name string
	do   func(*rank) error
	want string
	kind error
	late bool // other ranks may learn of it only from Run
}

var mishaps = []mishap{
	{"fault", func(r *rank) error { return second(cluster.Sum(r.ctx, r.Comm, r.s, faulted(r))) }, "index 3 out of range", nil, false},
	{"fault at the leaf", func(r *rank) error { return cluster.Broadcast(r.ctx, r.Comm, r.s, faulted(r), 2) }, "index 3 out of range", nil, false},
	{"fault ahead of Flatten", func(r *rank) error {
		a := must(cluster.NewArray[int32](r.s, must(cluster.NewGrid(r.ctx, r.Comm, [1]int{3}))))
		faulted(r)
		return second(a.Flatten(r.ctx, r.s))
	}, "index 3 out of range", nil, false},
	{"fault that was ignored", func(r *rank) error {
		x := faulted(r)
		_ = r.s.Sync(r.ctx)
		return second(cluster.Max(r.ctx, r.Comm, r.s, x))
	}, "index 3 out of range", nil, false},
	{"spoilt message", func(r *rank) error {
		x := faulted(r)
		_ = r.s.Sync(r.ctx)
		left, right := r.neighbours()
		err := cluster.SendRecv(r.ctx, r.Comm, r.s, alloc[int32](r, 3), left, x, right)
		if err == nil && left == 1 {
			panic("it has arrived")
		}
		return err
	}, "index 3 out of range", nil, true},
	{"spoilt halo", func(r *rank) error {
		a := must(cluster.NewArray[int32](r.s, must(cluster.NewGrid(r.ctx, r.Comm, [1]int{3}, cluster.Halo(1)))))
		faultOn(r, a.View().Buffer())
		_ = r.s.Sync(r.ctx)
		return a.Exchange(r.ctx, r.s)
	}, "index 3 out of range", nil, false},
	{"lengths", func(r *rank) error {
		x := alloc[float32](r, odd(r, 4, 3))
		return cluster.AllReduce(r.ctx, r.Comm, r.s, x, x)
	}, "rank 1 has AllReduce of 4 float32", lockstep.ErrArgument, false},
	{"counts", func(r *rank) error {
		return cluster.AllToAll(r.ctx, r.Comm, r.s, alloc[int32](r, 3), nil, alloc[int32](r, 3), odd(r, []int{2, 1, 0}, nil))
	}, "rank 1 has AllToAll of int32, with a message of", lockstep.ErrArgument, false},
	{"short dst", func(r *rank) error {
		return cluster.Gather(r.ctx, r.Comm, r.s, alloc[int32](r, 2), alloc[int32](r, 1), 1)
	}, "dst has 2 elements", lockstep.ErrArgument, false},
	{"calls", func(r *rank) error {
		return second(odd(r, cluster.Min[int32], cluster.Max[int32])(r.ctx, r.Comm, r.s, alloc[int32](r, 1)))
	}, "rank 1 has Min of int32", lockstep.ErrArgument, false},
	{"grids", func(r *rank) error { return second(cluster.NewGrid(r.ctx, r.Comm, [2]int{5, odd(r, 7, 6)})) }, "rank 1 has NewGrid [5 7]", lockstep.ErrArgument, false},
	{"nil", func(r *rank) error { return second(cluster.Sum(r.ctx, r.Comm, r.s, odd(r, nil, alloc[int32](r, 1)))) }, "x is nil", lockstep.ErrArgument, false},
	{"cancelled", func(r *rank) error {
		ended, cancel := context.WithCancel(r.ctx)
		cancel()
		return second(cluster.Sum(odd(r, ended, r.ctx), r.Comm, r.s, alloc[int32](r, 1)))
	}, "context canceled", context.Canceled, false},
	{"cancelled barrier", func(r *rank) error {
		ended, cancel := context.WithCancel(r.ctx)
		cancel()
		return r.Barrier(odd(r, ended, r.ctx))
	}, "context canceled", context.Canceled, false},
	{"Goexit", func(r *rank) error {
		if r.Rank() == 1 {
			runtime.Goexit() // as t.Fatal does
		}
		return r.Barrier(r.ctx)
	}, "runtime.Goexit", nil, false},
	{"own error", func(r *rank) error {
		if r.Rank() == 1 {
			return errors.New("no input")
		}
		return cluster.Recv(r.ctx, r.Comm, r.s, alloc[int32](r, 1), 1)
	}, "no input", nil, false},
	{"message length", func(r *rank) error {
		left, right := r.neighbours()
		return cluster.SendRecv(r.ctx, r.Comm, r.s, alloc[int32](r, long), left, alloc[int32](r, odd(r, long+1, long)), right)
	}, "rank 1 has a Send or Recv of int32, with a message of 1839016 bytes", lockstep.ErrArgument, true},
	{"left early", func(r *rank) error {
		if r.Rank() == 1 {
			return nil
		}
		return r.Barrier(r.ctx)
	}, "rank 1, which has finished", nil, true},
	{"never received", func(r *rank) error {
		if r.Rank() > 0 {
			return nil
		}
		return cluster.Send(r.ctx, r.Comm, r.s, alloc[int32](r, 1), 1)
	}, "rank 1, which has finished without receiving", nil, true},
}

// run plays the mishap, and returns what is wrong with its outcome.
func (m mishap) run(run func(func(context.Context, *cluster.Comm) error) error) error {
	err := run(play("cpu", func(r *rank) {
		err := m.do(r)
		if err == nil && !m.late {
			panic("the call succeeds on rank " + fmt.Sprint(r.Rank()))
		}
		check(err)
	}))
	_, ok := errors.AsType[*cluster.RankError](err)
	if text := fmt.Sprint(err); !ok || !strings.Contains(text, "rank 1") || !strings.Contains(text, m.want) || m.kind != nil && !errors.Is(err, m.kind) {
		return fmt.Errorf("%s gives %q, want rank 1, %q and %v", m.name, text, m.want, m.kind) //nolint:errorlint // it is not the cause
	}
	return nil
}

func TestMishaps(t *testing.T) {
	for _, m := range mishaps {
		if err := m.run(func(f func(context.Context, *cluster.Comm) error) error { return cluster.RunLocal(t.Context(), 3, f) }); err != nil {
			t.Error(err)
		}
	}
}

func TestBadArguments(t *testing.T) {
	grid := func(opts ...cluster.GridOption) func(*rank) error {
		return func(r *rank) error { return second(cluster.NewGrid(r.ctx, r.Comm, [2]int{4, 6}, opts...)) }
	}
	var none *cluster.Array[int32, [1]int]
	for want, do := range map[string]func(*rank) error{
		"Halo has 3 widths":    grid(cluster.Halo(1, 1, 1)),
		"too wide":             grid(cluster.Halo(17)),
		"no axis 2":            grid(cluster.Periodic(2)),
		"cannot be cut":        grid(cluster.Parts(3, 0)),
		"do not make up the 6": grid(cluster.Lengths(1, 7, -1)),
		"Parts and Lengths":    grid(cluster.Lengths(1, 3, 3), cluster.Parts(2, 1)),
		"over 2^44":            func(r *rank) error { return second(cluster.NewGrid(r.ctx, r.Comm, [3]int{1 << 30, 1 << 30, 1 << 30})) },
		"no rank 2":            func(r *rank) error { return cluster.Send(r.ctx, r.Comm, r.s, alloc[int32](r, 1), 2) },
		"only SendRecv":        func(r *rank) error { return cluster.Recv(r.ctx, r.Comm, r.s, alloc[int32](r, 1), r.Rank()) },
		"the tag -1":           func(r *rank) error { return r.WithTag(-1).Barrier(r.ctx) },
		"cannot hold a string": func(r *rank) error { return second(cluster.AllGatherValues(r.ctx, r.Comm, "")) },
		"empty on all":         func(r *rank) error { return second(cluster.Min(r.ctx, r.Comm, r.s, alloc[int32](r, 0))) },
		"no multiple": func(r *rank) error {
			return cluster.AllReduce(r.ctx, r.Comm, r.s, alloc[int32](r, 2), alloc[int32](r, 3))
		},
		"the stream is nil":  func(r *rank) error { return cluster.Broadcast(r.ctx, r.Comm, nil, alloc[int32](r, 1), 0) },
		"the context is nil": func(r *rank) error { return r.Barrier(nil) }, //nolint:staticcheck // that is the test
		"the Comm":           func(r *rank) error { return none.Exchange(r.ctx, r.s) },
		"array 0 is nil":     func(r *rank) error { return cluster.Save(r.ctx, r.Comm, r.s, "", nil, none) },
		"the grid is nil":    func(r *rank) error { return second(cluster.NewArray[int32, [1]int](r.s, nil)) },
	} {
		err := cluster.RunLocal(t.Context(), 2, play("cpu", func(r *rank) { check(do(r)) }))
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}

func TestTwoGoroutinesNeedTwoTags(t *testing.T) {
	err := cluster.RunLocal(t.Context(), 2, func(ctx context.Context, c *cluster.Comm) error {
		if c.Rank() == 1 {
			<-ctx.Done()
			return nil
		}
		other := make(chan error)
		go func() { other <- c.Barrier(ctx) }()
		return errors.Join(c.Barrier(ctx), <-other)
	})
	if !strings.Contains(fmt.Sprint(err), "WithTag") {
		t.Errorf("got %v", err)
	}
}

func TestCommEndsWithRun(t *testing.T) {
	var kept *cluster.Comm
	err := cluster.Run(t.Context(), func(_ context.Context, c *cluster.Comm) error { kept = c; return nil })
	if err != nil || kept.Size() != 1 || !errors.Is(kept.Barrier(t.Context()), lockstep.ErrClosed) {
		t.Errorf("got %v, %d ranks, and then %v", err, kept.Size(), kept.Barrier(t.Context()))
	}
}
