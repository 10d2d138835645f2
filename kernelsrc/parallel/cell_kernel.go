package parallel

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// An exact sum is kept in a cell: a two's complement integer in units of the
// least subnormal, as 32-bit digits from the lowest up, and then a word of
// flags. It has 64 bits to spare above the greatest float.
//
// The sum of integers is the same in any order, and each has one representation, so
// cells need only 32-bit atomic additions and no normalising.
const (
	cell32 = (277+64+1+31)/32 + 1
	cell64 = (2098+64+1+31)/32 + 1

	// The digits that split can return a term at.
	digits32 = 1 << 8 / 32
	digits64 = 1<<11/32 + 1

	sawNaN, sawPlusInf, sawMinusInf = 1, 2, 4
)

// isNarrow reports whether F has 32 bits. A type test would miss the host's named types.
func isNarrow[F Float]() bool { return F(1+0x1p-30) == 1 }

// format returns the bits in the fraction and exponent of an F, and the words in its cell.
func format[F Float]() (fraction, exponent uint32, cell int) {
	if isNarrow[F]() {
		return 23, 8, cell32
	}
	return 52, 11, cell64
}

func fromBits[F Float](b uint64) F {
	if isNarrow[F]() {
		return F(math.Float32frombits(uint32(b)))
	}
	return F(math.Float64frombits(b))
}

func isFinite[F Float](x F) bool { return kernel.Abs(x) < F(math.Inf(1)) }

// flagOf returns the flag for an x that is not finite.
func flagOf[F Float](x F) uint32 {
	switch {
	case x > 0:
		return sawPlusInf
	case x < 0:
		return sawMinusInf
	default:
		return sawNaN
	}
}

// split returns a finite x as low at one digit plus high at the next. Both are
// below 2^55 in size, and high is 0 for a float32.
func split[F Float](x F) (digit int, low, high int64) {
	fraction, exponent, _ := format[F]()
	if isNarrow[F]() {
		m, shift := unpack(int32(math.Float32bits(float32(x))), fraction, exponent)
		return int(shift / 32), int64(m) << (shift % 32), 0
	}
	m, shift := unpack(int64(math.Float64bits(float64(x))), fraction, exponent)
	return int(shift / 32), int64(uint32(m << (shift % 32))), m >> (32 - shift%32)
}

// unpack returns the float with the given bits as m<<shift least subnormals.
func unpack[I int32 | int64](b I, fraction, exponent uint32) (m I, shift uint32) {
	size := b & (1<<(fraction+exponent) - 1)
	shift = max(uint32(size>>fraction), 1) - 1
	// What that leaves of the exponent's field is the leading bit, if there is one.
	if m = size - I(shift)<<fraction; b < 0 {
		m = -m
	}
	return m, shift
}

// deposit adds v to a cell at the given digit, atomically. Whoever makes a digit
// overflow carries the one.
func deposit(cell []uint32, digit int, v int64) {
	for ; v != 0 && digit < len(cell)-1; digit++ {
		d := uint32(v)
		if v >>= 32; d != 0 && kernel.AtomicAdd(&cell[digit], d) > ^d {
			v++
		}
	}
}

func raise(cell []uint32, flags uint32) {
	if flags != 0 {
		kernel.AtomicOr(&cell[len(cell)-1], flags)
	}
}

func addTerm[F Float](cell []uint32, x F) {
	if !isFinite(x) {
		raise(cell, flagOf(x))
		return
	}
	digit, low, high := split(x)
	deposit(cell, digit, low)
	deposit(cell, digit+1, high)
}

// addCell goes from the highest digit down, so that if other is cell, no carry
// reaches a digit that has yet to be read.
func addCell(cell, other []uint32) {
	for digit := len(other) - 2; digit >= 0; digit-- {
		deposit(cell, digit, int64(other[digit]))
	}
	raise(cell, other[len(other)-1])
}

// round returns the F nearest to a cell's sum.
func round[F Float](cell []uint32) F {
	fraction, exponent, _ := format[F]()
	infinity, sign := uint64(1<<exponent-1)<<fraction, uint64(1)<<(fraction+exponent)
	digits := cell[:len(cell)-1]
	switch cell[len(digits)] {
	case 0:
	case sawPlusInf:
		return fromBits[F](infinity)
	case sawMinusInf:
		return fromBits[F](infinity | sign)
	default:
		return fromBits[F](infinity | 1<<(fraction-1))
	}

	lowest := 0
	for digits[lowest] == 0 {
		if lowest++; lowest == len(digits) {
			return 0
		}
	}
	if int32(digits[len(digits)-1]) >= 0 {
		sign = 0
	}
	// size returns a digit of the sum's absolute value.
	size := func(i int) uint64 {
		switch {
		case i < lowest || i >= len(digits):
			return 0
		case sign == 0:
			return uint64(digits[i])
		case i == lowest:
			return uint64(-digits[i])
		default:
			return uint64(^digits[i])
		}
	}
	highest := len(digits) - 1
	for size(highest) == 0 {
		highest--
	}

	// Dropping n bits leaves the significand, and n is the exponent's field less
	// the one that the leading bit adds. That holds for subnormals too.
	n := max(32*highest+bits.Len64(size(highest))-int(fraction)-1, 0)
	half := n - 1 // the position of the first bit dropped
	digit, shift := half>>5, uint32(half&31)
	window := (size(digit)|size(digit+1)<<32)>>shift | size(digit+2)<<(64-shift)
	b := uint64(n)<<fraction + window>>1
	if inexact := 32*lowest+bits.TrailingZeros32(digits[lowest]) < half; window&1 != 0 && (inexact || b&1 != 0) {
		b++
	}
	return fromBits[F](min(b, infinity) | sign)
}
