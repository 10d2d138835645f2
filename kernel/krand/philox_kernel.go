package krand

import "math/bits"

// Philox returns the four words that Philox4x32-10 makes of a counter and a key.
func Philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		hi0, lo0 := bits.Mul32(0xd2511f53, counter[0])
		hi2, lo2 := bits.Mul32(0xcd9e8d57, counter[2])
		counter = [4]uint32{hi2 ^ counter[1] ^ key[0], lo2, hi0 ^ counter[3] ^ key[1], lo0}
		key = [2]uint32{key[0] + 0x9e3779b9, key[1] + 0xbb67ae85}
	}
	return counter
}
