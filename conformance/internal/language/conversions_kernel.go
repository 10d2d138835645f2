package language

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// A conversion holds a value and what it converts to.
type conversion[S number] struct {
	From    S
	Int8    int8
	Uint8   uint8
	Int16   int16
	Uint16  uint16
	Int32   int32
	Uint32  uint32
	Int64   int64
	Uint64  uint64
	Int     int
	Uint    uint
	Float32 float32
	Float64 float64
	// Widened sums the narrow results, since a store would hide a stray high bit.
	Widened int64
}

func convert[S number](x S) conversion[S] {
	return conversion[S]{
		x, int8(x), uint8(x), int16(x), uint16(x), int32(x), uint32(x),
		int64(x), uint64(x), int(x), uint(x), float32(x), float64(x),
		int64(int8(x)) + int64(uint8(x)) + int64(int16(x)) + int64(uint16(x)) + int64(int32(x)) + int64(uint32(x)),
	}
}

func convertAs[S, C number](c C) conversion[S] { return convert(S(c)) }

// convertInputs fills the first three of a thread's conversions.
func convertInputs[S number](t kernel.Thread, in []S, o []conversion[S]) {
	o[0] = convert(in[t.X()])
	for i, u := range in {
		if i == t.X() {
			o[1] = convert(u)
		}
	}
	o[2] = convertAs[S](t.X() + (1<<31 - 21))
}

//lockstep:kernel types=int8 types=int16 types=int32 types=int64 types=int types=uint8 types=uint16 types=uint32 types=uint64 types=uint
func convertIntegers[S integer](t kernel.Thread, in []S, out [][7]conversion[S]) {
	o := &out[t.X()]
	convertInputs(t, in, o[:])
	o[3], o[4] = convertAs[S](-1), convertAs[S](math.MinInt64)
	o[5], o[6] = convertAs[S](1<<60+1<<36+1), convertAs[S](0x7fffffff80008080)
}

//lockstep:kernel types=float32 types=float64
func convertFloats[S float32 | float64](t kernel.Thread, in []S, out [][12]conversion[S]) {
	o := &out[t.X()]
	convertInputs(t, in, o[:])
	o[3], o[4], o[5] = convertAs[S](math.NaN()), convertAs[S](math.Inf(1)), convertAs[S](math.Inf(-1))
	o[6], o[7], o[8] = convert[S](3e9), convert[S](-3e9), convert[S](300.7)
	o[9], o[10], o[11] = convert[S](-0.9), convert[S](0x1p63), convert[S](0x1p64)
}

// roundTrips has pairs of conversions that do not cancel.
//
//lockstep:kernel
func roundTrips(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		big, f := x*0x12345679+1<<40, float64(x)/3
		return results{
			int(float32(big)), int(float64(big<<14 + 1)), int(int32(big)), int(uint32(int8(big))), int(int16(uint8(big))),
			int(uint64(int32(big))), int(uint16(int32(uint32(big)))), bit(float64(float32(f)) == f),
			bit(float64(int(f)) == f), int(int32(float32(int32(big) >> 1))), int(uint8(int16(big) >> 4)),
			bit(math.Signbit(float64(int(-f / 100)))),
		}
	})
}
