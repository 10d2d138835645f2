package kmath

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// reduce writes a finite x as r + quarters·π/2, with |r| at most a little over
// π/4. Only the low two bits of quarters count.
//
// No float32 comes closer to a multiple of π/2 than 2^-30, and no float64
// closer than 2^-61. Both methods keep that many bits beyond the type's own,
// and a few more.
func reduce[F kernel.Float](x F) (r pair[F], quarters int32, finite bool) {
	a := kernel.Abs(x)
	if a < pick[F](0x1p17, 0x1p40) {
		// Cody and Waite's method, with π/2 in three parts.
		k, n := nearest(x, 2/math.Pi)
		head := kernel.FMA(k, -halfPi[F]().hi, x) // exact
		r.hi = head - F(k*halfPi[F]().lo)
		r.lo = kernel.FMA(k, -halfPi[F]().lo, head-r.hi)
		r.lo = kernel.FMA(k, -halfPiRest[F](), r.lo)
		return r, n, true
	}
	if a < inf[F]() {
		r, quarters = reduceHuge(a)
		if x < 0 {
			return r.neg(), -quarters, true
		}
		return r, quarters, true
	}
	return r, 0, false
}

// reduceHuge is Payne and Hanek's method. It multiplies the significand of x by
// the three words of 2/π that matter: earlier bits add whole turns, and later
// ones too little. That gives x·2/π modulo 4 in fixed point, with two bits
// before the point.
func reduceHuge[F kernel.Float](x F) (r pair[F], quarters int32) {
	if single[F]() {
		b := math.Float32bits(float32(x))
		m, at := b&(1<<23-1)|1<<23, b>>23-(127+23)+30
		low, _ := bits.Mul32(m, window32(at+64))
		hi, lo := bits.Mul32(m, window32(at+32))
		lo, carry := bits.Add32(lo, low, 0)
		r, quarters = leadingWord[F](m*window32(at) + hi + carry)
		r = addWord(r, lo, 0x1p-62)
	} else {
		b := math.Float64bits(float64(x))
		m, at := b&(1<<52-1)|1<<52, uint32(b>>52)-(1023+52)+30
		low, _ := bits.Mul64(m, window64(at+128))
		hi, lo := bits.Mul64(m, window64(at+64))
		lo, carry := bits.Add64(lo, low, 0)
		hi += m*window64(at) + carry
		r, quarters = leadingWord[F](uint32(hi >> 32))
		r = addWord(r, uint32(hi), 0x1p-62)
		r = addWord(r, uint32(lo>>32), 0x1p-94)
		r = addWord(r, uint32(lo), 0x1p-126)
	}
	r = r.mul(halfPi[F]())
	return sum(r.hi, r.lo), quarters
}

// window32 returns the bits of twoOverPi from the given one on.
func window32(at uint32) uint32 {
	i, shift := at>>5, at&31
	return twoOverPi[i]<<shift | twoOverPi[i+1]>>1>>(31-shift)
}

func window64(at uint32) uint64 { return uint64(window32(at))<<32 | uint64(window32(at+32)) }

// leadingWord splits w·2^-30 into the nearest integer and what is left.
func leadingWord[F kernel.Float](w uint32) (r pair[F], n int32) {
	n = int32(w>>29+1) >> 1
	return addWord(pair[F]{hi: F(-n)}, w, 0x1p-30), n
}

// addWord returns r + w·unit. It adds w in halves, which any float can hold.
func addWord[F kernel.Float](r pair[F], w uint32, unit F) pair[F] {
	upper := sum(r.hi, F(F(int32(w>>16))*(unit*0x1p16)))
	lower := sum(upper.hi, F(F(int32(w&0xffff))*unit))
	return pair[F]{lower.hi, r.lo + upper.lo + lower.lo}
}
