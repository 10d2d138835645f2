package parallel

import (
	"github.com/lockstep-go/lockstep/kernel"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// lopsided is neither commutative nor associative, so it shows the whole tree.
func lopsided(a, b uint32) uint32 { return a*0x9e3779b1 + b*0x85ebca6b + 1 }

//lockstep:kernel name=launchCombineRounds
func combineRounds(t kernel.Thread, before, totals, x []uint32) {
	g := lib.NewGroup[uint32](t)
	for start := 0; start < len(x); start += t.GroupSize() {
		i := start + t.LocalIndex()
		before[i], totals[2*i] = g.Scan(x[i], 5, lopsided)
		totals[2*i+1] = g.Reduce(x[i], lopsided)
	}
}

//lockstep:kernel name=launchDeposit
func deposit(t kernel.Thread, bins []lib.Accumulator32, x []float32) {
	bins[t.X()%len(bins)].Add(x[t.X()])
}

//lockstep:kernel name=launchCollect
func collect(t kernel.Thread, values []float32, all, bins []lib.Accumulator32) {
	values[t.X()] = bins[t.X()].Value()
	all[0].Merge(&bins[t.X()])
}

//lockstep:kernel name=launchHalveUntilSmall group=96
func halveUntilSmall(t kernel.Thread, x []uint32) {
	g := lib.NewGroup[uint32](t)
	for g.Reduce(x[t.X()], func(a, b uint32) uint32 { return max(a, b) }) >= 1000 {
		x[t.X()] /= 2
	}
}
