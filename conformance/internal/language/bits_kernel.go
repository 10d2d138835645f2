package language

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// bitCounts has each function's results for 8, 16, 32 and 64 bits, and for uint.
type bitCounts struct {
	LeadingZeros, TrailingZeros, OnesCount, Len [5]int
	Reverse, ReverseBytes, RotateLeft           [5]uint64
}

func countBits(x uint64, k int) bitCounts {
	b, h, w, u := uint8(x), uint16(x), uint32(x), uint(x)
	return bitCounts{
		[5]int{bits.LeadingZeros8(b), bits.LeadingZeros16(h), bits.LeadingZeros32(w), bits.LeadingZeros64(x), bits.LeadingZeros(u)},
		[5]int{bits.TrailingZeros8(b), bits.TrailingZeros16(h), bits.TrailingZeros32(w), bits.TrailingZeros64(x), bits.TrailingZeros(u)},
		[5]int{bits.OnesCount8(b), bits.OnesCount16(h), bits.OnesCount32(w), bits.OnesCount64(x), bits.OnesCount(u)},
		[5]int{bits.Len8(b), bits.Len16(h), bits.Len32(w), bits.Len64(x), bits.Len(u)},
		[5]uint64{uint64(bits.Reverse8(b)), uint64(bits.Reverse16(h)), uint64(bits.Reverse32(w)), bits.Reverse64(x), uint64(bits.Reverse(u))},
		[5]uint64{0, uint64(bits.ReverseBytes16(h)), uint64(bits.ReverseBytes32(w)), bits.ReverseBytes64(x), uint64(bits.ReverseBytes(u))},
		[5]uint64{
			uint64(bits.RotateLeft8(b, k)), uint64(bits.RotateLeft16(h, k)), uint64(bits.RotateLeft32(w, k)),
			bits.RotateLeft64(x, k), uint64(bits.RotateLeft(u, k)),
		},
	}
}

type bitCount struct{ Varying, Uniform, Zero, Constant bitCounts }

//lockstep:kernel
func bitFunctions(t kernel.Thread, in []uint64, out []bitCount) {
	o := &out[t.X()]
	o.Varying = countBits(in[t.X()], t.X()-70)
	for i, u := range in {
		if i == t.X() {
			o.Uniform = countBits(u, int(in[len(in)-1-i]))
		}
	}
	o.Zero, o.Constant = countBits(0, 0), countBits(0x00f0_1234_0567_0980, -13)
}

// doubleWords holds the two results of each function.
type doubleWords[T uint32 | uint64 | uint] struct {
	Add, Sub, Mul, Div [2]T
	Rem                T
}

func applyDouble[T uint32 | uint64 | uint](x, y, z T, add, sub, div func(T, T, T) (T, T), mul func(T, T) (T, T),
	rem func(T, T, T) T,
) (r doubleWords[T]) {
	r.Add[0], r.Add[1] = add(x, y, z&1)
	r.Sub[0], r.Sub[1] = sub(x, y, z&1)
	r.Mul[0], r.Mul[1] = mul(x, y)
	if y != 0 {
		r.Div[0], r.Div[1] = div(x%y, z, y)
		r.Rem = rem(x, z, y)
	}
	return r
}

type doubleWord struct {
	Of32   doubleWords[uint32]
	Of64   doubleWords[uint64]
	OfUint doubleWords[uint]
}

//lockstep:kernel
func carries(t kernel.Thread, in []uint64, out []doubleWord) {
	x, y, z := in[t.X()], in[t.Y()], in[(t.X()+3*t.Y())%len(in)]
	out[place(t)] = doubleWord{
		applyDouble(uint32(x), uint32(y), uint32(z), bits.Add32, bits.Sub32, bits.Div32, bits.Mul32, bits.Rem32),
		applyDouble(x, y, z, bits.Add64, bits.Sub64, bits.Div64, bits.Mul64, bits.Rem64),
		applyDouble(uint(y), uint(in[len(in)-1]), uint(y>>7), bits.Add, bits.Sub, bits.Div, bits.Mul, bits.Rem),
	}
}
