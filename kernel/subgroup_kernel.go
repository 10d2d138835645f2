package kernel

// SubgroupSize is the number of threads in a subgroup, on every device.
// Subgroups are consecutive in [Thread.LocalIndex], so a kernel that uses them
// needs groups whose size is a multiple of it.
const SubgroupSize = 32

// Lane returns the thread's position in its subgroup.
func (t Thread) Lane() int { return t.LocalIndex() & (SubgroupSize - 1) }

// Subgroup returns the position of the thread's subgroup in its group.
func (t Thread) Subgroup() int { return t.LocalIndex() / SubgroupSize }

// Reduce combines the v of a subgroup's threads and returns the result to all
// of them. It must stand where the whole subgroup reaches it.
//
// The tree is fixed: neighbours first, then pairs of pairs, with the lower
// lanes always on the left. So op need not be commutative.
func Reduce[T any](t Thread, v T, op func(a, b T) T) T {
	lane := t.Lane()
	for step := 1; step < SubgroupSize; step *= 2 {
		// The lanes end up with the same result only if op is the same function in
		// all of them. This never runs, but shows the compiler when it may not be.
		if assumeUniform(false) {
			return op(assumeUniform(v), assumeUniform(v))
		}
		a, b := v, Shuffle(t, v, lane^step)
		if lane&step != 0 {
			a, b = b, a
		}
		v = op(a, b)
	}
	return assumeUniform(v)
}
