package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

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

// Three rows give the same sums on any number of ranks. Rounding at each addition would lose the 1.
func ExampleAllReduce() {
	err := cluster.RunLocal(context.Background(), 2, func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open("cpu")
		if err != nil {
			return err
		}
		defer dev.Close()
		s := dev.Stream()

		batch := []float32{1e8, 2, 1, 3, -1e8, 4}
		first, end := 3*c.Rank()/c.Size(), 3*(c.Rank()+1)/c.Size()
		rows, err := lockstep.Upload(s, batch[2*first:2*end])
		if err != nil {
			return err
		}
		sums, err := lockstep.Alloc[float32](s, 2)
		if err != nil {
			return err
		}
		if err := cluster.AllReduce(ctx, c, s, sums, rows); err != nil {
			return err
		}
		result, err := lockstep.Download(ctx, s, sums)
		if c.Rank() == 0 {
			fmt.Println(result)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1 9]
}

// What three ranks have saved, two can load.
func ExampleLoad() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary
	file := filepath.Join(dir, "checkpoint")

	job := func(ctx context.Context, c *cluster.Comm) error {
		dev, err := c.Open("cpu")
		if err != nil {
			return err
		}
		defer dev.Close()
		s := dev.Stream()

		grid, err := cluster.NewGrid(ctx, c, [2]int{6, 4})
		if err != nil {
			return err
		}
		a, err := cluster.NewArray[float32](s, grid)
		if err != nil {
			return err
		}
		note, err := cluster.Load(ctx, c, s, file, a)
		if errors.Is(err, fs.ErrNotExist) {
			return cluster.Save(ctx, c, s, file, fmt.Append(nil, "saved as ", grid), a)
		}
		if c.Rank() == 0 {
			fmt.Printf("%s, loaded as %v\n", note, grid)
		}
		return err
	}
	for _, ranks := range []int{3, 2} {
		if err := cluster.RunLocal(context.Background(), ranks, job); err != nil {
			fmt.Println(err)
		}
	}
	// Output: saved as [6 4] in [3 1] parts, loaded as [6 4] in [2 1] parts
}

func ExampleComm_DetectDeadlocks() {
	_ = os.Setenv("LOCKSTEP_CLUSTER_TIMEOUT", "2s") // the report takes a quarter of that
	defer func() { _ = os.Unsetenv("LOCKSTEP_CLUSTER_TIMEOUT") }()
	err := cluster.RunLocal(context.Background(), 2, func(ctx context.Context, c *cluster.Comm) error {
		c.DetectDeadlocks()
		dev, err := c.Open("cpu")
		if err != nil {
			return err
		}
		defer dev.Close()
		b, err := lockstep.Alloc[float32](dev.Stream(), 1)
		if err != nil {
			return err
		}
		return cluster.Recv(ctx, c, dev.Stream(), b, 1-c.Rank())
	})
	if errors.Is(err, cluster.ErrDeadlock) {
		fmt.Println(err)
	}
	// Output: rank 0: deadlock: rank 0 waits in Recv for rank 1, rank 1 waits in Recv for rank 0
}
