//nolint:unused // cases launch kernels by name
package language

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

type floatRecord struct {
	Single  float32
	Pair    complex64
	Array   [3]float32
	Double  float64
	Complex complex128
}

// moveNaNs stores NaNs that it has done nothing to, by each route there is.
//
//lockstep:kernel
func moveNaNs(t kernel.Thread, arg floatRecord, in, moved, copied, passed, fromArg, self []floatRecord) {
	i := t.X()
	moved[i] = in[i]
	copy(copied[i:i+1], in[i:])
	tile := kernel.Shared[[32]floatRecord](t)
	tile[i] = in[i]
	t.Barrier()
	passed[i] = kernel.Shuffle(t, tile[i^1], i^1)
	fromArg[i] = arg
	r := self[i]
	self[i] = r
}

// inspected is all that a kernel can learn about the bits of a NaN.
type inspected struct {
	Bits32, Negated32, Abs32, Sum32, RoundTrip32, Narrowed, Made32, Sign32 uint32
	Bits64, Negated64, Abs64, Sum64, RoundTrip64, Widened, Made64, Sign64  uint64
	Signbit                                                                bool
}

func inspect(x float32, y float64, raw32 uint32, raw64 uint64) inspected {
	zero32, zero64 := float32(raw32&1>>1), float64(raw64&1>>1)
	return inspected{
		math.Float32bits(x), math.Float32bits(-x), math.Float32bits(kernel.Abs(x)), math.Float32bits(x + 1),
		math.Float32bits(math.Float32frombits(raw32)), math.Float32bits(float32(y)),
		math.Float32bits(zero32 / zero32), math.Float32bits(kernel.Copysign(1, x)),
		math.Float64bits(y), math.Float64bits(-y), math.Float64bits(math.Copysign(y, -1)), math.Float64bits(max(y, 1.1)),
		math.Float64bits(math.Float64frombits(raw64)), math.Float64bits(float64(x)),
		math.Float64bits(math.Sqrt(zero64 - 1)), math.Float64bits(math.Copysign(1, y)),
		math.Signbit(y) || math.Signbit(-y) || math.Signbit(float64(x)),
	}
}

//lockstep:kernel
func inspectNaNs(t kernel.Thread, x []float32, y []float64, raw32 []uint32, raw64 []uint64, out [][3]inspected) {
	i := t.X()
	out[i][0] = inspect(x[i], y[i], raw32[i], raw64[i])
	for j := range x {
		if j == i {
			out[i][1] = inspect(x[j], y[j], raw32[j], raw64[j])
		}
	}
	out[i][2] = inspect(math.Float32frombits(0xffc00123), math.Float64frombits(0xfff8000000000123), 0x7f800001, 1<<64-1)
}

//lockstep:kernel
func moveWords(t kernel.Thread, dst, src []uint32) { dst[t.X()] = src[t.X()] }
