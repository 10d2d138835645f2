package k

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

//lockstep:kernel group=32,2
func k(t kernel.Thread, x []uint64, h []kernel.Float16) {
	s := kernel.Shared[[2][32]uint32](t)
	for n := 16; n > 0; n /= 2 {
		kernel.AtomicAdd(&s[t.LocalY()][n], kernel.Ballot(t, t.InGrid()))
		t.Barrier()
	}
	f := kernel.Reduce(t, math.Round(float64(h[t.X()].Float32())), math.Max)
	h[0] = kernel.ToFloat16(kernel.FMA(f, f, 1e-3))
	kernel.AtomicMax(&x[t.GroupX()], bits.RotateLeft64(uint64(s[1][t.Lane()]), -3))
}
