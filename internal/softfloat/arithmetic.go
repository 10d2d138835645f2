package softfloat

import "math/bits"

// Abs returns |x|.
func Abs[B Bits](x B) B { return x &^ signBit[B]() }

// Add returns x + y.
func Add[W Word](x, y W) W {
	if Abs(x) < Abs(y) {
		x, y = y, x
	}
	if Abs(x) >= infinity[W]() {
		if x^y == signBit[W]() {
			return nan[W]()
		}
		return x
	}
	spare := width[W]() - 3 - fractionBits[W]()
	sum, exp := unpack(x)
	term, termExp := unpack(y)
	if term = shiftRight(term<<spare, uint32(exp-termExp)); (x^y)&signBit[W]() != 0 {
		term = -term
	}
	if sum = sum<<spare + term; sum == 0 {
		return x & y & signBit[W]()
	}
	return pack(x&signBit[W](), sum, exp-int32(spare))
}

// Sub returns x - y.
func Sub[W Word](x, y W) W { return Add(x, y^signBit[W]()) }

// Mul returns x × y.
func Mul[W Word](x, y W) W {
	if special, ok := specialProduct(x, y); ok {
		return special
	}
	p, exp := product(x, y)
	return pack((x^y)&signBit[W](), p.hi|sticky(p.lo), exp)
}

// FMA returns x × y + z, rounded once.
func FMA[W Word](x, y, z W) W {
	if special, ok := specialProduct(x, y); ok {
		switch {
		case Abs(special) == 0 && Abs(z) == 0:
			return special & z
		case Abs(special) == 0:
			return z
		case isNaN(z) || special^z == signBit[W]():
			return nan[W]()
		default:
			return special
		}
	}
	if Abs(z) >= infinity[W]() {
		return z
	}

	sum, exp := product(x, y)
	sign, subtracts := (x^y)&signBit[W](), (x^y^z)&signBit[W]() != 0
	sig, termExp := normalize(z, width[W]()-3)
	term := pair[W]{hi: sig}
	if sig != 0 && termExp > exp {
		sum, term, exp, termExp, sign = term, sum, termExp, exp, z&signBit[W]()
	}
	// Both end in zeros. So a shift loses bits only if it is too long for much to cancel.
	if term = term.shiftRight(uint32(exp - termExp)); subtracts {
		term = term.negate()
	}
	if sum = sum.add(term); sum.hi&signBit[W]() != 0 {
		sum, sign = sum.negate(), sign^signBit[W]()
	}

	if sum.hi|sum.lo == 0 {
		return 0
	}
	n := leadingZeros(sum.hi) - 1
	return pack(sign, sum.hi<<n|sum.lo>>(width[W]()-n)|sticky(sum.lo<<n), exp-int32(n))
}

// specialProduct returns x × y if either is zero, infinite or a NaN.
func specialProduct[W Word](x, y W) (W, bool) {
	least, greatest, sign := min(Abs(x), Abs(y)), max(Abs(x), Abs(y)), (x^y)&signBit[W]()
	switch {
	case greatest < infinity[W]():
		return sign, least == 0
	case least == 0:
		return nan[W](), true
	default:
		return sign | greatest, true
	}
}

// product returns the magnitude of any other x × y exactly, as p × 2^exp. The leading
// bit of p is the third or the fourth from the top.
func product[W Word](x, y W) (p pair[W], exp int32) {
	a, expA := normalize(x, width[W]()-2)
	b, expB := normalize(y, width[W]()-2)
	if width[W]() == 32 {
		hi, lo := bits.Mul32(uint32(a), uint32(b))
		return pair[W]{W(hi), W(lo)}, expA + expB + 32
	}
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return pair[W]{W(hi), W(lo)}, expA + expB + 64
}

// A pair is a fixed-point number of two words, with the point between them.
type pair[W Word] struct{ hi, lo W }

func (p pair[W]) add(q pair[W]) pair[W] {
	sum := pair[W]{p.hi + q.hi, p.lo + q.lo}
	if sum.lo < p.lo {
		sum.hi++
	}
	return sum
}

func (p pair[W]) negate() pair[W] { return pair[W]{-p.hi - sticky(p.lo), -p.lo} }

// shiftRight returns p>>n, with a sticky bit.
func (p pair[W]) shiftRight(n uint32) pair[W] {
	if n >= width[W]() {
		return pair[W]{0, shiftRight(p.hi, n-width[W]()) | sticky(p.lo)}
	}
	return pair[W]{p.hi >> n, p.hi<<(width[W]()-n) | shiftRight(p.lo, n)}
}
