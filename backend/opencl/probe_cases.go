package opencl

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	exact "github.com/lockstep-go/lockstep/kernel"
)

// A probeTest is an expression that a device must get exactly right.
type probeTest[F exact.Float] struct {
	// text is OpenCL C for an integer, or for a float if want returns one. See probe.cl.
	text string
	want func(o operands[F]) any
	// remedy is the emulation for a float32 that is wrong. Any wrong float64 calls for EmulateFloat64.
	remedy backend.Emulation
}

// operands are what each test gets in one trial.
type operands[F exact.Float] struct {
	a, b, c F
	n       uint64
}

// singleOperations are also tried near underflow.
func singleOperations[F exact.Float]() []probeTest[F] {
	const all, division, conversions = backend.EmulateFloat32, backend.EmulateDivision, backend.EmulateConversions
	type o = operands[F]
	tests := []probeTest[F]{
		{"X(a) + Y(b)", func(o o) any { return o.a + o.b }, all},
		{"X(a) - Y(b)", func(o o) any { return o.a - o.b }, all},
		{"X(a) * Y(b)", func(o o) any { return o.a * o.b }, all},
		{"X(a) == Y(b)", func(o o) any { return o.a == o.b }, all},
		{"X(a) < Y(b)", func(o o) any { return o.a < o.b }, all},
		{"!(X(a) <= Y(b))", func(o o) any { return !(o.a <= o.b) }, all},
		{"X(a) < Y(b) ? a : b", func(o o) any { return choose(o.a < o.b, o.a, o.b) }, all},
		{"fma(X(a), Y(b), Z(c))", func(o o) any { return exact.FMA(o.a, o.b, o.c) }, backend.EmulateFMA},
		{"X(a) / Y(b)", func(o o) any { return o.a / o.b }, division},
		{"sqrt(X(a))", func(o o) any { return exact.Sqrt(o.a) }, division},
		{"floor(X(a))", func(o o) any { return exact.Floor(o.a) }, conversions},
		{"ceil(X(a))", func(o o) any { return exact.Ceil(o.a) }, conversions},
		{"trunc(X(a))", func(o o) any { return exact.Trunc(o.a) }, conversions},
		{"rint(X(a))", func(o o) any { return exact.RoundToEven(o.a) }, conversions},
		{"(FLOAT)n", func(o o) any { return F(o.n) }, conversions},
		{"(FLOAT)(long)n", func(o o) any { return F(int64(o.n)) }, conversions},
		{"(FLOAT)(uint)n", func(o o) any { return F(uint32(o.n)) }, conversions},
		{"fabs(X(a)) < Y(0x1p62f) ? (long)X(a) : 0", func(o o) any { return uint64(int64(choose(exact.Abs(o.a) < 0x1p62, o.a, 0))) }, conversions},
	}
	if isFloat64[F]() {
		return append(tests, probeTest[F]{text: "(FLOAT)(float)X(a)", want: func(o o) any { return F(float32(o.a)) }})
	}
	return append(tests,
		probeTest[F]{"to_half(X(a))", func(o o) any { return uint64(exact.ToFloat16(o.a).Bits()) }, conversions},
		probeTest[F]{"from_half(n)", func(o o) any { return F(exact.Float16FromBits(uint16(o.n)).Float32()) }, conversions})
}

// temptations are expressions that a compiler might simplify by the rules of real numbers.
// Each product is converted, since Go would fuse it too.
func temptations[F exact.Float]() []probeTest[F] {
	const all, fma = backend.EmulateFloat32, backend.EmulateFMA
	type o = operands[F]
	return []probeTest[F]{
		{"X(X(a) * Y(b)) + Y(c)", func(o o) any { return F(o.a*o.b) + o.c }, all},
		{"X(a) * Y(0)", func(o o) any { return o.a * 0 }, all},
		{"X(a) + Y(0)", func(o o) any { return o.a + 0 }, all},
		{"X(0) - Y(a)", func(o o) any { return 0 - o.a }, all},
		{"X(a) - Y(a)", func(o o) any { return o.a + -o.a }, all},
		{"X(a) != Y(a)", func(o o) any { return math.IsNaN(float64(o.a)) }, all},
		{"-X(X(a) - Y(b))", func(o o) any { return -(o.a - o.b) }, all},
		{"X(X(a) + Y(b)) - Y(b)", func(o o) any { return o.a + o.b - o.b }, all},
		{"X(X(a) * Y(3)) * Y(7)", func(o o) any { return F(o.a*3) * 7 }, all},
		{"fma(X(a), Y(0), Z(c))", func(o o) any { return exact.FMA(o.a, 0, o.c) }, fma},
		{"fma(X(a), Y(b), Z(0))", func(o o) any { return exact.FMA(o.a, o.b, 0) }, fma},
		{"X(a) / Y(3)", func(o o) any { return o.a / 3 }, backend.EmulateDivision},
	}
}

func choose[F exact.Float](first bool, x, y F) F {
	if first {
		return x
	}
	return y
}

func isFloat64[F exact.Float]() bool { return unsafe.Sizeof(F(0)) == 8 }

// The numbers of trials. An approximate operation is wrong on a tenth of all operands or more.
const (
	ordinaryTrials = 512
	tinyTrials     = 128
)

// trials returns operands with which nothing underflows, and then those with which much does.
func trials[F exact.Float]() (ordinary, tiny []operands[F]) {
	r := rand.New(rand.NewPCG(1, 2))
	// Short significands make ties.
	random := func(least, greatest int) F {
		digits := r.Uint64() >> 11 >> (r.IntN(2) * r.IntN(53))
		fraction, _ := math.Frexp(float64(digits | 1))
		return F(math.Ldexp(fraction*float64(1-2*r.IntN(2)), least+r.IntN(greatest-least+1)))
	}
	// Half of these lie just past a tie, where rounding twice goes wrong.
	integer := func() uint64 {
		if r.IntN(2) == 0 {
			return r.Uint64() >> r.IntN(64)
		}
		return (r.Uint64()>>39|1<<24|1)<<r.IntN(40) | 1
	}
	inf := F(math.Inf(1))
	special := []F{0, F(math.Copysign(0, -1)), 1, -0.5, 2.5, 0x1p100, inf, -inf, F(math.NaN())}
	for i, a := range special {
		for j, b := range special {
			ordinary = append(ordinary, operands[F]{a, b, special[1], 1 << (7*i + j/2)}, operands[F]{a, b, special[(i+2*j)%len(special)], uint64(i * j)})
		}
	}
	ordinary = append(ordinary, operands[F]{4097, 4097, 0x1p-30, 1<<60 + 1<<36 + 1})
	for len(ordinary) < ordinaryTrials {
		a, b := random(-24, 24), random(-4, 4)
		ordinary = append(ordinary, operands[F]{a, b, []F{-F(a * b), F(a*b) * random(-40, 4), random(-24, 24)}[r.IntN(3)], integer()})
	}
	edge := -126
	if isFloat64[F]() {
		edge = -1022
	}
	for range tinyTrials {
		a, b := random(edge-20, edge+4), []F{random(-4, 4), random(edge-20, edge+4), random(20, 60)}[r.IntN(3)]
		tiny = append(tiny, operands[F]{a, b, []F{-F(a * b), random(edge-20, edge+4)}[r.IntN(2)], integer()})
	}
	return ordinary, tiny
}
