// Each kernel here has a bug. A comment gives the accesses that the report must
// name on that line, in order: the operation, the place and the thread's x.
package races

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=32
func missingBarrier(t kernel.Thread, x, y []int32) {
	tile := kernel.Shared[[32]int32](t)
	tile[t.LocalX()] = x[t.X()]    // 2: write tile[16] 16
	y[t.X()] = tile[31-t.LocalX()] // 1: read tile[16] 15
}

//lockstep:kernel group=32
func missingSecondBarrier(t kernel.Thread, x, y []int32) {
	tile := kernel.Shared[[32]int32](t)
	for range 2 {
		tile[t.LocalX()] = y[t.X()] // 1: write tile[0] 0
		t.Barrier()
		y[t.X()] += tile[0] // 2: read tile[0] 1
	}
}

//lockstep:kernel group=32
func shuffleIsNoBarrier(t kernel.Thread, x, y []int32) {
	tile := kernel.Shared[[32]int32](t)
	tile[t.LocalX()] = x[t.X()] // 1: write tile[1] 1
	v := kernel.Shuffle(t, x[t.X()], 0)
	y[t.X()] = v + tile[t.LocalX()^1] // 2: read tile[1] 0
}

//lockstep:kernel group=32
func lockstepReduction(t kernel.Thread, x, y []int32) {
	sums := kernel.Shared[[32]int32](t)
	sums[t.LocalX()] = x[t.X()]
	t.Barrier()
	for step := 16; step > t.LocalX(); step /= 2 {
		v := sums[t.LocalX()+step] // 1: read sums[1] 0
		sums[t.LocalX()] += v      // 2: write sums[1] 1
	}
}

//lockstep:kernel group=32
func barrierAcrossGroups(t kernel.Thread, x, y []int32) {
	x[t.X()] = 1 // 2: write x[32] 32
	t.Barrier()
	y[t.X()] = x[(t.X()+32)%len(x)] // 1: read x[32] 0
}

// The writer's own group has passed a barrier since it read, but another has read too.
//
//lockstep:kernel group=32
func lastGroupResets(t kernel.Thread, x, y []int32) {
	y[t.X()] = x[0] // 1: read x[0] 0
	t.Barrier()
	if t.X() == t.SizeX()-1 {
		x[0] = 0 // 2: write x[0] 1023
	}
}

//lockstep:kernel group=32
func oneOfManyReadersWrites(t kernel.Thread, x, y []int32) {
	flag := kernel.Shared[int32](t)
	y[t.X()] = *flag // 1: read flag[0] 0
	if t.LocalX() == 31 {
		*flag = 1 // 2: write flag[0] 31
	}
}

//lockstep:kernel
func inPlaceStencil(t kernel.Thread, x, y []int32) {
	v := x[min(t.X()+1, len(x)-1)] // 1: read x[1] 0
	x[t.X()] = v                   // 2: write x[1] 1
}

//lockstep:kernel
func overlappingWrites(t kernel.Thread, x, y []int32) {
	y[t.X()/2] = x[t.X()] // 1: write y[0] 0; 2: write y[0] 1
}

//lockstep:kernel
func equalValues(t kernel.Thread, x, y []int32) {
	if t.X()%1000 == 3 {
		y[7] = 1 // 1: write y[7] 3; 2: write y[7] 1003
	}
}

//lockstep:kernel
func plainCounter(t kernel.Thread, x, y []int32) {
	y[0]++ // 1: write y[0] 0; 2: read y[0] 1
}

// It has nothing that could fault.
//
//lockstep:kernel
func everyoneClears(t kernel.Thread, x, y []int32) {
	clear(y) // 1: write y[0] 0; 2: write y[0] 1
}

//lockstep:kernel
func aliasedArguments(t kernel.Thread, x, y []int32) {
	v := x[t.X()] // 2: read x[1] 1
	y[t.X()] = v  // 1: write y[0] 0
}

//lockstep:kernel
func aliasedTypes(t kernel.Thread, x []uint8, y []int32) {
	v := x[4*t.X()+6]   // 1: read x[6] 0
	y[t.X()] = int32(v) // 2: write byte 2 of y[1] 1
}

type pair struct{ A, B int32 }

//lockstep:kernel
func wholeStructAndField(t kernel.Thread, x []int32, y []pair) {
	if t.X() == 0 {
		y[5].B = 1 // 1: write byte 4 of y[5] 0
	}
	y[t.X()] = pair{1, 2} // 2: write byte 4 of y[5] 5
}

//lockstep:kernel
func resetAmongAtomics(t kernel.Thread, x, y []int32) {
	if t.X() == 0 {
		y[0] = 0 // 1: write y[0] 0
	}
	kernel.AtomicAdd(&y[0], 1) // 2: AtomicAdd y[0] 1
}

//lockstep:kernel
func peekAtMaximum(t kernel.Thread, x, y []int32) {
	if y[0] < x[t.X()] { // 1: read y[0] 0
		kernel.AtomicMax(&y[0], x[t.X()]) // 2: AtomicMax y[0] 1
	}
}

// Only when the threads run backward does the reader see the flag.
//
//lockstep:kernel
func publishThroughFlag(t kernel.Thread, x, y []int32) {
	if t.X() == 900 {
		x[0] = 42 // 1: write x[0] 900
		kernel.AtomicOr(&y[0], 1)
	}
	if t.X() == 0 && kernel.AtomicOr(&y[0], 0) != 0 {
		y[1] = x[0] // 2: read x[0] 0
	}
}

//lockstep:kernel
func appendByTicket(t kernel.Thread, x, y []int32) {
	at := kernel.AtomicAdd(&x[0], 1) // 1: AtomicAdd x[0] 0; 2: AtomicAdd x[0] 1
	y[at] = int32(t.X())
}

//lockstep:kernel group=32
func sharedTicket(t kernel.Thread, x, y []int32) {
	next := kernel.Shared[int32](t)
	y[t.X()] = kernel.AtomicAdd(next, 1) // 1: AtomicAdd next[0] 0; 2: AtomicAdd next[0] 1
}

//lockstep:kernel group=32
func lastGroupWins(t kernel.Thread, x, y []int32) {
	kernel.AtomicSwap(&x[0], 1) // innocent
	if t.LocalX() == 0 {
		kernel.AtomicSwap(&y[3], int32(t.X())) // 1: AtomicSwap y[3] 0; 2: AtomicSwap y[3] 32
	}
}

//lockstep:kernel
func firstClaimWins(t kernel.Thread, x, y []int32) {
	kernel.AtomicCompareAndSwap(&y[0], 0, int32(t.X()+1)) // 1: AtomicCompareAndSwap y[0] 0; 2: AtomicCompareAndSwap y[0] 1
}

//lockstep:kernel
func mixedKinds(t kernel.Thread, x, y []int32) {
	if t.X() == 0 {
		kernel.AtomicMax(&y[0], 5) // 1: AtomicMax y[0] 0
	} else {
		kernel.AtomicAdd(&y[0], 1) // 2: AtomicAdd y[0] 1
	}
}

// The two below are right in any order of whole threads.
//
//lockstep:kernel
func lostUpdate(t kernel.Thread, x, y []int32) {
	v := kernel.AtomicOr(&y[0], 0) // 1: AtomicOr y[0] 0; 2: AtomicOr y[0] 1
	kernel.AtomicSwap(&y[0], v+1)
}

//lockstep:kernel group=32
func lostUpdateAcrossGroups(t kernel.Thread, x, y []int32) {
	if t.LocalX() == 0 {
		v := kernel.AtomicOr(&y[0], 0) // 1: AtomicOr y[0] 0; 2: AtomicOr y[0] 32
		kernel.AtomicSwap(&y[0], v+1)
	}
}

//lockstep:kernel group=32
func waitForEarlierGroup(t kernel.Thread, x, y []int32) {
	if t.LocalX() == 0 {
		for kernel.AtomicOr(&y[0], 0) != int32(t.GroupX()) { // 1: AtomicOr y[0] 992
		}
		kernel.AtomicAdd(&y[0], 1)
	}
}
