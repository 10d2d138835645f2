// Package clustercheck does the work of the conformance cases for package cluster, with
// ranks in this process. Importing it makes those cases run.
//
// Of this module, it imports the root package, cluster and linked.
package clustercheck

import (
	"context"
	"errors"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/internal/linked"
)

func init() {
	linked.Sums, linked.AllReduce, linked.Halos = onRanks(sums), onRanks(allReduce), onRanks(halos)
}

func onRanks(work func(context.Context, *cluster.Comm, *lockstep.Stream, linked.Spread) ([]float32, error)) linked.OnRanks {
	return func(ctx context.Context, streams []*lockstep.Stream, x linked.Spread) ([][]float32, error) {
		results := make([][]float32, len(streams))
		return results, cluster.RunLocal(ctx, len(streams), func(ctx context.Context, c *cluster.Comm) (err error) {
			s, free := streams[c.Rank()].Scope()
			defer free()
			results[c.Rank()], err = work(ctx, c, s, x)
			return err
		})
	}
}

func uploadRows(c *cluster.Comm, s *lockstep.Stream, x linked.Spread) (*lockstep.Buffer[float32], error) {
	return lockstep.Upload(s, x.Data[x.Cuts[c.Rank()]*x.Width:x.Cuts[c.Rank()+1]*x.Width])
}

func sums(ctx context.Context, c *cluster.Comm, s *lockstep.Stream, x linked.Spread) ([]float32, error) {
	share, err := uploadRows(c, s, x)
	got, errs := make([]float32, 5), [6]error{5: err}
	got[0], errs[0] = cluster.Sum(ctx, c, s, share)
	got[1], errs[1] = cluster.Dot(ctx, c, s, share, share)
	got[2], errs[2] = cluster.ExactSum(ctx, c, s, share)
	got[3], errs[3] = cluster.Min(ctx, c, s, share)
	got[4], errs[4] = cluster.Max(ctx, c, s, share)
	return got, errors.Join(errs[:]...)
}

func allReduce(ctx context.Context, c *cluster.Comm, s *lockstep.Stream, x linked.Spread) ([]float32, error) {
	rows, err := uploadRows(c, s, x)
	sums, allocErr := lockstep.Alloc[float32](s, x.Width)
	if err := errors.Join(err, allocErr, cluster.AllReduce(ctx, c, s, sums, rows)); err != nil {
		return nil, err
	}
	return lockstep.Download(ctx, s, sums)
}

func halos(ctx context.Context, c *cluster.Comm, s *lockstep.Stream, x linked.Spread) ([]float32, error) {
	lengths := make([]int, c.Size())
	for i := range lengths {
		lengths[i] = x.Cuts[i+1] - x.Cuts[i]
	}
	grid, gridErr := cluster.NewGrid(ctx, c, [2]int{c.Size(), x.Width}, cluster.Halo(linked.Halo), cluster.Periodic(0, 1), cluster.Lengths(1, lengths...))
	a, arrayErr := cluster.NewArray[float32](s, grid)
	row, err := lockstep.Upload(s, x.Data[c.Rank()*x.Width:][:x.Width])
	if err := errors.Join(gridErr, arrayErr, err, a.Unflatten(ctx, s, row), a.Exchange(ctx, s)); err != nil {
		return nil, err
	}
	return lockstep.Download(ctx, s, a.View().Buffer())
}
