package softfloat

// Convert returns x in another format. A NaN gives the quiet one that has no sign or payload.
func Convert[To, From Bits](x From) To {
	sign := To(x>>(width[From]()-1)) << (width[To]() - 1)
	switch {
	case isNaN(x):
		return nan[To]()
	case Abs(x) == infinity[From]():
		return sign | infinity[To]()
	}
	sig, exp := unpack(x)
	return scale(sign, sig, exp)
}

// scale rounds n × 2^exp, and gives it a sign.
func scale[B, N Bits](sign B, n N, exp int32) B {
	if n == 0 {
		return sign
	}
	excess := max(width[N]()-leadingZeros(n), width[B]()-1) - (width[B]() - 1)
	return pack(sign, B(shiftRight(n, excess)), exp+int32(excess))
}

// FromUnsigned returns the float nearest to n.
func FromUnsigned[F, N Word](n N) F { return scale(F(0), n, 0) }

// FromSigned returns the float nearest to n, which is in two's complement.
func FromSigned[F, N Word](n N) F {
	var sign F
	if n&signBit[N]() != 0 {
		sign, n = signBit[F](), -n
	}
	return scale(sign, n, 0)
}

// ToUnsigned truncates x and saturates it. A NaN gives 0.
func ToUnsigned[N, F Word](x F) N {
	sig, exp := unpack(x)
	switch {
	case x > infinity[F](): // a NaN, or negative
		return 0
	case exp+int32(fractionBits[F]()) >= int32(width[N]()):
		return ^N(0)
	case exp >= 0:
		return N(sig) << uint32(exp)
	default:
		return N(sig >> uint32(-exp))
	}
}

// ToSigned is like ToUnsigned, for an integer in two's complement.
func ToSigned[N, F Word](x F) N {
	n := ToUnsigned[N](Abs(x))
	if x&signBit[F]() != 0 {
		return -min(n, signBit[N]())
	}
	return min(n, signBit[N]()-1)
}

// Trunc rounds x to a whole number, toward zero.
func Trunc[W Word](x W) W { return x &^ fractionMask(x) }

// Floor rounds x down to a whole number.
func Floor[W Word](x W) W { return roundAwayIf(x, x&signBit[W]() != 0) }

// Ceil rounds x up to a whole number.
func Ceil[W Word](x W) W { return roundAwayIf(x, x&signBit[W]() == 0) }

// RoundToEven rounds x to the nearest whole number, and a tie to the even one.
func RoundToEven[W Word](x W) W {
	if Abs(x) < one[W]() {
		return roundAwayIf(x, Abs(x) > one[W]()-implicitBit[W]())
	}
	// From 1 to 2 the units' place is the exponent's lowest bit, which is set.
	mask := fractionMask(x)
	return (x + (mask>>1+sticky(x&(mask+1)))&mask) &^ mask
}

// roundAwayIf rounds x to a whole number, away from zero or toward it.
func roundAwayIf[W Word](x W, away bool) W {
	switch mask := fractionMask(x); {
	case !away || x&mask == 0:
		return x &^ mask
	case Abs(x) < one[W]():
		return x&signBit[W]() | one[W]()
	default:
		return (x | mask) + 1
	}
}

func one[W Word]() W { return W(bias[W]()) << fractionBits[W]() }

// fractionMask returns the bits of x that truncation clears.
func fractionMask[W Word](x W) W {
	if Abs(x) < one[W]() {
		return signBit[W]() - 1
	}
	return (implicitBit[W]() - 1) >> ((Abs(x) - one[W]()) >> fractionBits[W]())
}
