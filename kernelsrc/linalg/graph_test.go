package linalg_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

// Each product is recorded with factors of zero, which must not decide what the graph holds.
func TestGraphsChangeTheFactors(t *testing.T) {
	const n = 4
	s := devicetest.Open(t, "cpu").Stream()
	for _, k := range []int{3, 300, 16385} {
		in, recorded, queued := must(lockstep.Alloc[float32](s, n*k)), must(lockstep.Alloc[float32](s, n*n)), must(lockstep.Alloc[float32](s, n*n))
		a, pairs := must(linalg.View(in, n, k, k)), must(lockstep.NewView3(in, n/2, 2, k))
		work := func(s *lockstep.Stream, out *lockstep.Buffer[float32], alpha, beta float32) error {
			return errors.Join(
				linalg.MulAdd(s, must(linalg.View(out, n, n, n)), alpha, a, a.T(), beta),
				linalg.MulVecAdd(s, must(out.Slice(0, n)), alpha, a, must(in.Slice(0, k)), beta),
				linalg.MulAddBatch(s, must(lockstep.NewView3(out, n/2, 2, 2)), alpha, pairs, must(pairs.Transpose(1, 2)), beta),
			)
		}
		g := must(s.Capture(func(s *lockstep.Stream) error { return work(s, recorded, 0, 0) }))
		errs := []error{random.Uniform(s, in, 1, 2)}
		for _, name := range []string{"linalg.MulAdd", "linalg.MulVecAdd", "linalg.MulAddBatch"} {
			errs = append(errs, g.Set(name, "alpha", float32(0.3)), g.Set(name, "beta", float32(-0.7)))
		}
		for range 2 {
			errs = append(errs, g.Replay(s), work(s, queued, 0.3, -0.7))
		}
		got, want := must(lockstep.Download(t.Context(), s, recorded)), must(lockstep.Download(t.Context(), s, queued))
		if err := errors.Join(append(errs, g.Close())...); err != nil || !slices.Equal(got, want) || slices.Contains(want, 0) {
			t.Errorf("with %d terms, replays give %v and %v, want %v", k, got, err, want)
		}
	}
}

func TestGraphsHoldSolvers(t *testing.T) {
	ctx, s := t.Context(), devicetest.Open(t, "cpu").Stream()
	lu, l, x := matrix(s, 2, 2, 1, 3, 2, 4), matrix(s, 2, 2, 2, 0, 1, 4), matrix(s, 2, 1, 3, 5)
	y, pivots := matrix(s, 2, 1, 3, 5), must(lockstep.Alloc[int32](s, 2))
	work := func(s *lockstep.Stream, x linalg.Matrix[float64]) error {
		return errors.Join(linalg.SolveLU(s, x, lu, pivots, x), linalg.SolveCholesky(s, x, l, x))
	}
	g := must(s.Capture(func(s *lockstep.Stream) error { return work(s, x) })) // before the factors exist
	defer g.Close()
	err := errors.Join(linalg.LU(ctx, s, lu, pivots, lu), g.Replay(s), g.Replay(s), work(s, y), work(s, y))
	if got, want := must(linalg.Download(ctx, s, x)).Data, must(linalg.Download(ctx, s, y)).Data; err != nil || !slices.Equal(got, want) {
		t.Errorf("replays give %v and %v, want %v", got, err, want)
	}
}
