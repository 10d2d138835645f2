package kmath

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// This file writes an angle as r + quarters·π/2, with |r| at most a little over
// π/4. Only the low two bits of quarters count.
//
// No float32 comes closer to a multiple of π/2 than 2^-30, and no float64
// closer than 2^-61. Both methods keep that many bits beyond the type's own,
// and a few more.

// huge returns the magnitude from which an angle needs reduceHuge.
func huge[F kernel.Float]() F { return pick[F](0x1p17, 0x1p40) }

// reduce is Cody and Waite's method, with π/2 in three parts.
func reduce[F kernel.Float](x F) (r pair[F], quarters int32) {
	k, quarters := nearest(x, 2/math.Pi)
	head := kernel.FMA(k, -halfPi[F]().hi, x) // exact
	r.hi = head - F(k*halfPi[F]().lo)
	r.lo = kernel.FMA(k, -halfPi[F]().lo, head-r.hi)
	r.lo = kernel.FMA(k, -halfPiRest[F](), r.lo)
	return r, quarters
}

// reduceHuge is Payne and Hanek's method. It multiplies the significand of x by
// the three words of 2/π that matter: earlier bits add whole turns, and later
// ones too little. That gives x·2/π modulo 4 in fixed point, with two bits
// before the point.
func reduceHuge[F kernel.Float](x F) (r pair[F], quarters int32) {
	if single[F]() {
		b := math.Float32bits(float32(kernel.Abs(x)))
		m, w := b&(1<<23-1)|1<<23, windowFor(b>>23-(127+23))
		low, _ := bits.Mul32(m, w.word32(2))
		hi, lo := bits.Mul32(m, w.word32(1))
		lo, carry := bits.Add32(lo, low, 0)
		r, quarters = leadingWord[F](m*w.word32(0) + hi + carry)
		r = addWord(r, lo, 0x1p-62)
	} else {
		b := math.Float64bits(float64(kernel.Abs(x)))
		m, w := b&(1<<52-1)|1<<52, windowFor(uint32(b>>52)-(1023+52))
		low, _ := bits.Mul64(m, w.word64(2))
		hi, lo := bits.Mul64(m, w.word64(1))
		lo, carry := bits.Add64(lo, low, 0)
		hi += m*w.word64(0) + carry
		r, quarters = leadingWord[F](uint32(hi >> 32))
		r = addWord(r, uint32(hi), 0x1p-62)
		r = addWord(r, uint32(lo>>32), 0x1p-94)
		r = addWord(r, uint32(lo), 0x1p-126)
	}
	r = r.mul(halfPi[F]())
	r = sum(r.hi, r.lo)
	if x < 0 {
		return r.neg(), -quarters
	}
	return r, quarters
}

// A window views twoOverPi from some bit on.
type window struct{ first, shift uint32 }

// windowFor returns the window that starts at the bit of weight 2^(1-e), the
// first that matters to an integer times 2^e. A negative e has wrapped.
func windowFor(e uint32) window {
	at := (e + 30) & 1023 // the mask changes nothing, but it proves the indexes in range
	return window{at >> 5, at & 31}
}

func (w window) word32(i uint32) uint32 {
	return twoOverPi[w.first+i]<<w.shift | twoOverPi[w.first+i+1]>>1>>(31-w.shift)
}

func (w window) word64(i uint32) uint64 { return uint64(w.word32(2*i))<<32 | uint64(w.word32(2*i+1)) }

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
