package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
)

// Under mpiexec -n 3 this prints the same.
func ExampleRun() {
	err := cluster.Run(context.Background(), func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open("auto")
		if err != nil {
			return err
		}
		defer dev.Close()

		whole := []float32{1e8, 1, -1e8, 1, 0.1, 0.2}
		share, err := lockstep.Upload(dev.Stream(), whole[len(whole)*c.Rank()/c.Size():len(whole)*(c.Rank()+1)/c.Size()])
		if err != nil {
			return err
		}
		sum, err := cluster.ExactSum(ctx, c, dev.Stream(), share)
		if c.Rank() == 0 {
			fmt.Println(sum)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 2.3
}

func ExampleArray_Exchange() {
	err := cluster.RunLocal(context.Background(), 3, func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open("cpu")
		if err != nil {
			return err
		}
		defer dev.Close()
		s := dev.Stream()

		grid, err := cluster.NewGrid(ctx, c, [1]int{7}, cluster.Halo(1), cluster.Periodic(0))
		if err != nil {
			return err
		}
		a, err := cluster.NewArray[int32](s, grid)
		if err != nil {
			return err
		}
		if err := lockstep.Fill(s, a.View().Buffer(), int32(c.Rank())); err != nil {
			return err
		}
		if err := a.Exchange(ctx, s); err != nil {
			return err
		}
		cells, err := lockstep.Download(ctx, s, a.View().Buffer())
		if c.Rank() == 0 {
			fmt.Println(grid, cells)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [7] in [3] parts [2 0 0 0 1]
}
