package kmath

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// This file holds what depends on how a float is encoded, so that each
// algorithm is written once for both types.

// single reports whether F has the precision of float32. Compilers fold it, so
// nothing of the other type's branch reaches a device.
func single[F kernel.Float]() bool { return F(1+0x1p-30) == 1 }

// pick returns the constant that is meant for F.
func pick[F kernel.Float](for32 float32, for64 float64) F {
	if single[F]() {
		return F(for32)
	}
	return F(for64)
}

func leastNormal[F kernel.Float]() F { return pick[F](0x1p-126, 0x1p-1022) }

func inf[F kernel.Float]() F {
	return pick[F](math.Float32frombits(0x7f800000), math.Float64frombits(0x7ff0000000000000))
}

// nan returns the one NaN that a kernel can store. Ordinary Go does not turn
// the others into it, so no function lets arithmetic make its NaN.
func nan[F kernel.Float]() F {
	return pick[F](math.Float32frombits(0x7fc00000), math.Float64frombits(0x7ff8000000000000))
}

func isNaN[F kernel.Float](x F) bool { return x != x } //nolint:gocritic // true of NaN alone

// nearest returns the integer nearest to x·factor, as a float and modulo 2^32.
// Past 2^22 for float32, or 2^51 for float64, the results mean nothing.
func nearest[F kernel.Float](x, factor F) (k F, n int32) {
	// Floats near the shifter are 1 apart, so the sum's low bits count them.
	shifter := pick[F](0x1.8p23, 0x1.8p52)
	t := kernel.FMA(x, factor, shifter)
	if single[F]() {
		return t - shifter, int32(math.Float32bits(float32(t)) - 0x4b400000)
	}
	return t - shifter, int32(math.Float64bits(float64(t)))
}

// pow2 returns 2^n, which must be a normal number.
func pow2[F kernel.Float](n int32) F {
	if single[F]() {
		return F(math.Float32frombits(uint32(n+127) << 23))
	}
	return F(math.Float64frombits(uint64(uint32(n+1023)) << 52))
}

// scale returns x·2^n rounded once, for x near 1 and 2^(n/2) well inside the
// normal numbers.
func scale[F kernel.Float](x F, n int32) F {
	return F(x * pow2[F](n>>1) * pow2[F](n-n>>1))
}

// split writes a positive finite x as m·2^e, with m between √½ and √2.
func split[F kernel.Float](x F) (m F, e int32) {
	var shift int32
	if x < leastNormal[F]() {
		x, shift = F(x*0x1p64), 64
	}
	m, e = splitNormal(x)
	return m, e - shift
}

// splitNormal is split for an x that is not subnormal.
func splitNormal[F kernel.Float](x F) (m F, e int32) {
	if single[F]() {
		const least = 0x3f3504f3 // √½
		b := int32(math.Float32bits(float32(x))) - least
		return F(math.Float32frombits(uint32(b&(1<<23-1) + least))), b >> 23
	}
	const least = 0x3fe6a09e667f3bcd
	b := math.Float64bits(float64(x)) - least
	return F(math.Float64frombits(b&(1<<52-1) + least)), int32(b>>32) >> 20
}
