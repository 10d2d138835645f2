//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

// A tally has a location for each commutative update.
type tally[T kernel.AtomicInteger] struct{ Add, And, Or, Xor, Min, Max T }

func (c *tally[T]) update(v T) {
	kernel.AtomicAdd(&c.Add, v)
	kernel.AtomicAnd(&c.And, ^(v & (v >> 3) & (v << 5) & (v << 9)))
	kernel.AtomicOr(&c.Or, v&(v>>3)&(v<<5)&(v<<9))
	kernel.AtomicXor(&c.Xor, v)
	kernel.AtomicMin(&c.Min, v)
	kernel.AtomicMax(&c.Max, v)
}

// contended updates locations that differ by thread, and one that all share,
// in a buffer and in shared memory.
//
//lockstep:kernel group=64 types=int32 types=uint32 types=int64 types=uint64 types=int
func contended[T kernel.AtomicInteger](t kernel.Thread, in []T, bins, groups []tally[T], count []T) {
	shared := kernel.Shared[[2]tally[T]](t)
	if t.LocalX() < 2 {
		shared[t.LocalX()] = groups[2*t.GroupX()+t.LocalX()]
	}
	t.Barrier()
	if t.InGrid() {
		v := in[t.X()]
		bins[uint(v)%uint(len(bins))].update(v)
		shared[v>>7&1].update(v)
		kernel.AtomicAdd(&count[0], 3) // once a thread, though nothing in it varies
	}
	t.Barrier()
	if t.LocalX() < 2 {
		groups[2*t.GroupX()+t.LocalX()] = shared[t.LocalX()]
	}
}

// returnAll applies every atomic to a location that no other thread touches.
func returnAll[T kernel.AtomicInteger](p *T, v T) (r [10]T) {
	r[0] = kernel.AtomicAdd(p, v)
	r[1] = kernel.AtomicXor(p, v>>2)
	r[2] = kernel.AtomicMin(p, v)
	r[3] = kernel.AtomicOr(p, v<<9)
	r[4] = kernel.AtomicMax(p, -v)
	r[5] = kernel.AtomicAnd(p, v<<1)
	r[6] = kernel.AtomicSwap(p, v)
	r[7] = kernel.AtomicCompareAndSwap(p, v&^1, 77)
	r[8] = *p
	*p += 2
	r[9] = kernel.AtomicAdd(p, 1)
	return r
}

//lockstep:kernel group=16 types=int32 types=uint64
func returned[T kernel.AtomicInteger](t kernel.Thread, in, cells []T, out [][2][10]T) {
	shared := kernel.Shared[[16]T](t)
	v := in[t.X()]
	out[t.X()] = [2][10]T{returnAll(&cells[t.X()], v), returnAll(&shared[t.LocalX()], v)}
}

// tickets uses values that depend on the schedule, for results that do not.
//
//lockstep:kernel group=40
func tickets(t kernel.Thread, counters, taken, batons, swapped []int32) {
	kernel.AtomicAdd(&taken[kernel.AtomicAdd(&counters[0], 1)], 1)
	for old := int32(0); ; {
		found := kernel.AtomicCompareAndSwap(&counters[1], old, old+int32(t.X()))
		if found == old {
			break
		}
		old = found
	}
	// Each value that was swapped in comes out once, or is still there.
	baton := &batons[t.GroupX()]
	kernel.AtomicAdd(&swapped[kernel.AtomicSwap(baton, int32(t.X()+1))], 1)
	t.Barrier()
	if t.LocalX() == 0 {
		kernel.AtomicAdd(&swapped[kernel.AtomicSwap(baton, -1)], 1)
	}
}
