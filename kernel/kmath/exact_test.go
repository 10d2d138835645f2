package kmath_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// celsius shows that the functions take named types, at the right precision.
type celsius float32

func TestExactResults(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testExact[float32](t, 24, -149, 127) })
	t.Run("named", func(t *testing.T) { testExact[celsius](t, 24, -149, 127) })
	t.Run("float64", func(t *testing.T) { testExact[float64](t, 53, -1074, 1023) })
}

func testExact[F kernel.Float](t *testing.T, precision, least, greatest int) {
	expect := func(name string, got, want F, args ...F) {
		t.Helper()
		if got != want {
			t.Errorf("%s%v = %v, want %v", name, args, got, want)
		}
	}
	expect("Atan", kmath.Atan(F(1)), math.Pi/4, 1)
	expect("Asin", kmath.Asin(F(1)), math.Pi/2, 1)
	expect("Acos", kmath.Acos(F(0)), math.Pi/2, 0)
	expect("Acos", kmath.Acos(F(-1)), math.Pi, -1)
	expect("Atan2", kmath.Atan2(F(1), -1), 3*math.Pi/4, 1, -1)
	expect("Exp", kmath.Exp(F(1)), math.E, 1)
	for n := least; n <= greatest; n++ {
		p := F(math.Ldexp(1, n))
		expect("Exp2", kmath.Exp2(F(n)), p, F(n))
		expect("Log2", kmath.Log2(p), F(n), p)
		expect("Pow", kmath.Pow(2, F(n)), p, 2, F(n))
	}
	for n, fives := 0, 1; fives < 1<<precision; n, fives = n+1, 5*fives {
		p := F(math.Pow10(n))
		expect("Log10", kmath.Log10(p), F(n), p)
		expect("Pow", kmath.Pow(10, F(n)), p, 10, F(n))
	}
	for base := 2; base < 1<<12; base++ {
		for n, p := 1, base; p < 1<<precision && p < math.MaxInt64/base; n, p = n+1, p*base {
			expect("Pow", kmath.Pow(F(base), F(n)), F(p), F(base), F(n))
		}
		expect("Pow", kmath.Pow(F(base*base), 0.5), F(base), F(base*base), 0.5)
		expect("Hypot", kmath.Hypot(F(3*base), F(4*base)), F(5*base), F(3*base), F(4*base))
	}
	for root := 1; root*root*root < 1<<precision; root++ {
		cube := F(root * root * root)
		expect("Cbrt", kmath.Cbrt(-cube), F(-root), -cube)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := F(math.Ldexp(random.Float64()-0.5, least+random.IntN(greatest-least)))
		expect("Pow", kmath.Pow(x, 1), x, x, 1)
	}
}
