package parallel_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// In these examples, must panics on an error.

func ExampleExactSum() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	x := must(lockstep.Upload(s, []float32{1e30, 1, -1e30}))
	fmt.Println(must(parallel.Sum(ctx, s, x)), must(parallel.ExactSum(ctx, s, x)))
	// Output: 0 1
}

func ExampleSortPairs() {
	dev := must(lockstep.Open("auto"))
	defer dev.Close()
	ctx, s := context.Background(), dev.Stream()

	keys, values := must(lockstep.Upload(s, []int8{3, -1, 3, 0})), must(lockstep.Upload(s, []byte("rsto")))
	fmt.Println(parallel.SortPairs(s, keys, values))
	fmt.Println(must(lockstep.Download(ctx, s, keys)), string(must(lockstep.Download(ctx, s, values))))
	// Output:
	// <nil>
	// [-1 0 3 3] sort
}

func ExampleAccumulator64() {
	var here, there parallel.Accumulator64
	here.Add(1e300)
	there.Add(0.1)
	there.Add(-1e300)
	here.Merge(&there)
	fmt.Println(here.Value())
	// Output: 0.1
}
