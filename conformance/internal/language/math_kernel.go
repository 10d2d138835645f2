package language

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

type mathResults struct {
	Sqrt, Abs, Floor, Ceil, Trunc, Round, RoundToEven float64
	Max, Min, Dim, Copysign, Ldexp, Nextafter         float64
	Mod, Remainder, Logb                              float64
	Nextafter32                                       float32
	Whole, Part, Fraction, Inf                        float64
	Exponent, Ilogb                                   int
	Bits                                              uint64
	Signbit, IsNaN, IsInf, IsPositiveInf              bool
}

func applyMath(x, y float64, n int) (r mathResults) {
	r.Sqrt, r.Abs, r.Floor, r.Ceil, r.Trunc = math.Sqrt(x), math.Abs(x), math.Floor(x), math.Ceil(x), math.Trunc(x)
	r.Round, r.RoundToEven = math.Round(x), math.RoundToEven(x)
	r.Max, r.Min, r.Dim = math.Max(x, y), math.Min(x, y), math.Dim(x, y)
	r.Ldexp, r.Nextafter, r.Inf = math.Ldexp(x, n), math.Nextafter(x, y), math.Inf(n)
	r.Mod, r.Remainder, r.Logb, r.Ilogb = math.Mod(x, y), math.Remainder(x, y), math.Logb(x), math.Ilogb(x)
	r.Nextafter32 = math.Nextafter32(float32(x), float32(y))
	r.Whole, r.Part = math.Modf(x)
	r.Fraction, r.Exponent = math.Frexp(x)
	r.IsNaN, r.IsInf, r.IsPositiveInf = math.IsNaN(x), math.IsInf(x, n), math.IsInf(x, 1)
	if !r.IsNaN { // Go does not fix the bits of a NaN
		r.Copysign, r.Bits, r.Signbit = math.Copysign(y, x), math.Float64bits(x), math.Signbit(x)
	}
	return r
}

//lockstep:kernel
func mathFunctions(t kernel.Thread, in []float64, exponents []int, out [][2]mathResults) {
	x, y, n := in[t.X()], in[t.Y()], len(exponents)
	out[place(t)] = [2]mathResults{applyMath(x, y, exponents[(t.X()+t.Y())%n]), applyMath(y, in[0], exponents[t.Y()%n])}
}

//lockstep:kernel
func fromBits(t kernel.Thread, in []uint64, single []float32, double []float64) {
	single[t.X()] = math.Float32frombits(uint32(in[t.X()] >> 32))
	double[t.X()] = math.Float64frombits(in[t.X()])
}
