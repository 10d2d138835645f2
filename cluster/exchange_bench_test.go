package cluster_test

import (
	"context"
	"errors"
	"testing"

	"github.com/lockstep-go/lockstep/cluster"
)

// BenchmarkExchange has parts so small that it measures the host's work, for all 8 ranks together.
func BenchmarkExchange(b *testing.B) {
	b.ReportAllocs()
	if err := cluster.RunLocal(b.Context(), 8, func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open("cpu")
		if err != nil {
			return err
		}
		defer dev.Close()
		grid, gridErr := cluster.NewGrid(ctx, c, [3]int{16, 16, 16}, cluster.Halo(1), cluster.Periodic(1, 2), cluster.Parts(4, 2, 1))
		u, err := cluster.NewArray[float32](dev.Stream(), grid)
		for i := -1; i < b.N && errors.Join(gridErr, err) == nil; i++ {
			if i == 0 && c.Rank() == 0 {
				b.ResetTimer()
			}
			err = u.Exchange(ctx, dev.Stream())
		}
		return errors.Join(gridErr, err)
	}); err != nil {
		b.Fatal(err)
	}
}
