package cluster_test

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

const blur = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func blur(t kernel.Thread, next, u kernel.View2[int32]) {
	y, x := t.Y(), t.X()
	next.Set(y, x, u.At(y, x+1)+u.At(y+2, x+1)+u.At(y+1, x)+u.At(y+1, x+2))
}
`

// overlap takes some steps as the manual says to. With a margin of 0 its first launch reads the halo.
func overlap(margin int) func(*rank) {
	return func(r *rank) {
		const n = 12
		grid := must(cluster.NewGrid(r.ctx, r.Comm, [2]int{n, n}, cluster.Halo(1), cluster.Periodic(0, 1)))
		u, next, copies := must(cluster.NewArray[int32](r.s, grid)), must(cluster.NewArray[int32](r.s, grid)), must(r.s.Device().NewStream())
		_, size := grid.Part()
		check(u.Unflatten(r.ctx, r.s, upload(r, slices.Repeat([]int32{1}, size[0]*size[1]))))
		kernel := must(must(r.s.Device().Build(r.ctx, lockstep.GoSource("p.go", blur))).Kernel("blur"))
		relax := func(y0, y1, x0, x1 int) {
			dst, src := must(must(next.Part().Slice(0, y0, y1)).Slice(1, x0, x1)), must(must(u.View().Slice(0, y0, y1+2)).Slice(1, x0, x1+2))
			check(kernel.Launch(r.s, lockstep.Grid(x1-x0, y1-y0), dst, src))
		}
		for h, w, step := size[0], size[1], 0; step < 3; step++ {
			relax(margin, h-margin, margin, w-margin)
			check(u.Exchange(r.ctx, copies))
			relax(0, 1, 0, w)
			relax(h-1, h, 0, w)
			relax(1, h-1, 0, 1)
			relax(1, h-1, w-1, w)
			check(r.s.Sync(r.ctx))
			u, next = next, u
		}
		equal("the sum", must(cluster.Sum(r.ctx, r.Comm, r.s, must(u.Flatten(r.ctx, r.s)))), n*n*4*4*4)
	}
}

func TestOverlapIsNoRace(t *testing.T) {
	for _, ranks := range []int{1, 4} {
		if err := cluster.RunLocal(t.Context(), ranks, play("cpu:check", overlap(1))); err != nil {
			t.Error(err)
		}
	}
}
