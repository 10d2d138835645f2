package kernel_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/kernel"
)

func TestFMARoundsOnce(t *testing.T) {
	if got := math.Float32bits(kernel.FMA[float32](4097, 4097, 0x1p-30)); got != 0x4b801001 {
		t.Errorf("FMA(4097, 4097, 2^-30) = %#x, want 0x4b801001", got)
	}
	r := rand.New(rand.NewPCG(1, 2))
	// Few significant bits put many products on a tie, which a tiny addend breaks.
	draw := func(low, high int) float32 {
		bits := 1 + r.IntN(24)
		return float32(math.Ldexp(float64(r.Int32N(1<<bits)|1)*float64(1-2*r.IntN(2)), low+r.IntN(high-low)-bits))
	}
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	for range 200000 {
		a, b, c := draw(-80, 66), draw(-80, 66), draw(-149, 20)
		sum := exact(a)
		want, _ := sum.Mul(sum, exact(b)).Add(sum, exact(c)).Float32()
		if got := kernel.FMA(a, b, c); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
	}
}

// TestHalfRounding tries each pair of neighbours, and the points at and around
// the tie between them.
func TestHalfRounding(t *testing.T) {
	formats := []struct {
		name            string
		fraction, bias  int
		widen           func(uint16) float32
		narrow, through func(float64) uint16
	}{
		{
			"Float16", 10, 15, func(b uint16) float32 { return kernel.Float16FromBits(b).Float32() },
			func(x float64) uint16 { return kernel.ToFloat16(x).Bits() },
			func(x float64) uint16 { return kernel.ToFloat16(float32(x)).Bits() },
		},
		{
			"BFloat16", 7, 127, func(b uint16) float32 { return kernel.BFloat16FromBits(b).Float32() },
			func(x float64) uint16 { return kernel.ToBFloat16(x).Bits() },
			func(x float64) uint16 { return kernel.ToBFloat16(float32(x)).Bits() },
		},
	}
	for _, f := range formats {
		value := func(b uint16) float64 {
			exp, fraction := int(b>>f.fraction), int(b&(1<<f.fraction-1))
			if exp > 0 {
				fraction += 1 << f.fraction
			}
			return math.Ldexp(float64(fraction), max(exp, 1)-f.bias-f.fraction)
		}
		inf := uint16(2*f.bias+1) << f.fraction
		for b := range inf {
			if got := f.widen(b | 0x8000); float64(got) != -value(b) || !math.Signbit(float64(got)) {
				t.Fatalf("%s %#x widens to %x, want %x", f.name, b|0x8000, got, -value(b))
			}
			tie := (value(b) + value(b+1)) / 2
			for x, want := range map[float64]uint16{value(b): b, math.Nextafter(tie, 0): b, tie: b + b&1, math.Nextafter(tie, 2*tie): b + 1} {
				if got, negative := f.narrow(x), f.narrow(-x); got != want || negative != want|0x8000 {
					t.Fatalf("%s of ±%x is %#x and %#x, want %#x", f.name, x, got, negative, want)
				}
			}
			if got := f.through(tie); got != b+b&1 {
				t.Fatalf("%s of float32 %x is %#x, want %#x", f.name, tie, got, b+b&1)
			}
		}
		if got, nan := f.narrow(1e300), f.narrow(-math.NaN()); got != inf || nan != inf|1<<(f.fraction-1) {
			t.Errorf("%s of 1e300 and NaN are %#x and %#x", f.name, got, nan)
		}
	}
}
