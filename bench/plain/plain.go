// Package plain does the work of package kernels in plain Go on all cores, as a
// Go programmer would: by rows or chunks, each resliced so that most checks go.
//
// A float32 conversion around a product costs nothing, and keeps Go from fusing
// on the targets where it would.
//
// Of Lockstep, it imports only the types of kernels, imaging and vec, and the exact functions of kernel.
package plain

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// parallelFor cuts the numbers below n into chunks, and calls f on all cores, which
// take them as they come.
func parallelFor(n int, f func(lo, hi int)) {
	cores := runtime.GOMAXPROCS(0)
	step := max(n/(16*cores), 1)
	var next atomic.Int64
	var wg sync.WaitGroup
	for range cores {
		wg.Go(func() {
			for {
				lo := int(next.Add(int64(step))) - step
				if lo >= n {
					return
				}
				f(lo, min(lo+step, n))
			}
		})
	}
	wg.Wait()
}

// rows calls f on each row of a plane that is w wide, on all cores.
func rows[T any](plane []T, w int, f func(y int, row []T)) {
	parallelFor(len(plane)/w, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			f(y, plane[y*w:][:w])
		}
	})
}

func clamp(i, n int) int { return min(max(i, 0), n-1) }
