package language

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep/kernel"
)

var le = binary.LittleEndian

// The NaNs that a kernel stores.
const (
	nan32 = 0x7fc00000
	nan64 = 0x7ff8000000000000
)

// threads is the usual size of a grid: a subgroup and a part, and a prime.
const threads = 37

// tabulate returns f(0) to f(n-1).
func tabulate[E any](n int, f func(i int) E) []E {
	s := make([]E, n)
	for i := range s {
		s[i] = f(i)
	}
	return s
}

// each returns f of each element.
func each[A, B any](s []A, f func(A) B) []B {
	return tabulate(len(s), func(i int) B { return f(s[i]) })
}

// small returns numbers below threads, in an order that makes neighbours diverge.
func small(n int) []int { return tabulate(n, func(i int) int { return (i*i*i + 17*i + 5) % threads }) }

// noise returns n random words, always the same.
func noise(n int) []uint64 {
	source := rand.NewPCG(1, 2)
	return tabulate(n, func(int) uint64 { return source.Uint64() })
}

// noisy returns n random values, which for integers are of every size and sign.
func noisy[T integer](n int) []T {
	return each(noise(n), func(w uint64) T { return T(int64(w) >> (w % 64 &^ (w >> 8))) })
}

// integerEdges returns the values around zero, around the limits of each width,
// and around each width as a shift count.
func integerEdges[T integer]() []T {
	words := []int64{0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, -1, -2, -7, 0x5a3c96e1d2b4789b, 1<<32 + 1}
	for _, width := range []int{7, 8, 15, 16, 31, 32, 63} {
		words = append(words, 1<<width-1, 1<<width, -1<<width)
	}
	edges := each(append(words, math.MinInt64+1), func(w int64) T { return T(w) })
	slices.Sort(edges)
	return slices.Compact(edges)
}

// floatEdges returns zeros, infinities, NaNs, ties and the limits of both formats.
func floatEdges[F kernel.Float]() []F {
	edges := []F{F(math.NaN()), F(math.Float64frombits(0xfff8000123456789))}
	for _, x := range []float64{
		0, 1, 0.1, 0.5, 1.5, 3, 1 + 0x1p-23, 1 - 0x1p-53, 0x1p24 + 2, 0x1p-149, 0x3p-149, 0x1p-126, math.MaxFloat32,
		0x1p-1074, 0x1p-1022, math.MaxFloat64, math.Inf(1),
	} {
		edges = append(edges, F(x), F(-x))
	}
	return edges
}

// around returns each of the values and its two neighbours, with both signs.
func around[F kernel.Float](values ...float64) []F {
	var s []F
	for _, v := range values {
		for _, x := range []F{step(F(v), -1), F(v), step(F(v), 1)} {
			s = append(s, x, -x)
		}
	}
	return s
}

// step returns the next F from x towards the infinity of the given sign.
func step[F kernel.Float](x F, sign int) F {
	if precision[F]() == 24 {
		return F(math.Nextafter32(float32(x), float32(math.Inf(sign))))
	}
	return F(math.Nextafter(float64(x), math.Inf(sign)))
}

// times returns a*b in a way that Go may not fuse with a later sum.
func times[F kernel.Float](a, b F) F {
	return F(a * b) //nolint:unconvert // the conversion is what forbids it
}

// precision returns the number of significant bits of F.
func precision[F kernel.Float]() int {
	if F(0x1p-1000) == 0 {
		return 24
	}
	return 53
}

// fractions returns n random values of mixed size, whose sum depends on its order.
func fractions(n int) []float32 {
	return each(noise(n), func(w uint64) float32 { return float32(int32(w>>32)) / float32(uint16(w)|1) })
}
