package random

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

//lockstep:kernel name=launchEncrypt
func encrypt(t kernel.Thread, words [][4]uint32, keys [][2]uint32) {
	words[t.X()] = krand.Philox(words[t.X()], keys[t.X()])
}

func uneven(r *krand.Rand) (sum uint64) {
	for r.Float32() < 0.75 {
		sum += r.Uint64()
	}
	return sum
}

//lockstep:kernel name=launchWander
func wander(t kernel.Thread, sums []uint64, generators []krand.Rand) {
	sums[t.X()] += uneven(&generators[t.X()])
}
