package kernel

import (
	"sync/atomic"
	"unsafe"
)

// AtomicInteger is the set of types that atomics work on.
//
// Each atomic returns the value that it found, and orders no other memory
// access. A result is the same on every device if a location gets one kind of
// update between synchronisations and the returned values go unused. Mixed
// kinds, exchanges and returned values depend on the schedule.
type AtomicInteger interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint
}

// AtomicAdd adds v to *p, wrapping.
func AtomicAdd[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return x + v }) }

// AtomicAnd sets *p to *p & v.
func AtomicAnd[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return x & v }) }

// AtomicOr sets *p to *p | v.
func AtomicOr[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return x | v }) }

// AtomicXor sets *p to *p ^ v.
func AtomicXor[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return x ^ v }) }

// AtomicMin sets *p to min(*p, v).
func AtomicMin[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return min(x, v) }) }

// AtomicMax sets *p to max(*p, v).
func AtomicMax[T AtomicInteger](p *T, v T) T { return update(p, func(x T) T { return max(x, v) }) }

// AtomicSwap sets *p to v.
func AtomicSwap[T AtomicInteger](p *T, v T) T { return update(p, func(T) T { return v }) }

// AtomicCompareAndSwap sets *p to v if it equals old.
func AtomicCompareAndSwap[T AtomicInteger](p *T, old, v T) T {
	return update(p, func(x T) T {
		if x == old {
			return v
		}
		return x
	})
}

func update[T AtomicInteger](p *T, f func(T) T) T {
	for {
		if unsafe.Sizeof(*p) == 4 {
			w := (*uint32)(unsafe.Pointer(p))
			if x := atomic.LoadUint32(w); atomic.CompareAndSwapUint32(w, x, uint32(f(T(x)))) {
				return T(x)
			}
		} else {
			w := (*uint64)(unsafe.Pointer(p))
			if x := atomic.LoadUint64(w); atomic.CompareAndSwapUint64(w, x, uint64(f(T(x)))) {
				return T(x)
			}
		}
	}
}
