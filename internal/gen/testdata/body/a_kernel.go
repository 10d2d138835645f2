package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func k[T kernel.Float](t kernel.Thread, x []T) {
	defer func() {}() // want "defer"
}
