package cluster_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

// A randomGrid is a grid, and the settings that it was made with.
type randomGrid[A cluster.Axes] struct {
	*cluster.Grid[A]
	halo     []int
	periodic []bool
	cells    int
}

func newRandomGrid[A cluster.Axes](r *rank) randomGrid[A] {
	var size A
	var opts []cluster.GridOption
	g := randomGrid[A]{cells: 1}
	uneven := r.random.IntN(2 * len(size))
	for axis := range len(size) {
		size[axis] = r.random.IntN(9) + min(r.random.IntN(8), 1)
		g.halo, g.periodic, g.cells = append(g.halo, r.random.IntN(4)), append(g.periodic, r.random.IntN(2) == 0), g.cells*size[axis]
		if g.periodic[axis] {
			opts = append(opts, cluster.Periodic(axis))
		}
		if parts := r.Size(); axis == uneven {
			if parts == 6 && len(size) > 1 {
				parts = 3
			}
			cuts := r.cut(size[axis], parts)
			for i := range parts {
				cuts[i] = cuts[i+1] - cuts[i]
			}
			opts = append(opts, cluster.Lengths(axis, cuts[:parts]...))
		}
	}
	g.Grid = must(cluster.NewGrid(r.ctx, r.Comm, size, append(opts, cluster.Halo(g.halo...))...))
	return g
}

// numbered returns an array whose cells hold f of their row-major numbers from 1, and all those values.
func numbered[T any, A cluster.Axes](r *rank, g randomGrid[A], f func(int) T) (*cluster.Array[T, A], []T) {
	a, whole := must(cluster.NewArray[T](r.s, g.Grid)), make([]T, g.cells)
	for i := range whole {
		whole[i] = f(i + 1)
	}
	check(a.Unflatten(r.ctx, r.s, shareOf(r, whole, r.cut(g.cells, r.Size()))))
	return a, whole
}

func halos(r *rank) {
	for range 8 {
		halosOf(r, newRandomGrid[[1]int](r), func(i int) float64 { return float64(i) })
		halosOf(r, newRandomGrid[[2]int](r), func(i int) [3]uint8 { return [3]uint8{1, uint8(i), 2} })
		halosOf(r, newRandomGrid[[3]int](r), func(i int) int32 { return int32(i) })
	}
	const wide = 300_001 // so that a message has several chunks
	grid := must(cluster.NewGrid(r.ctx, r.Comm, [1]int{wide * r.Size()}, cluster.Halo(wide), cluster.Periodic(0)))
	halosOf(r, randomGrid[[1]int]{grid, []int{wide}, []bool{true}, wide * r.Size()}, func(i int) int { return i })
}

func halosOf[A cluster.Axes, T comparable](r *rank, g randomGrid[A], f func(int) T) {
	a, whole := numbered(r, g, f)
	defer func() { check(a.Close()) }()
	check(a.Exchange(r.ctx, r.s))

	origin, part := g.Part()
	size, dims, strides := g.Size(), a.View().Dims(), a.View().Strides()
	equal("the size of the part", a.Part().Dims(), part)
	want := make([]T, a.View().Buffer().Len())
	for i := range want {
		cell, inside := 0, true
		for axis := range len(size) {
			at, n := origin[axis]+i/strides[axis]%dims[axis]-g.halo[axis], size[axis]
			if g.periodic[axis] && n > 0 {
				at = (at + 4*n) % n
			}
			cell, inside = cell*n+at, inside && 0 <= at && at < n && part[axis] > 0
		}
		if inside {
			want[i] = whole[cell]
		}
	}
	holds(r, "the part and its halo on the grid "+g.String(), a.View().Buffer(), want)
}

// An axis that joins at its ends has two faces even in two parts.
func TestPartsLeaveTheLeastHalo(t *testing.T) {
	if err := cluster.RunLocal(t.Context(), 8, play("cpu", func(r *rank) {
		for periodic, want := range [2][3]int{{16, 32, 64}, {32, 16, 64}} {
			_, part := must(cluster.NewGrid(r.ctx, r.Comm, [3]int{64, 64, 64}, cluster.Halo(1), cluster.Periodic(periodic))).Part()
			equal("the part", part, want)
		}
	})); err != nil {
		t.Error(err)
	}
}

func flatten(r *rank) {
	for range 8 {
		flattenOf[[2]int](r)
		flattenOf[[3]int](r)
	}
}

func flattenOf[A cluster.Axes](r *rank) {
	g := newRandomGrid[A](r)
	a, whole := numbered(r, g, func(i int) int32 { return int32(i) })
	all := must(lockstep.Alloc[int32](r.s, g.cells))
	check(cluster.AllGather(r.ctx, r.Comm, r.s, all, must(a.Flatten(r.ctx, r.s))))
	holds(r, "the flattened array", all, whole)

	var dump bytes.Buffer
	if check(a.Dump(r.ctx, r.s, &dump)); r.Rank() == 0 {
		equal("the dump", dump.String(), string(must(binary.Append(nil, binary.LittleEndian, whole))))
	}
}
