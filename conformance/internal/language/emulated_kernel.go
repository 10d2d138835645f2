package language

import "github.com/lockstep-go/lockstep/kernel"

// decay halves three numbers again and again, through all the subnormals. On the way it
// computes what a device that flushes must tell from ordinary arithmetic.
//
//lockstep:kernel
func decay(t kernel.Thread, in [][3]float32, steps int, out [][8]float32) {
	a, b, c := in[t.X()][0], in[t.X()][1], in[t.X()][2]
	for i := range steps {
		d := a - b
		out[t.X()*steps+i] = [8]float32{
			d, float32(d*d) + float32(c*c), kernel.FMA(a, b, -float32(a*b)), float32(float32(a*0.1)*b) * 0x1p100,
			kernel.Sqrt(kernel.Abs(d)) * c, d / 1e9, max(d, -c) + kernel.Floor(-c), float32(float64(a)*0.3) + 0x1p-140,
		}
		a, b, c = float32(a*0.5), float32(b*0.5), float32(c*0.5)
	}
}

// wideTotals has the 64-bit atomics that a device can do in halves.
//
//lockstep:kernel group=64
func wideTotals(t kernel.Thread, in []uint64, totals []uint64) {
	sum := kernel.Shared[uint64](t)
	v := in[t.X()]
	kernel.AtomicAdd(sum, v)
	kernel.AtomicAdd(&totals[0], uint64(int8(v)))
	kernel.AtomicAnd(&totals[1], ^(1 << (v % 61)))
	kernel.AtomicOr(&totals[2], 1<<(v%59))
	kernel.AtomicXor(&totals[3], v)
	t.Barrier()
	if t.LocalX() == 0 {
		kernel.AtomicAdd(&totals[4], *sum)
	}
}
