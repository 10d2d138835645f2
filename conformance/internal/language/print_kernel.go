//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func printValues(t kernel.Thread, in []float64) {
	x := in[t.X()]
	println("thread", t.X(), int8(t.X()-1), uint64(t.X()-1), t.X() == 1, float32(x), x)
	print("100%d \"é\"\\", t.X(), "\n")
	println()
}

//lockstep:kernel
func printOrder(t kernel.Thread) {
	for round := range 3 {
		if (t.X()+round)%4 != 0 {
			println(t.X(), t.Y(), round)
		}
		t.Barrier()
	}
}
