package language

import (
	"math"
	"math/cmplx"

	"github.com/lockstep-go/lockstep/kernel"
)

var complexCases = feature("complex",
	complexPairCase[complex64, float32](), complexPairCase[complex128, float64](),
	entry{"complexConversions", func(t trial) {
		in := complexEdges()
		t.twin("complexConversions", complexConversions, grid(len(in)), given(in), zeros[complexParts](len(in)))
	}},
)

func complexEdges() []complex128 {
	parts := []float64{0, math.Copysign(0, -1), -1, 0x1p-140, 3e38, math.Inf(1), math.NaN()}
	edges := tabulate(len(parts)*len(parts), func(i int) complex128 { return complex(parts[i%len(parts)], parts[i/len(parts)]) })
	for _, v := range hardTriples[float64](18) {
		edges = append(edges, complex(v.A, v.B))
	}
	return append(edges, 0.3-1.7i)
}

// complexPairCase tests the complex type C, whose parts are of type F.
func complexPairCase[C complex64 | complex128, F kernel.Float]() entry {
	return generic[C]("complexPairs", func(t trial, name string) {
		in := each(complexEdges(), func(z complex128) C { return C(z) })
		n := len(in)
		want := tabulate(n*n, func(i int) complexPair[C] {
			a, b := in[i%n], in[i/n]
			return complexPair[C]{byFormula[F](a, b), byFormula[F](b, in[n-1]), byFormula[F](a, 1i), byFormula[F](a, 3)}
		})
		t.launch(name, grid(n, n), given(in), yields(want...))
	})
}

// byFormula is operateComplex, with each step of a product or quotient rounded to F.
func byFormula[F kernel.Float, C complex64 | complex128](x, y C) complexOps[C] {
	u, v := complex128(x), complex128(y)
	a, b, c, d := F(real(u)), F(imag(u)), F(real(v)), F(imag(v))
	join := func(re, im F) C { return C(complex(float64(re), float64(im))) }
	r := operateComplex(x, y)
	r.Mul = join(times(a, c)-times(b, d), times(a, d)+times(b, c))

	var re, im F // by Smith's method
	if kernel.Abs(c) >= kernel.Abs(d) {
		ratio := d / c
		scale := c + times(ratio, d)
		re, im = (a+times(b, ratio))/scale, (b-times(a, ratio))/scale
	} else {
		ratio := c / d
		scale := d + times(ratio, c)
		re, im = (times(a, ratio)+b)/scale, (times(b, ratio)-a)/scale
	}
	if math.IsNaN(float64(re)) && math.IsNaN(float64(im)) {
		r.Quo = C(limitOfQuotient[F](u, v))
	} else {
		r.Quo = join(re, im)
	}
	return r
}

// limitOfQuotient returns the infinity or zero that Annex G of C99, which Go
// follows, gives for u/v where the formula has only NaNs.
func limitOfQuotient[F kernel.Float](u, v complex128) complex128 {
	finite := func(z complex128) bool { return !cmplx.IsInf(z) && !cmplx.IsNaN(z) }
	direction := func(z complex128) complex128 {
		unit := func(x float64) float64 { return math.Copysign(float64(bit(math.IsInf(x, 0))), x) }
		return complex(unit(real(z)), unit(imag(z)))
	}
	size := math.Inf(1)
	switch {
	case v == 0:
		size = math.Copysign(size, real(v))
		return complex(size*real(u), size*imag(u))
	case cmplx.IsInf(u) && finite(v):
		u = direction(u)
	case cmplx.IsInf(v) && finite(u):
		v, size = direction(v), 0
	default:
		return cmplx.NaN()
	}
	a, b, c, d := F(real(u)), F(imag(u)), F(real(v)), F(imag(v))
	return complex(size*float64(a*c+b*d), size*float64(b*c-a*d)) // the products are exact
}
