package softfloat

// Division and square root work alike. A 32-bit estimate that is never too great gives
// nearly all the digits, in one step for float32 and in two for float64. The remainder
// is small, so it is right even where its terms wrap, and it settles the last digit.

// Div returns x / y.
func Div[W Word](x, y W) W {
	sign := (x ^ y) & signBit[W]()
	switch {
	case isNaN(x) || isNaN(y) || Abs(x) == Abs(y) && (Abs(x) == 0 || Abs(x) == infinity[W]()):
		return nan[W]()
	case Abs(x) == infinity[W]() || Abs(y) == 0:
		return sign | infinity[W]()
	case Abs(y) == infinity[W]() || Abs(x) == 0:
		return sign
	}
	rest, exp := normalize(x, fractionBits[W]())
	divisor, divisorExp := normalize(y, fractionBits[W]())
	r := uint64(reciprocal(top32(divisor, fractionBits[W]())))

	// A digit is short by less than two, so the rest stays below twice the divisor.
	const digitBits = 27
	var quotient W
	for range width[W]() / 32 {
		digit := W(uint64(top32(rest, fractionBits[W]()+1)) * r >> (62 - digitBits))
		quotient, rest, exp = quotient<<digitBits+digit, rest<<digitBits-digit*divisor, exp-digitBits
	}
	if rest >= divisor {
		quotient, rest = quotient+1, rest-divisor
	}
	return pack(sign, quotient<<1|sticky(rest), exp-divisorExp-1)
}

// top32 returns the 32 bits of x from the position top down.
func top32[W Word](x W, top uint32) uint32 {
	return uint32(x << (width[W]() - 1 - top) >> (width[W]() - 32))
}

// reciprocal returns 2⁶³/(d+1), short by less than 2⁻²⁸ of it. The top bit of d is set.
func reciprocal(d uint32) uint32 {
	r := 0xffffffff / (d>>16 + 1) << 15
	deficit := uint32((1<<63 - uint64(r)*uint64(d) - uint64(r)) >> 17)
	return r + uint32(uint64(r)*uint64(deficit)>>46) // one step of Newton's method
}

// Sqrt returns the square root of x.
func Sqrt[W Word](x W) W {
	switch {
	case Abs(x) == 0 || x == infinity[W]():
		return x
	case x > infinity[W](): // a NaN, or negative
		return nan[W]()
	}
	// The radicand is m × 4^half, where m is from 1 to 4 and is held with a fraction of f bits.
	f := fractionBits[W]()
	m, exp := normalize(x, f)
	half := (exp + int32(f)) >> 1
	m <<= uint32(exp+int32(f)) & 1
	leading := top32(m, f+1)
	r := uint64(reciprocalRoot(leading))

	// The root gets a fraction of f+1 bits.
	estimate := uint64(leading) * r
	root := W(estimate >> (61 - 24))
	if width[W]() == 64 {
		first := estimate >> (61 - 26)
		root = W(first<<27 + (uint64(m)-first*first)*r>>31)
	}
	rest := m<<(f+2) - root*root
	for rest > 2*root { // a few times at most
		root, rest = root+1, rest-2*root-1
	}
	return pack(0, root<<1|sticky(rest), half-int32(f)-2)
}

// reciprocalRoot returns 2³¹/√(m/2³⁰), short by less than 2⁻²⁶ of it. m is at least 2³⁰.
func reciprocalRoot(m uint32) uint32 {
	// A line for each half of the range is within 2.3%.
	r := 0xa1ce0000 - m>>16*0x92a4
	if m >= 1<<31 {
		r = 0x72690000 - m>>16*0x33d8
	}
	for range 3 { // Newton's method
		square := uint32(uint64(r) * uint64(r) >> 32)
		r = uint32(uint64(r) * uint64(3<<30-uint32(uint64(m)*uint64(square)>>30)) >> 31)
	}
	return r - 8 // which outweighs the truncations
}
