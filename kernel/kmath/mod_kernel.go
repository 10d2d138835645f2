package kmath

import "github.com/lockstep-go/lockstep/kernel"

// Mod returns the remainder of x/y, exactly. It has the sign of x and is less
// than y in magnitude.
//
//	Mod(±Inf, y) = NaN
//	Mod(x, ±0) = NaN
//	Mod(x, ±Inf) = x
func Mod[F kernel.Float](x, y F) F {
	r, d := kernel.Abs(x), kernel.Abs(y)
	if inDomain := r < inf[F]() && d > 0; !inDomain {
		return nan[F]()
	}
	// Long division, in digits so short that a rounded quotient is too great by
	// one at most. Each remainder is a multiple of the divisor's last place and
	// less than the divisor, so it is exact.
	digit := int32(pick[F](20, 49))
	for r >= d {
		divisor := d
		if r > d*pow2[F](digit+2) {
			m, _ := split(d)
			_, e := split(r)
			divisor = scale(m, e-digit)
		}
		r = kernel.FMA(-kernel.Trunc(F(r/divisor)), divisor, r)
		if r < 0 {
			r += divisor
		}
	}
	return kernel.Copysign(r, x)
}
