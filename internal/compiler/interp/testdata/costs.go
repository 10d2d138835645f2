// These kernels do little but touch memory, which is the checker's worst case.
package costs

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func stream(t kernel.Thread, x, y []int32) { y[t.X()] += 3 * x[t.X()] }

//lockstep:kernel
func scattered(t kernel.Thread, x, y []int32) { y[t.X()*1031%len(y)] = x[t.X()] }

//lockstep:kernel group=256
func tiled(t kernel.Thread, x, y []int32) {
	tile := kernel.Shared[[256]int32](t)
	tile[t.LocalX()] = x[t.X()]
	t.Barrier()
	var sum int32
	for _, v := range tile[:16] {
		sum += v
	}
	y[t.X()] = sum
}

//lockstep:kernel
func histogram(t kernel.Thread, x, y []int32) { kernel.AtomicAdd(&y[x[t.X()]&255], 1) }

// It has to be run in every order.
//
//lockstep:kernel
func carries(t kernel.Thread, x, y []int32) {
	i := 2 * (t.X() & 255)
	if v := x[t.X()] << 12; uint32(kernel.AtomicAdd(&y[i], v)) > ^uint32(v) {
		kernel.AtomicAdd(&y[i+1], 1)
	}
}

//lockstep:kernel
func endless(t kernel.Thread, x, y []int32) {
	for kernel.AtomicAdd(&y[0], 2) != 1 {
	}
}
