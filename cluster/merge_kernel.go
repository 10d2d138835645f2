package cluster

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

//lockstep:kernel name=launchMerge32
func merge32(t kernel.Thread, sums, rows []parallel.Accumulator32) {
	sums[t.X()].Merge(&rows[t.Y()*len(sums)+t.X()])
}

//lockstep:kernel name=launchMerge64
func merge64(t kernel.Thread, sums, rows []parallel.Accumulator64) {
	sums[t.X()].Merge(&rows[t.Y()*len(sums)+t.X()])
}
