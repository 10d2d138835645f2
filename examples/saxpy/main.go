// Saxpy is the smallest program: one kernel, on the best device that it finds.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep-go/lockstep"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dev, err := lockstep.Open("auto") // or "cuda", "opencl:1", "cpu"
	if err != nil {
		return err
	}
	defer dev.Close()
	s := dev.Stream()

	x, err := lockstep.Upload(s, []float32{1, 2, 3})
	if err != nil {
		return err
	}
	y, err := lockstep.Upload(s, []float32{10, 20, 30})
	if err != nil {
		return err
	}
	if err := Saxpy(s, lockstep.Grid(x.Len()), 2, x, y); err != nil {
		return err
	}
	result, err := lockstep.Download(ctx, s, y)
	if err != nil {
		return err
	}
	fmt.Println(result)
	return nil
}
