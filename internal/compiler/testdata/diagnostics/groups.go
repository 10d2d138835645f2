package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func underIf(t kernel.Thread) {
	if /*ERROR "barrier at k.go:8:3"*/t.LocalX() < 4 {
		t.Barrier()
	}
}

//lockstep:kernel group=64
func afterReturn(t kernel.Thread) {
	if /*ERROR "barrier"*/!t.InGrid() {
		return
	}
	t.Barrier()
}

//lockstep:kernel
func unevenTrips(t kernel.Thread, x []int) {
	for range /*ERROR "barrier"*/x[t.X()] {
		t.Barrier()
	}
}

//lockstep:kernel
func laterBreak(t kernel.Thread, x []int) {
	for {
		t.Barrier()
		for range 3 {
			if /*ERROR "barrier"*/x[t.X()] == 0 {
				return
			}
		}
	}
}

//lockstep:kernel
func afterContinue(t kernel.Thread) {
	for i := range 4 {
		if /*ERROR "subgroup operation"*/i == t.X() {
			continue
		}
		kernel.Ballot(t, true)
	}
}

//lockstep:kernel
func byControl(t kernel.Thread) {
	n := 0
	if t.X() > 3 {
		n = 1
	}
	switch /*ERROR "barrier"*/n {
	case 1:
		t.Barrier()
	}
}

//lockstep:kernel
func byMemory(t kernel.Thread, i int) {
	var seen [100]bool
	seen[t.LocalX()] = true
	if /*ERROR "barrier"*/seen[i] {
		t.Barrier()
	}
}

//lockstep:kernel
func byAtomic(t kernel.Thread, x []int32) {
	if /*ERROR "subgroup operation at k.go:73:3"*/kernel.AtomicAdd(&x[0], 1) == 0 {
		kernel.Reduce(t, 1, func(a, b int) int { return a + b })
	}
}

//lockstep:kernel
func shortCircuit(t kernel.Thread, x []bool) {
	x[0] = /*ERROR "subgroup operation"*/t.X() > 0 && kernel.Shuffle(t, true, 0)
}

//lockstep:kernel
func sharedUnderIf(t kernel.Thread) {
	if /*ERROR "call of kernel.Shared"*/t.X() > 0 {
		kernel.Shared[int](t)
	}
}

//lockstep:kernel
func sharedInLoop(t kernel.Thread) {
	for range 2 {
		/*ERROR "ahead of the loop"*/kernel.Shared[int](t)
	}
}

//lockstep:kernel
func sharedPointer(t kernel.Thread) { /*ERROR "cannot hold a []int"*/kernel.Shared[[]int](t) }

//lockstep:kernel group=48
func /*ERROR "multiple of 32"*/oddSubgroups(t kernel.Thread) { kernel.Ballot(t, true) }

// The whole group reaches each of these.
//
//lockstep:kernel group=64
func together(t kernel.Thread, counts, x []int) {
	if t.Y() >= len(counts) {
		return
	}
	if x[t.X()] < 0 {
		panic("negative")
	}
	for i := 0; i < counts[t.GroupX()]; i++ {
		t.Barrier()
		if i == t.X() {
			continue
		}
		x[t.X()]++
	}
	for x[t.X()] > 1 {
		x[t.X()] /= 2
	}
	if len(x) > 5 {
		if t.X() == 0 {
			return
		}
	} else {
		t.Barrier()
	}
}
