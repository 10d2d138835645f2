// Package first holds what the first release generated and stored. Nothing in
// this folder may ever be changed or generated again.
package first

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

// A Sample has padding.
type Sample struct {
	Kept  bool
	Value float64
}

//lockstep:const
const Draws = 3

//lockstep:kernel group=32
func draw(t kernel.Thread, out []Sample, seed uint64, cut float32) {
	r, sum := krand.New(seed, uint64(t.X())), float32(0)
	for range Draws {
		sum += kmath.Exp(r.Float32())
	}
	sum = kernel.Reduce(t, sum, func(a, b float32) float32 { return a + b }) / sum
	if t.InGrid() {
		out[t.X()] = Sample{sum > cut, kmath.Log(float64(sum))}
	}
}

//lockstep:kernel types=Sample
func reverse[T any](t kernel.Thread, out, in []T) {
	out[t.X()] = in[len(in)-1-t.X()]
}
