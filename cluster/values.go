package cluster

import (
	"context"
	"reflect"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// Barrier returns once all ranks have called it. It waits for no stream.
func (c *Comm) Barrier(ctx context.Context) error {
	return c.collective(ctx, nil, "Barrier", "", (*call).agree)
}

// AllGatherValues returns the v of each rank, on all of them. T is a type that a buffer can hold.
func AllGatherValues[T any](ctx context.Context, c *Comm, v T) (all []T, err error) {
	err = c.collective(ctx, nil, "AllGatherValues", of[T](), func(k *call) {
		if _, err := launch.Layout(reflect.TypeFor[T]()); k.Note(err) {
			all = gatherValues(k, v)
		}
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// agree returns once all ranks are known to be in the same call.
func (k *call) agree() { gatherValues(k, struct{}{}) }

// gatherValues returns the v of each rank, which holds no pointer, or zeros if the call fails.
//
// This is Bruck's algorithm: each round doubles the values that a rank has. No rank finishes
// unless a chain of checked envelopes leads to it from every other.
func gatherValues[T any](k *call, v T) []T {
	all, size := make([]T, k.size), int(unsafe.Sizeof(v))
	s := k.stage(nil, k.size*size)
	if !k.OK() {
		return all
	}
	defer k.release(s)
	known := s.bytes[:k.size*size] // from this rank's upward
	copy(known, hostmem.Bytes([]T{v}))
	for have := 1; have < k.size; have *= 2 {
		to, from, n := (k.rank-have+k.size)%k.size, (k.rank+have)%k.size, min(have, k.size-have)*size
		a := k.announce([]envelope{{to, n}}, []envelope{{from, n}})
		if n == 0 || !k.OK() {
			k.verify(a)
		} else if sent := k.lane.Send(to, known[:n]); k.verify(a) {
			k.wait(k.lane.Recv(from, known[have*size:][:n]), sent)
		}
	}
	if k.OK() {
		wrap := (k.size - k.rank) * size
		copy(hostmem.Bytes(all), slices.Concat(known[wrap:], known[:wrap]))
	}
	return all
}

// cuts divide some elements into shares: that of i is from cuts[i] to cuts[i+1]-1.
type cuts []int

func cutsOf(lengths []int) cuts {
	c := make(cuts, len(lengths)+1)
	for i, n := range lengths {
		c[i+1] = c[i] + n
	}
	return c
}

// evenCuts divides n elements into shares whose lengths differ by at most one.
func evenCuts(n, shares int) cuts {
	c := make(cuts, shares+1)
	for i := range c {
		c[i] = i*(n/shares) + min(i, n%shares)
	}
	return c
}

func (c cuts) total() int               { return c[len(c)-1] }
func (c cuts) length(i int) int         { return c[i+1] - c[i] }
func (c cuts) share(i int) (lo, hi int) { return c[i], c[i+1] }

// owner returns the share that has an element.
func (c cuts) owner(element int) int {
	i, _ := slices.BinarySearch(c, element+1)
	return i - 1
}

// gatherCuts waits for the stream, and returns the cuts that give each rank its n.
func (k *call) gatherCuts(n int) cuts {
	k.sync()
	return cutsOf(gatherValues(k, n))
}
