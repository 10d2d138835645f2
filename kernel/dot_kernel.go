package kernel

// An Int8x4 is four int8s in a word, the first in its lowest byte.
type Int8x4 uint32

// A Uint8x4 is four uint8s in a word, the first in its lowest byte.
type Uint8x4 uint32

// PackInt8x4 returns the word that holds a, b, c and d, in that order.
func PackInt8x4(a, b, c, d int8) Int8x4 {
	return Int8x4(PackUint8x4(uint8(a), uint8(b), uint8(c), uint8(d)))
}

// PackUint8x4 returns the word that holds a, b, c and d, in that order.
func PackUint8x4(a, b, c, d uint8) Uint8x4 {
	return Uint8x4(a) | Uint8x4(b)<<8 | Uint8x4(c)<<16 | Uint8x4(d)<<24
}
