package lockstep_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
)

func ExampleRaceError() {
	const source = `package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=4
func reverse(t kernel.Thread, x []int32) {
	tile := kernel.Shared[[4]int32](t)
	tile[t.LocalX()] = x[t.X()]
	x[t.X()] = tile[3-t.LocalX()]
}`
	ctx, dev := context.Background(), must(lockstep.Open("cpu:check"))
	defer dev.Close()
	s, program := dev.Stream(), must(dev.Build(ctx, lockstep.GoSource("k.go", source)))
	err := must(program.Kernel("reverse")).Launch(s, lockstep.Grid(8), must(lockstep.Alloc[int32](s, 8)))
	if race, ok := errors.AsType[*lockstep.RaceError](errors.Join(err, s.Sync(ctx))); ok {
		fmt.Println(race)
	}
	// Output:
	// data race in kernel reverse: no barrier stands between these accesses
	// 	k.go:9:17: read of tile[2] by thread (1, 0, 0)
	// 	k.go:8:6: write of tile[2] by thread (2, 0, 0)
}
