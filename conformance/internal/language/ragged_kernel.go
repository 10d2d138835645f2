package language

import "github.com/lockstep-go/lockstep/kernel"

func plus(a, b float32) float32 { return a + b }

// rowProducts gives each row a subgroup, and the rows differ in length.
//
//lockstep:kernel group=32,4
func rowProducts(t kernel.Thread, lengths []int, q, k, out []float32) {
	row := t.Y()
	if row >= len(lengths) {
		return
	}
	var best float32
	for j := range lengths[row] % 7 {
		best = max(best, kernel.Reduce(t, q[row*32+t.Lane()]*k[j*32+t.Lane()], plus))
	}
	out[row*32+t.Lane()] = best
}

// rowSearches leaves nested loops at points that ballots, shuffles and reductions choose.
//
//lockstep:kernel group=96
func rowSearches(t kernel.Thread, in, out []int) {
	x, h := in[t.X()], t.X()/32
rounds:
	for round := range 9 {
		for kernel.Ballot(t, x%8 == round) != 0 {
			x = x/2 + 1
			h = mix(h, x)
			switch kernel.Shuffle(t, h, round) & 7 {
			case 0:
				continue rounds
			case 1:
				break rounds
			case 2:
				out[t.X()] = -h
				return
			}
		}
		if kernel.Reduce(t, h, mix)&1 == 0 {
			h += kernel.Shuffle(t, x, t.Lane()+1)
		} else if x&1 == 0 {
			h++
		}
	}
	out[t.X()] = h
}

// twoLevelSums has subgroups part and meet again between barriers.
//
//lockstep:kernel
func twoLevelSums(t kernel.Thread, rounds int, in []int, out []int) {
	parts := kernel.Shared[[32]int](t)
	x := in[place(t)]
	for range rounds {
		for range t.Subgroup() {
			x += kernel.Shuffle(t, x, t.Lane()^1) >> 3
		}
		if sum := kernel.Reduce(t, x, mix); t.Lane() == 0 {
			parts[t.Subgroup()] = sum
		}
		t.Barrier()
		if t.LocalIndex() < 32 {
			x += kernel.Reduce(t, parts[t.Lane()], mix)
		}
		t.Barrier()
	}
	out[place(t)] = x
}

// untilAllAgree puts barriers under a condition that each subgroup works out from the same words.
//
//lockstep:kernel group=64
func untilAllAgree(t kernel.Thread, x []int) {
	votes := kernel.Shared[[32]uint32](t)
	for {
		if large := kernel.Ballot(t, x[t.X()] > t.GroupX()); t.Lane() == 0 {
			votes[t.Subgroup()] = large
		}
		t.Barrier()
		if kernel.Ballot(t, votes[t.Lane()] != 0) == 0 {
			return
		}
		t.Barrier()
		x[t.X()] = x[t.X()]*3/4 - 1
	}
}

// faultInRow faults in the round that a thread is marked with. Subgroup s takes
// 2*s rounds, and then all meet at a barrier, after which the mark -1 faults.
//
//lockstep:kernel group=32,4
func faultInRow(t kernel.Thread, marks []int) {
	mark := marks[place(t)]
	for round := 1; round <= 2*t.LocalY(); round++ {
		if kernel.Ballot(t, true) != 1<<32-1 || kernel.Shuffle(t, round/(mark-round), 0) > round {
			panic("a thread is missing")
		}
	}
	t.Barrier()
	if mark < 0 {
		panic("late")
	}
}

// endlessRow has a loop that only a neighbour's fault ends.
//
//lockstep:kernel group=64
func endlessRow(t kernel.Thread, data []int) {
	if t.X()/32 != 1 {
		return
	}
	for i := 0; kernel.Ballot(t, t.Lane() == 9 && data[i] != 0) == 0; i++ {
	}
}

//lockstep:kernel group=32,3
//nolint:unused // its case launches it by name
func printRows(t kernel.Thread) {
	for round := range t.Y() + 1 {
		if sum := kernel.Reduce(t, t.X()*round, func(a, b int) int { return a + b }); t.Lane()%20 == 1 {
			println(t.X(), t.Y(), sum)
		}
	}
}
