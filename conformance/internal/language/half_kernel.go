//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func widenHalves(t kernel.Thread, in []uint16, half, brain []float32) {
	half[t.X()] = kernel.Float16FromBits(in[t.X()]).Float32()
	brain[t.X()] = kernel.BFloat16FromBits(in[t.X()]).Float32()
}

//lockstep:kernel types=float32 types=float64
func toFloat16[F kernel.Float](t kernel.Thread, in []F, out []kernel.Float16) {
	out[t.X()] = kernel.ToFloat16(in[t.X()])
}

//lockstep:kernel types=float32 types=float64
func toBFloat16[F kernel.Float](t kernel.Thread, in []F, out []kernel.BFloat16) {
	out[t.X()] = kernel.ToBFloat16(in[t.X()])
}

//lockstep:kernel
func moveHalves(t kernel.Thread, in, out []kernel.Float16) { out[t.X()] = in[t.X()] }
