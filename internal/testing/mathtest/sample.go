package mathtest

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// Specials returns the arguments at which package math has special cases, and
// some ordinary ones to pair them with.
func Specials[F Float]() []F {
	largest, least := math.MaxFloat64, math.SmallestNonzeroFloat64
	if single[F]() {
		largest, least = math.MaxFloat32, math.SmallestNonzeroFloat32
	}
	var list []F
	for _, x := range []float64{0, least, 0.5, 1, 1.5, 2, 3, largest, math.Inf(1)} {
		list = append(list, F(x), F(-x))
	}
	// A negative quiet NaN with a payload, and a signalling one.
	return append(list, fromBits[F](math.MaxUint64), fromBits[F](toBits(F(math.Inf(1)))+1))
}

// landmarks are where an algorithm changes course, where a result overflows or
// underflows, and where errors are greatest.
var landmarks = []float64{
	0x1p-1022, 0x1p-450, 0x1p-126, 0x1p-53, 0x1p-50, 0x1p-24, 0x1p17, 0x1p24, 0x1p40, 0x1p50, 0x1p53, 0x1p450,
	1 - 1/math.Sqrt2, math.Sqrt2 - 1, 0.5, 0.625, 1 / math.Sqrt2, 0.75, 1, math.Sqrt2, 2, 4, 6, 20, 64,
	math.Ln2 / 2, 3 * math.Ln2 / 2, math.Pi / 4, 3 * math.Pi / 4, 9.194, 10.055, 10.25, 26.543, 27.226, 27.5,
	125, 126, 128, 150, 200, 1021, 1022, 1024, 1075, 1200,
	125 * math.Ln2, 126 * math.Ln2, 128 * math.Ln2, 129 * math.Ln2, 150 * math.Ln2, 200 * math.Ln2,
	1021 * math.Ln2, 1022 * math.Ln2, 1024 * math.Ln2, 1025 * math.Ln2, 1075 * math.Ln2, 1200 * math.Ln2,
}

// hard holds arguments that no random choice would find.
var hard = []float64{
	// Floats of each type that all but hit a multiple of π/2.
	16367173 * 0x1p72, 0x1.f9cbe2p7, 6381956970095103 * 0x1p797, 0x1.6c6cbc45dc8dep5,
	// Where exp, exp2, log, sin and cos all but tie between two float32 values.
	0x1.e1dbe2p-8, 0x1.d2259ap3,
	0x1.853a6ep-9, 0x1.5a3f34p-21, 0x1.e7526ep-6,
	0x1.22d57p-65, 0x1.827a74p-7, 0x1.2f1fd6p3, 0x1.bacb4ap25, 0x1.c09d7cp27, 0x1.b121a6p76, 0x1.5190cp78, 0x1.6351d8p95,
	0x1.33333p13, 0x1.487e0cp103,
	0x1.887814p51, 0x1.3170fp63, 0x1.2b9622p67,
}

// Sample returns arguments for f: the specials, the hard cases, and n that
// follow from seed. They are the same on every machine.
func (f Function[F]) Sample(seed uint64, n int) (x, y []F) {
	add := func(a, b F) { x, y = append(x, a), append(y, b) }
	for _, a := range Specials[F]() {
		if !f.Binary {
			add(a, 0)
			continue
		}
		for _, b := range Specials[F]() {
			add(a, b)
		}
	}
	for _, a := range hard {
		add(F(a), 3)
		add(F(-a), 3)
	}
	s := sampler[F]{rand.NewPCG(seed, 0)}
	for range n {
		switch a := s.argument(); {
		case f.Name == "kmath.Pow":
			add(s.power(a))
		case f.Binary:
			add(a, s.partner(a))
		default:
			add(a, 0)
		}
	}
	return x, y
}

// A sampler draws with operations that every machine rounds alike.
type sampler[F Float] struct{ *rand.PCG }

func (s sampler[F]) below(n int) int { return int(s.Uint64() % uint64(n)) }

// magnitude returns a number from 2^lo to 2^hi, with each binade equally likely.
func (s sampler[F]) magnitude(lo, hi int) float64 {
	return math.Float64frombits(uint64(1023+lo+s.below(hi-lo))<<52 | s.Uint64()>>12)
}

func (s sampler[F]) signed(x float64) F {
	if s.below(2) == 0 {
		return F(-x)
	}
	return F(x)
}

func (s sampler[F]) argument() F {
	switch s.below(8) {
	case 0, 1:
		return fromBits[F](s.Uint64())
	case 2:
		return s.signed(s.magnitude(-60, 60))
	case 3:
		return s.signed(s.magnitude(-6, 11))
	case 4:
		return s.signed(s.magnitude(-2, 2))
	case 5:
		return s.signed(math.Floor(s.magnitude(0, 44)) * (math.Pi / 2))
	default:
		x := s.signed(landmarks[s.below(len(landmarks))])
		reach := 1 << s.below(precision[F]()-1)
		return fromBits[F](toBits(x) + uint64(s.below(2*reach+1)-reach))
	}
}

// partner returns a second argument, most often one of a size like x's.
func (s sampler[F]) partner(x F) F {
	switch {
	case s.below(4) == 0 || math.IsNaN(float64(x)):
		return s.argument()
	case s.below(3) == 0:
		return x * s.signed(s.magnitude(-60, 30))
	default:
		return x * s.signed(s.magnitude(-2, 2))
	}
}

// power returns arguments for Pow, most of them with a finite result.
func (s sampler[F]) power(x F) (base, exponent F) {
	octaves := kmath.Log2(kernel.Abs(x))
	if s.below(8) == 0 || math.IsNaN(float64(x)) {
		return x, s.argument()
	}
	span := 1080.0
	if single[F]() {
		span = 155
	}
	y := s.signed((s.magnitude(0, 1)-1)*span) / octaves
	if x < 0 {
		return x, kernel.Trunc(y)
	}
	return x, y
}

func single[F Float]() bool { return unsafe.Sizeof(F(0)) == 4 }

func precision[F Float]() int {
	if single[F]() {
		return 24
	}
	return 53
}

func toBits[F Float](x F) uint64 {
	if single[F]() {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
}

func fromBits[F Float](b uint64) F {
	if single[F]() {
		return F(math.Float32frombits(uint32(b)))
	}
	return F(math.Float64frombits(b))
}
