package lockstep_test

import (
	"errors"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

func holds[T comparable](t *testing.T, what string, s *lockstep.Stream, b *lockstep.Buffer[T], want ...T) {
	t.Helper()
	if got, err := lockstep.Download(t.Context(), s, b); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %.8v and error %v, want %.8v", what, got, err, want)
	}
}

func TestGraphOfLibraryCalls(t *testing.T) {
	const n = 72
	s := devicetest.Open(t, "cpu").Stream()
	work := func(s *lockstep.Stream, out *lockstep.Buffer[float32], seed uint64, factor float32) error {
		s, free := s.Scope()
		defer free()
		x, sorted := must(lockstep.Alloc[float32](s, n*n)), must(out.Slice(0, n*n))
		a, product := must(linalg.View(x, n, n, n)), must(linalg.View(sorted, n, n, n))
		return errors.Join(
			random.Uniform(s, x, seed, 1), linalg.Mul(s, product, a, a), linalg.Scale(s, product, factor, product),
			parallel.Sort(s, sorted), parallel.SumInto(s, must(out.Slice(n*n, n*n+1)), sorted),
		)
	}
	recorded, queued := must(lockstep.Alloc[float32](s, n*n+1)), must(lockstep.Alloc[float32](s, n*n+1))
	g := must(s.Capture(func(s *lockstep.Stream) error { return work(s, recorded, 0, 1) }))
	for round := range 3 {
		seed, factor := uint64(round)<<40+7, float32(round)-0.5
		out := must(must(lockstep.Alloc[float32](s, round+n*n+1)).Slice(round, round+n*n+1))
		ok(t, errors.Join(g.Set("random.Uniform", "seed", seed), g.Set("linalg.Scale", "factor", factor), lockstep.Rebind(g, recorded, out)))
		ok(t, errors.Join(g.Replay(s), work(s, queued, seed, factor)))
		holds(t, "the replay", s, out, must(lockstep.Download(t.Context(), s, queued))...)
	}
}

func TestGraphWithStructsAndViews(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		s, k := dev.Stream(), kernelOf(t, dev, `type weights struct {
	Values []int32
	Bias   int32
}

//lockstep:kernel
func k(t kernel.Thread, out kernel.View2[int32], w weights) { out.Set(t.X(), 1, w.Values[t.X()]+w.Bias) }`)
		type weights struct {
			Values *lockstep.Buffer[int32]
			Bias   int32
		}
		out, values := must(lockstep.Alloc[int32](s, 4)), must(lockstep.Upload(s, []int32{1, 2}))
		g := must(s.Capture(func(s *lockstep.Stream) error {
			return k.Launch(s, lockstep.Grid(2), must(lockstep.NewView2(out, 2, 2)).T(), weights{values, 10})
		}))
		other := must(lockstep.Alloc[int32](s, 4))
		ok(t, errors.Join(g.Replay(s), g.Set("k", "w.Bias", int32(20)), lockstep.Rebind(g, out, other)))
		ok(t, errors.Join(lockstep.Rebind(g, values, must(lockstep.Upload(s, []int32{3, 4}))), g.Replay(s)))
		holds(t, "the first replay", s, out, 0, 0, 11, 12)
		holds(t, "the second", s, other, 0, 0, 23, 24)
		fails(t, g.Set("k", "out", 1), lockstep.ErrArgument, "View2")
		fails(t, g.Set("k", "Bias", 1), lockstep.ErrArgument, "those calls have: w.Bias")
		fails(t, g.Set("k", "w.Values", values), lockstep.ErrArgument, "Rebind")
	})
}

func TestGraphOfANativeKernel(t *testing.T) {
	dev := devicetest.Open(t, "opencl")
	k := must(must(dev.Build(t.Context(), lockstep.OpenCLSource("k.cl", `
__kernel void k(__local int *tile, __global int *out, __global const int *in, int n) {
	tile[get_local_id(0)] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	out[get_global_id(0)] = tile[1 - get_local_id(0)] + n;
}`))).Kernel("k"))
	s := dev.Stream()
	a, b := must(lockstep.Upload(s, []int32{1, 2})), must(lockstep.Alloc[int32](s, 2))
	g := must(s.Capture(func(s *lockstep.Stream) error {
		return k.Launch(s, lockstep.Grid(2).Group(2), lockstep.Local(8), b, a, int32(10))
	}))
	ok(t, errors.Join(g.Replay(s), g.Set("k", "n", int32(100)), lockstep.Rebind(g, a, b), lockstep.Rebind(g, b, a), g.Replay(s)))
	holds(t, "the first replay", s, b, 12, 11)
	holds(t, "the second", s, a, 111, 112)
}

func TestResultSetAsideKeepsItsContents(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		s := dev.Stream()
		var result *lockstep.Buffer[int32]
		g := must(s.Capture(func(s *lockstep.Stream) error {
			scratch := must(lockstep.Alloc[int32](s, 2))
			ok(t, errors.Join(lockstep.Fill(s, scratch, -1), scratch.Close()))
			result = must(lockstep.Alloc[int32](s, 3))
			return lockstep.Fill(s.WithLabel("result"), result, 1)
		}))
		holds(t, "the result before a replay", s, result, 0, 0, 0)
		other := must(lockstep.Alloc[int32](s, 3))
		ok(t, errors.Join(g.Replay(s), lockstep.Rebind(g, result, other), g.Set("result", "value", int32(2)), g.Replay(s)))
		holds(t, "the first result", s, result, 1, 1, 1)
		holds(t, "the second", s, other, 2, 2, 2)
	})
}

func TestFaultFollowsReplaysToAnotherStream(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		k := kernelOf(t, dev, "//lockstep:kernel\nfunc bump(t kernel.Thread, x []int32, i int) { x[i]++ }")
		first, second := dev.Stream(), must(dev.NewStream())
		x := must(lockstep.Alloc[int32](first, 1))
		g := must(first.Capture(func(s *lockstep.Stream) error { return k.Launch(s, lockstep.Grid(1), x, 1) }))
		ok(t, errors.Join(g.Replay(first), g.Set("bump", "i", 0), g.Replay(second)))
		_, read := lockstep.Download(t.Context(), second, x)
		for _, err := range []error{read, first.Sync(t.Context())} {
			if _, is := errors.AsType[*lockstep.FaultError](err); !is {
				t.Errorf("got %v, want the fault of the first replay", err)
			}
		}
	})
}

// A solution takes several launches, of which the later ones work in place.
func TestFaultFollowsThroughALibrary(t *testing.T) {
	s := devicetest.Open(t, "cpu:reference").Stream()
	matrix := func(v float32) linalg.Matrix[float32] {
		return must(linalg.View(must(lockstep.Upload(s, []float32{v})), 1, 1, 1))
	}
	x, y, singular := matrix(8), matrix(0), matrix(0)
	g := must(s.Capture(func(s *lockstep.Stream) error { return linalg.SolveCholesky(s.WithLabel("first"), x, singular, x) }))
	ok(t, g.Replay(s))
	fault, is := errors.AsType[*lockstep.FaultError](s.Sync(t.Context()))
	if !is || !strings.HasSuffix(fault.Error(), ", called by first/linalg.SolveCholesky") {
		t.Fatalf("got %v, want a fault that names the call", fault)
	}
	ok(t, linalg.SolveCholesky(s, y, matrix(2), x))
	_, err := linalg.Download(t.Context(), s, y)
	fails(t, err, fault)

	ok(t, errors.Join(linalg.Fill(s, x, 8), linalg.SolveCholesky(s, y, matrix(2), x)))
	holds(t, "the solution for new data", s, y.View().Buffer(), 2)
}

func TestLibrariesWorkInPlaceThroughTwoViews(t *testing.T) {
	s := devicetest.Open(t, "cpu:reference").Stream()
	b := must(lockstep.Upload(s, []float32{9, 1, 2, 9}))
	view := func(lo int) *lockstep.Buffer[float32] { return must(b.Slice(lo, lo+2)) }
	column := func(lo int) linalg.Matrix[float32] { return must(linalg.View(view(lo), 2, 1, 1)) }
	identity, exchange := must(linalg.View(must(lockstep.Upload(s, []float32{1, 0, 0, 1})), 2, 2, 2)), must(lockstep.Upload(s, []int32{1, 0}))
	ok(t, parallel.InclusiveScan(s, view(1), view(1).ReadOnly()))
	ok(t, errors.Join(linalg.Scale(s, column(1), 2, column(1)), linalg.SolveLU(s, column(1), identity, exchange, column(1))))
	holds(t, "the result", s, b, 9, 6, 2, 9)
	fails(t, parallel.InclusiveScan(s, view(1), view(2)), lockstep.ErrArgument, "overlaps")
	fails(t, linalg.Scale(s, column(1), 2, column(0)), lockstep.ErrArgument, "overlaps")
}

func TestForgottenGraphsMakeRoom(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s := new(rig).open(t, lockstep.MemoryLimit(3<<19)).Stream()
	for range 10 {
		ok(t, must(s.Capture(func(s *lockstep.Stream) error {
			_, err := lockstep.Alloc[byte](s, 1<<20)
			return err
		})).Replay(s))
	}
}
