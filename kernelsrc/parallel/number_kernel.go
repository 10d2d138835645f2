package parallel

import "math/bits"

// The element types.
type (
	// Number is any integer or float.
	Number interface{ Integer | Float }
	// Integer is any integer.
	Integer interface {
		~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint
	}
	// Float is either float.
	Float interface{ ~float32 | ~float64 }

	// A word holds the bits of another type.
	word interface {
		uint8 | uint16 | uint32 | uint64
	}
)

func add[T Number](a, b T) T { return a + b }

// identity returns the number that changes no sum. For floats that is -0.
func identity[T Number]() T {
	var zero T
	return -zero
}

// term returns x[i], or the identity past the end.
func term[T Number](x []T, i int) T {
	if uint(i) < uint(len(x)) {
		return x[i]
	}
	return identity[T]()
}

// setTerm sets x[i], unless that is past the end.
func setTerm[T any](x []T, i int, v T) {
	if uint(i) < uint(len(x)) {
		x[i] = v
	}
}

// An order turns the bits of numbers into unsigned keys that sort alike.
type order struct {
	sign     uint64 // the top bit
	flip     uint64 // toggled in all
	negative uint64 // toggled too where the top bit is set
	infinity uint64 // the greatest magnitude that is no NaN
	nans     uint64 // how many there are of each sign
}

func key[W word](o order, bits W) W {
	return negate(o, bits) ^ W(o.flip)
}

// unkey undoes key.
func unkey[W word](o order, k W) W { return negate(o, k^W(o.flip)) }

func negate[W word](o order, bits W) W {
	return bits ^ W(o.negative)&-(bits>>(width[W]()-1))
}

// width returns the bits in a W.
func width[W word]() uint32 { return uint32(bits.Len64(uint64(^W(0)))) }
