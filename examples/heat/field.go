package main

import (
	"context"
	"errors"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

// A field is one rank's part of the cube. It lasts as long as its device.
type field struct {
	comm            *cluster.Comm
	stream          *lockstep.Stream
	grid            *cluster.Grid[[3]int]
	threads         lockstep.Shape
	u, next, source *cluster.Array[float32, [3]int]
	squares         lockstep.View3[float32]
}

func newField(ctx context.Context, c *cluster.Comm, s *lockstep.Stream, n int) (*field, error) {
	grid, err := cluster.NewGrid(ctx, c, [3]int{n, n, n}, cluster.Halo(1), cluster.Periodic(1, 2))
	if err != nil {
		return nil, err
	}
	origin, size := grid.Part()
	f := &field{comm: c, stream: s, grid: grid, threads: lockstep.Grid(size[2], size[1], size[0])}
	var errs [5]error
	f.u, errs[0] = cluster.NewArray[float32](s, grid)
	f.next, errs[1] = cluster.NewArray[float32](s, grid)
	f.source, errs[2] = cluster.NewArray[float32](s, grid)
	var squares *lockstep.Buffer[float32]
	squares, errs[3] = lockstep.Alloc[float32](s, size[0]*size[1]*size[2])
	f.squares, errs[4] = lockstep.NewView3(squares, size[0], size[1], size[2])
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return f, launchPlace(s, f.threads, f.source.Part(), origin, n)
}

// advance takes some steps, and returns the root mean square of what the last has changed.
func (f *field) advance(ctx context.Context, steps int) (residual float64, err error) {
	s := f.stream
	for range steps {
		if err := f.u.Exchange(ctx, s); err != nil {
			return 0, err
		}
		if err := launchRelax(s, f.threads, f.next.Part(), f.u.View(), f.source.Part()); err != nil {
			return 0, err
		}
		f.u, f.next = f.next, f.u
	}
	if err := launchSquareChanges(s, f.threads, f.squares, f.u.Part(), f.next.Part()); err != nil {
		return 0, err
	}
	squares, err := cluster.ExactSum(ctx, f.comm, s, f.squares.Buffer()) // which is the same in any order
	n := f.grid.Size()[0]
	return math.Sqrt(float64(squares) / float64(n*n*n)), err
}
