package kernel

import (
	"math"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// In a kernel, each of these two is one operation.

// encodeHalf rounds the float32 with the bits b to a [Float16], and returns its bits.
func encodeHalf(b uint32) uint16 {
	sign, abs := b>>16&0x8000, b&0x7fffffff
	var h uint32
	switch {
	case abs > 0x7f800000:
		return 0x7e00
	case abs >= 0x477ff000: // 65520, halfway from the largest Float16 to 2^16
		h = 0x7c00
	case abs < 0x38800000: // 2^-14, the least normal Float16
		// Floats near 0.5 are 2^-24 apart, like the subnormals.
		h = fpmode.Get(func() uint32 { return math.Float32bits(math.Float32frombits(abs) + 0.5) }) - 0x3f000000
	default:
		h = dropBits(abs-(127-15)<<23, 13)
	}
	return uint16(sign | h)
}

// decodeHalf returns the [Float16] with the bits h.
func decodeHalf(h uint16) float32 {
	sign, abs := uint32(h&0x8000)<<16, uint32(h&0x7fff)
	var b uint32
	switch {
	case abs > 0x7c00:
		return math.Float32frombits(0x7fc00000)
	case abs == 0x7c00:
		b = 0x7f800000
	case abs < 0x400:
		b = math.Float32bits(float32(abs) * 0x1p-24)
	default:
		b = abs<<13 + (127-15)<<23
	}
	return math.Float32frombits(sign | b)
}

// decodeBFloat16 returns the [BFloat16] with the bits h.
func decodeBFloat16(h uint16) float32 {
	if h&0x7fff > 0x7f80 {
		return math.Float32frombits(0x7fc00000)
	}
	return math.Float32frombits(uint32(h) << 16)
}
