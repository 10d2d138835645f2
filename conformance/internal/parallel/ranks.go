package parallel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// ClusterCases returns the cases for package cluster, whose sums are this package's.
func ClusterCases() []check.Case {
	return []check.Case{
		{Name: "cluster/sums", Run: sumsOverRanks},
		{Name: "cluster/allReduce", Run: allReduce},
		{Name: "cluster/halos", Run: halos},
	}
}

// A rank is one of three in this process.
type rank struct {
	*cluster.Comm
	ctx context.Context
	s   *lockstep.Stream
}

// onRanks returns what f gives on each rank. The middle one is on the CPU.
func onRanks[T any](t *check.T, f func(rank) ([]T, error)) (results [3][]T) {
	cpu, err := lockstep.Open("cpu")
	t.Must(err)
	t.Cleanup(cpu.Close)
	streams := []*lockstep.Stream{t.Stream, cpu.Stream(), t.NewStream()}
	t.Must(cluster.RunLocal(t.Ctx, len(streams), func(ctx context.Context, c *cluster.Comm) (err error) {
		s, free := streams[c.Rank()].Scope()
		defer free()
		results[c.Rank()], err = f(rank{c, ctx, s})
		return err
	}))
	return results
}

// unevenTerms returns floats whose sum shows the order of its additions.
func unevenTerms(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(math.Ldexp(float64(i*7919%10007-5003), i*31%23))
	}
	return x
}

func roundedSum(x []float32, first, step int) float32 {
	sum := new(big.Float).SetPrec(300)
	for i := first; i < len(x); i += step {
		sum.Add(sum, big.NewFloat(float64(x[i])))
	}
	rounded, _ := sum.Float32()
	return rounded
}

func sumsOverRanks(t *check.T) {
	x := unevenTerms(17001)
	squares := make([]float32, len(x))
	for i, v := range x {
		squares[i] = v * v
	}
	want := []float32{orderedSum(x), orderedSum(squares), roundedSum(x, 0, 1), slices.Min(x), slices.Max(x)}
	for _, cuts := range [][]int{{0, 8300, 8301, len(x)}, {0, 0, 100, len(x)}} {
		for _, got := range onRanks(t, func(r rank) ([]float32, error) {
			share, err := lockstep.Upload(r.s, x[cuts[r.Rank()]:cuts[r.Rank()+1]])
			got, errs := make([]float32, 5), [6]error{5: err}
			got[0], errs[0] = cluster.Sum(r.ctx, r.Comm, r.s, share)
			got[1], errs[1] = cluster.Dot(r.ctx, r.Comm, r.s, share, share)
			got[2], errs[2] = cluster.ExactSum(r.ctx, r.Comm, r.s, share)
			got[3], errs[3] = cluster.Min(r.ctx, r.Comm, r.s, share)
			got[4], errs[4] = cluster.Max(r.ctx, r.Comm, r.s, share)
			return got, errors.Join(errs[:]...)
		}) {
			check.Equal(t, fmt.Sprint("the sums and extremes for the cuts ", cuts), got, want)
		}
	}
}

func allReduce(t *check.T) {
	const width = 4099
	cuts, x, want := []int{0, 3 * width, 3 * width, 4 * width}, unevenTerms(4*width), make([]float32, width)
	for i := range want {
		want[i] = roundedSum(x, i, width)
	}
	for _, got := range onRanks(t, func(r rank) ([]float32, error) {
		rows, err := lockstep.Upload(r.s, x[cuts[r.Rank()]:cuts[r.Rank()+1]])
		sums, allocErr := lockstep.Alloc[float32](r.s, width)
		if err := errors.Join(err, allocErr, cluster.AllReduce(r.ctx, r.Comm, r.s, sums, rows)); err != nil {
			return nil, err
		}
		return lockstep.Download(r.ctx, r.s, sums)
	}) {
		check.Equal(t, "the sums of the columns", got, want)
	}
}

// halos cuts the columns of a torus into 1, 0 and 4, and gives each part a halo of 2.
func halos(t *check.T) {
	const rows, cols, halo = 3, 5, 2
	cuts, x := []int{0, 1, 1, cols}, unevenTerms(rows*cols)
	for rank, got := range onRanks(t, func(r rank) ([]float32, error) {
		grid, gridErr := cluster.NewGrid(r.ctx, r.Comm, [2]int{rows, cols}, cluster.Halo(halo), cluster.Periodic(0, 1), cluster.Lengths(1, 1, 0, 4))
		a, arrayErr := cluster.NewArray[float32](r.s, grid)
		share, err := lockstep.Upload(r.s, x[r.Rank()*cols:][:cols])
		if err := errors.Join(gridErr, arrayErr, err, a.Unflatten(r.ctx, r.s, share), a.Exchange(r.ctx, r.s)); err != nil {
			return nil, err
		}
		return lockstep.Download(r.ctx, r.s, a.View().Buffer())
	}) {
		lo, hi := cuts[rank], cuts[rank+1]
		var want []float32
		for i := -halo; i < rows+halo; i++ {
			for j := lo - halo; j < hi+halo; j++ {
				want = append(want, x[(i+rows)%rows*cols+(j+cols)%cols])
			}
		}
		if lo == hi {
			clear(want)
		}
		check.Equal(t, fmt.Sprint("the part of rank ", rank), got, want)
	}
}
