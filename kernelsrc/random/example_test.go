package random_test

import (
	"context"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

func ExampleBelow() {
	dev, _ := lockstep.Open("auto")
	defer dev.Close()
	s := dev.Stream()

	dice, _ := lockstep.Alloc[uint32](s, 2)
	fmt.Println(random.Below(s, dice, 6, 0, 0))
	fmt.Println(lockstep.Download(context.Background(), s, dice))
	fmt.Println(random.Below(s, dice, 0, 0, 0))
	// Output:
	// <nil>
	// [5 3] <nil>
	// random.Below: invalid argument: no integer lies below 0
}
