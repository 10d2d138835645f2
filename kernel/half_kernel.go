package kernel

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// Float16 is an IEEE 754 binary16 number, for storage: convert it to compute.
// Like an integer, it keeps its bits when moved and compares by them. It
// prints, and goes into JSON and text, as a number.
type Float16 struct {
	Encoding uint16 // what Bits returns; exported for encoding/binary and gob
}

// BFloat16 is a number with the exponent range of float32 and 8 significant
// bits, for storage. It moves and compares like [Float16].
type BFloat16 struct {
	Encoding uint16 // what Bits returns; exported for encoding/binary and gob
}

// Float16FromBits returns the Float16 with the given encoding.
func Float16FromBits(b uint16) Float16 { return Float16{b} }

// BFloat16FromBits returns the BFloat16 with the given encoding.
func BFloat16FromBits(b uint16) BFloat16 { return BFloat16{b} }

// Bits returns the encoding of h.
func (h Float16) Bits() uint16 { return h.Encoding }

// Bits returns the encoding of h.
func (h BFloat16) Bits() uint16 { return h.Encoding }

// ToFloat16 rounds x once, to nearest even. A NaN gives the bits 0x7e00.
func ToFloat16[F Float](x F) Float16 { return Float16{encodeHalf(roundToOdd(x))} }

// ToBFloat16 rounds x once, to nearest even. A NaN gives the bits 0x7fc0.
func ToBFloat16[F Float](x F) BFloat16 {
	b := roundToOdd(x)
	if b&0x7fffffff > 0x7f800000 {
		return BFloat16{0x7fc0}
	}
	return BFloat16{uint16(dropBits(b, 16))}
}

// Float32 returns h exactly.
func (h Float16) Float32() float32 { return decodeHalf(h.Encoding) }

// Float32 returns h exactly.
func (h BFloat16) Float32() float32 { return decodeBFloat16(h.Encoding) }

// roundToOdd returns the bits of x as a float32, choosing the odd neighbour
// when x lies between two. A later rounding to fewer bits then gives what
// rounding x itself would.
func roundToOdd[F Float](x F) uint32 {
	if isFloat32 := F(1+0x1p-30) == 1; isFloat32 {
		return math.Float32bits(float32(x))
	}
	return fpmode.Get(func() uint32 {
		near := float32(x)
		b := math.Float32bits(near)
		if b&1 == 0 {
			if Abs(F(near)) > Abs(x) {
				b--
			} else if Abs(F(near)) < Abs(x) {
				b++
			}
		}
		return b
	})
}

// dropBits divides b by 2^n, rounding to nearest even.
func dropBits(b, n uint32) uint32 { return (b + (1<<(n-1) - 1) + b>>n&1) >> n }
