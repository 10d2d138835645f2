// These kernels come close to a race, and have none.
package sound

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func neighbouringBytes(t kernel.Thread, x []uint8, y []int32) {
	x[4*t.X()+1] = uint8(y[t.X()]) + 1
	y[t.X()]++
}

//lockstep:kernel group=32
func throughBuffer(t kernel.Thread, x, y []int32) {
	for range 3 {
		v := x[t.X()^31]
		t.Barrier()
		x[t.X()] = v + int32(t.X())
		t.Barrier()
	}
}

//lockstep:kernel
func carries(t kernel.Thread, x, y []int32) {
	if old := kernel.AtomicAdd(&y[0], 3<<28); uint32(old) > ^uint32(3<<28) {
		kernel.AtomicAdd(&y[1], 1)
	}
	println(t.X())
}

//lockstep:kernel
func retries(t kernel.Thread, x, y []int32) {
	for old := int32(0); ; {
		found := kernel.AtomicCompareAndSwap(&y[0], old, old+x[t.X()])
		if found == old {
			return
		}
		old = found
	}
}

// Each group waits only for one that has started.
//
//lockstep:kernel group=32
func waitByTicket(t kernel.Thread, x, y []int32) {
	if t.LocalX() == 0 {
		ticket := kernel.AtomicAdd(&y[0], 1)
		for kernel.AtomicOr(&y[1], 0) != ticket {
		}
		kernel.AtomicAdd(&y[1], 1)
	}
}

//lockstep:kernel
func longRead(t kernel.Thread, x, y []int32) {
	if t.X() == 0 {
		var sum int32
		for range 10000 {
			sum += x[0]
		}
		x[1] = sum
	}
}
