//go:build ignore

// Package bits is what kernels get for math/bits.
package bits

const UintSize = 64

// Intrinsics.

func leadingZeros[T uint32 | uint64](x T) T
func onesCount[T uint32 | uint64](x T) T
func mulHigh[T uint32 | uint64](x, y T) T

type word interface {
	uint8 | uint16 | uint32 | uint64 | uint
}

func width[T word]() int { return int(onesCount(uint64(^T(0)))) }

func length[T word](x T) int {
	if width[T]() == 64 {
		return 64 - int(leadingZeros(uint64(x)))
	}
	return 32 - int(leadingZeros(uint32(x)))
}

func ones[T word](x T) int {
	if width[T]() == 64 {
		return int(onesCount(uint64(x)))
	}
	return int(onesCount(uint32(x)))
}

func rotate[T word](x T, k int) T {
	last := uint32(width[T]() - 1)
	return x<<(uint32(k)&last) | x>>(-uint32(k)&last)
}

// mirror exchanges neighbouring runs of n bits, then of 2n bits and so on, which
// reverses the order of the runs of n.
func mirror[T word](x T, n int) T {
	for ; n < width[T](); n *= 2 {
		low := ^T(0) / (T(1)<<n + 1)
		x = x&low<<n | x>>n&low
	}
	return x
}

func add[T word](x, y, carry T) (sum, carryOut T) {
	sum = x + y + carry
	return sum, (x&y | (x^y)&^sum) >> (width[T]() - 1)
}

func sub[T word](x, y, borrow T) (diff, borrowOut T) {
	diff = x - y - borrow
	return diff, (y&^x | diff&^(x^y)) >> (width[T]() - 1)
}

func Len(x uint) int     { return length(x) }
func Len8(x uint8) int   { return length(x) }
func Len16(x uint16) int { return length(x) }
func Len32(x uint32) int { return length(x) }
func Len64(x uint64) int { return length(x) }

func LeadingZeros(x uint) int     { return 64 - length(x) }
func LeadingZeros8(x uint8) int   { return 8 - length(x) }
func LeadingZeros16(x uint16) int { return 16 - length(x) }
func LeadingZeros32(x uint32) int { return 32 - length(x) }
func LeadingZeros64(x uint64) int { return 64 - length(x) }

func TrailingZeros(x uint) int     { return ones((x - 1) &^ x) }
func TrailingZeros8(x uint8) int   { return ones((x - 1) &^ x) }
func TrailingZeros16(x uint16) int { return ones((x - 1) &^ x) }
func TrailingZeros32(x uint32) int { return ones((x - 1) &^ x) }
func TrailingZeros64(x uint64) int { return ones((x - 1) &^ x) }

func OnesCount(x uint) int     { return ones(x) }
func OnesCount8(x uint8) int   { return ones(x) }
func OnesCount16(x uint16) int { return ones(x) }
func OnesCount32(x uint32) int { return ones(x) }
func OnesCount64(x uint64) int { return ones(x) }

func RotateLeft(x uint, k int) uint       { return rotate(x, k) }
func RotateLeft8(x uint8, k int) uint8    { return rotate(x, k) }
func RotateLeft16(x uint16, k int) uint16 { return rotate(x, k) }
func RotateLeft32(x uint32, k int) uint32 { return rotate(x, k) }
func RotateLeft64(x uint64, k int) uint64 { return rotate(x, k) }

func Reverse(x uint) uint       { return mirror(x, 1) }
func Reverse8(x uint8) uint8    { return mirror(x, 1) }
func Reverse16(x uint16) uint16 { return mirror(x, 1) }
func Reverse32(x uint32) uint32 { return mirror(x, 1) }
func Reverse64(x uint64) uint64 { return mirror(x, 1) }

func ReverseBytes(x uint) uint       { return mirror(x, 8) }
func ReverseBytes16(x uint16) uint16 { return mirror(x, 8) }
func ReverseBytes32(x uint32) uint32 { return mirror(x, 8) }
func ReverseBytes64(x uint64) uint64 { return mirror(x, 8) }

func Add(x, y, carry uint) (sum, carryOut uint)       { return add(x, y, carry) }
func Add32(x, y, carry uint32) (sum, carryOut uint32) { return add(x, y, carry) }
func Add64(x, y, carry uint64) (sum, carryOut uint64) { return add(x, y, carry) }

func Sub(x, y, borrow uint) (diff, borrowOut uint)       { return sub(x, y, borrow) }
func Sub32(x, y, borrow uint32) (diff, borrowOut uint32) { return sub(x, y, borrow) }
func Sub64(x, y, borrow uint64) (diff, borrowOut uint64) { return sub(x, y, borrow) }

func Mul(x, y uint) (hi, lo uint)       { return uint(mulHigh(uint64(x), uint64(y))), x * y }
func Mul32(x, y uint32) (hi, lo uint32) { return mulHigh(x, y), x * y }
func Mul64(x, y uint64) (hi, lo uint64) { return mulHigh(x, y), x * y }

func Div(hi, lo, y uint) (quo, rem uint)       { return divide(hi, lo, y) }
func Div32(hi, lo, y uint32) (quo, rem uint32) { return divide(hi, lo, y) }
func Div64(hi, lo, y uint64) (quo, rem uint64) { return divide(hi, lo, y) }

func Rem(hi, lo, y uint) uint       { return remainder(hi, lo, y) }
func Rem32(hi, lo, y uint32) uint32 { return remainder(hi, lo, y) }
func Rem64(hi, lo, y uint64) uint64 { return remainder(hi, lo, y) }

func remainder[T word](hi, lo, y T) T {
	_, rem := divide(hi%y, lo, y)
	return rem
}

func divide[T word](hi, lo, y T) (quo, rem T) {
	if hi/y != 0 {
		panic("integer overflow")
	}
	if width[T]() == 32 {
		x := uint64(hi)<<32 | uint64(lo)
		return T(x / uint64(y)), T(x % uint64(y))
	}
	// Shift the dividend out of lo and the quotient in, a bit at a time.
	top := width[T]() - 1
	for range width[T]() {
		carry := hi >> top
		hi, lo = hi<<1|lo>>top, lo<<1
		if carry != 0 || hi >= y {
			hi, lo = hi-y, lo|1
		}
	}
	return lo, hi
}
