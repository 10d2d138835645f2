package mathtest

import (
	"math"
	"testing"
)

// TestAgainstPackageMath needs no MPFR. It holds each special case to package
// math exactly, and each float32 result to the limit.
func TestAgainstPackageMath(t *testing.T) {
	testSpecials[float32](t)
	testSpecials[float64](t)
	for _, f := range Functions[float32]() {
		x, y := f.Sample(1, 1<<14)
		for i, got := range f.Apply(x, y) {
			want := f.Namesake(float64(x[i]), float64(y[i]))
			if math.IsNaN(want) && toBits(got) == 0x7fc00000 || got == float32(want) {
				continue
			}
			_, e := math.Frexp(want)
			if ulp := math.Ldexp(math.Abs(float64(got)-want), 24-max(e, -125)); math.IsNaN(ulp) || ulp > f.Limit+0x1p-20 {
				t.Errorf("%s(%x, %x) = %x, want %x", f.Name, x[i], y[i], got, want)
			}
		}
	}
}

func testSpecials[F Float](t *testing.T) {
	nan := toBits(F(math.Float64frombits(0x7ff8000000000000)))
	special := func(x float64) bool { return x == 0 || math.IsInf(x, 0) || math.IsNaN(x) }
	for _, f := range Functions[F]() {
		for _, x := range Specials[F]() {
			for _, y := range Specials[F]() {
				want := f.Namesake(float64(x), float64(y))
				if !special(want) && !special(float64(x)) && !(f.Binary && special(float64(y))) {
					continue
				}
				bits := toBits(F(want))
				if math.IsNaN(want) {
					bits = nan
				}
				if got := f.Call(x, y); toBits(got) != bits {
					t.Errorf("%s[%T](%v, %v) = %v (%#x), want %v", f.Name, x, x, y, got, toBits(got), want)
				}
			}
		}
	}
}
