package kernel

import "github.com/lockstep-go/lockstep/internal/native"

// Barrier waits for the whole group. What its threads wrote before, to shared
// memory or to buffers, all of them can read afterwards. It must stand where
// the whole group reaches it.
func (t Thread) Barrier() { native.Thread(t).Member().Barrier() }

// Shared returns a zeroed T that the threads of a group share. Each call is a
// new allocation. It must stand outside loops, where the whole group reaches
// it, and T may hold no pointer or slice.
func Shared[T any](t Thread) *T {
	return native.Thread(t).Member().Shared(func() any { return new(T) }).(*T)
}

// Shuffle returns the v of the thread at the given lane of the subgroup. Lanes
// wrap modulo [SubgroupSize]. T may hold no pointer or slice. It must stand where
// the whole subgroup reaches it, and orders no memory.
func Shuffle[T any](t Thread, v T, lane int) T {
	return native.Thread(t).Member().Exchange(v)[lane&(SubgroupSize-1)].(T)
}

// Ballot returns a word whose bit i is the vote of the subgroup's lane i. It
// must stand where the whole subgroup reaches it.
func Ballot(t Thread, vote bool) uint32 {
	var word uint32
	for lane, v := range native.Thread(t).Member().Exchange(vote) {
		if v.(bool) {
			word |= 1 << lane
		}
	}
	return word
}

// assumeUniform returns v. The compiler takes the result for the same in all lanes
// when it checks who reaches an operation, and does not look at its value until then.
func assumeUniform[T any](v T) T { return v }
