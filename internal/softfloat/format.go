package softfloat

import "math/bits"

// Bits is the encoding of a float16, a float32 or a float64.
type Bits interface{ uint16 | uint32 | uint64 }

// Word is the encoding of a float that has arithmetic, or an integer.
type Word interface{ uint32 | uint64 }

func width[B Bits]() uint32 { return uint32(bits.OnesCount64(uint64(^B(0)))) }

// fractionBits returns the width of the field below the exponent's.
func fractionBits[B Bits]() uint32 {
	switch width[B]() {
	case 16:
		return 10
	case 32:
		return 23
	default:
		return 52
	}
}

func signBit[B Bits]() B { return 1 << (width[B]() - 1) }

// implicitBit returns the leading bit of a normal number's significand.
func implicitBit[B Bits]() B { return 1 << fractionBits[B]() }

func infinity[B Bits]() B { return signBit[B]() - implicitBit[B]() }

func nan[B Bits]() B { return infinity[B]() | implicitBit[B]()>>1 }

func bias[B Bits]() int32 { return int32(infinity[B]() >> (fractionBits[B]() + 1)) }

func isNaN[B Bits](x B) bool { return Abs(x) > infinity[B]() }

func leadingZeros[B Bits](x B) uint32 {
	if width[B]() == 64 {
		return uint32(bits.LeadingZeros64(uint64(x)))
	}
	return uint32(bits.LeadingZeros32(uint32(x))) + width[B]() - 32
}

// unpack returns the magnitude of a finite x as sig × 2^exp.
func unpack[B Bits](x B) (sig B, exp int32) {
	field := max(Abs(x)>>fractionBits[B](), 1)
	return Abs(x) - (field-1)<<fractionBits[B](), int32(field) - bias[B]() - int32(fractionBits[B]())
}

// normalize is like unpack, but moves the leading bit of sig to the position top.
func normalize[B Bits](x B, top uint32) (sig B, exp int32) {
	sig, exp = unpack(x)
	n := leadingZeros(sig) + top + 1 - width[B]()
	return sig << n, exp - int32(n)
}

// sticky returns 1 if any bit of x is set. As the lowest bit of a significand, that
// stands for what has been lost below it, which is all that rounding needs to know.
func sticky[B Bits](x B) B { return min(x, 1) }

// shiftRight returns x>>n, with a sticky bit.
func shiftRight[B Bits](x B, n uint32) B {
	n = min(n, width[B]()-1)
	return x>>n | sticky(x&(1<<n-1))
}

// pack rounds sig × 2^exp, and gives it a sign. The top bit of sig is clear, and some other
// is set. If the lowest is sticky, sig has at least two bits more than the format keeps.
func pack[B Bits](sign, sig B, exp int32) B {
	n := leadingZeros(sig) - 1
	field := exp - int32(n) + int32(width[B]()-2) + bias[B]()
	if field > 2*bias[B]() {
		return sign | infinity[B]()
	}
	if sig <<= n; field < 1 {
		sig, field = shiftRight(sig, uint32(1-field)), 1
	}
	spare := width[B]() - 2 - fractionBits[B]()
	sig = (sig + (1<<(spare-1) - 1) + sig>>spare&1) >> spare
	return sign | (B(field-1)<<fractionBits[B]() + sig) // the leading bit, and any carry, count into the exponent
}
