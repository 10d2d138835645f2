package parallel

import "github.com/lockstep-go/lockstep/kernel"

const (
	lanes  = kernel.SubgroupSize
	levels = 5 // of a tree over the lanes
)

// A Group combines one T from each thread of a group, whose size must be a
// multiple of 32. Its methods must stand where the whole group reaches them,
// and act as barriers.
//
// They use one tree over [kernel.Thread.LocalIndex]: neighbours first, then
// pairs of pairs, with earlier threads always on the left and a value without a
// partner passed up. So the operator need not be commutative.
type Group[T any] struct {
	t      kernel.Thread
	totals *[lanes]T // of the subgroups
}

// NewGroup takes shared memory for 32 T. It must stand outside loops, but the
// Group can be used in them.
func NewGroup[T any](t kernel.Thread) Group[T] { return Group[T]{t, kernel.Shared[[lanes]T](t)} }

// Reduce returns the root of the tree, to all threads. A barrier may depend on it.
func (g Group[T]) Reduce(v T, op func(a, b T) T) T {
	_, total := g.across(kernel.Reduce(g.t, v, op), op)
	return total
}

// Scan returns the combination of start and all earlier threads' values, and
// what Reduce would. The whole subtrees that cover those values are applied to
// start, which is the same in all threads, from left to right. For an inclusive
// scan, take op(before, v).
func (g Group[T]) Scan(v, start T, op func(a, b T) T) (before, total T) {
	near, subtotal := reduceLanes(g.t, v, lanes, op)
	far, total := g.across(subtotal, op)
	subgroup := g.t.LocalIndex() / lanes
	if g.t.Lane() == subgroup {
		start = prefix(start, far, subgroup, op)
	}
	return prefix(kernel.Shuffle(g.t, start, subgroup), near, g.t.Lane(), op), total
}

// across reduces the tree over the subgroups, with lane i standing for subgroup i.
func (g Group[T]) across(subtotal T, op func(a, b T) T) (siblings [levels]T, total T) {
	if g.t.Lane() == 0 {
		g.totals[g.t.LocalIndex()/lanes] = subtotal
	}
	g.t.Barrier()
	v := g.totals[g.t.Lane()]
	g.t.Barrier()
	siblings, total = reduceLanes(g.t, v, g.t.GroupSize()/lanes, op)
	return siblings, kernel.Shuffle(g.t, total, 0)
}

// reduceLanes gives lane 0 the combination of the first n lanes. It also returns, level
// by level, the subtree beside the one that holds the caller's lane.
func reduceLanes[T any](t kernel.Thread, v T, n int, op func(a, b T) T) (siblings [levels]T, total T) {
	for level := range levels {
		step := 1 << level
		if step >= n {
			break
		}
		siblings[level] = kernel.Shuffle(t, v, t.Lane()^step)
		left, right := v, siblings[level]
		if t.Lane()&step != 0 {
			left, right = right, left
		}
		if v = left; t.Lane()&^(step-1)|step < n {
			v = op(left, right)
		}
	}
	return siblings, v
}

// prefix applies to start the subtrees that lie to the left of a lane.
func prefix[T any](start T, siblings [levels]T, lane int, op func(a, b T) T) T {
	for level := levels - 1; level >= 0; level-- {
		if lane>>level&1 != 0 {
			start = op(start, siblings[level])
		}
	}
	return start
}
