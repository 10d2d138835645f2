package language

import (
	"math"
	"math/big"
	"slices"
)

var conversionCases = feature("conversions",
	fromInteger[int8](), fromInteger[int16](), fromInteger[int32](), fromInteger[int64](), fromInteger[int](),
	fromInteger[uint8](), fromInteger[uint16](), fromInteger[uint32](), fromInteger[uint64](), fromInteger[uint](),
	fromFloat[float32](), fromFloat[float64](),
	varied("roundTrips", roundTrips),
)

func fromInteger[S integer]() entry {
	return generic[S]("convertIntegers", func(t trial, name string) {
		in := append(integerEdges[S](), noisy[S](32)...)
		// Ties of float32 and float64, and their neighbours, which rounding twice gets wrong.
		for _, top := range []int{24, 25, 30, 31, 53, 54, 60, 62, 63} {
			for _, tie := range []uint64{1 << top >> 24, 3 << (top - 24), 1 << top >> 53} {
				x := 1<<top + tie
				in = append(in, S(x-1), S(x), S(x+1), S(-x-1))
			}
		}
		out := zeros[[7]conversion[S]](len(in))
		t.Must(native(convertIntegers[S], grid(len(in)), given(in), out))
		for i := range out.after {
			for j := range out.after[i] {
				out.after[i][j].roundInteger()
			}
		}
		t.launch(name, grid(len(in)), given(in), out)
	})
}

func fromFloat[S float32 | float64]() entry {
	return generic[S]("convertFloats", func(t trial, name string) {
		in := slices.Concat(floatEdges[S](), around[S](
			1, 127, 128, 129, 255, 256, 0x1p15, 0x1p15+1, 0x1p16, 0x1p31-1, 0x1p31, 0x1p31+1, 3e9, 0x1p32-1, 0x1p32,
			0x1p52+1, 0x1p63, 0x1p64, 1+0x1p-24, 1+0x3p-24, 0x1p-150, 0x3p-150, 0x1p-126-0x1p-150, 0x1p128-0x1p103,
		))
		out := zeros[[12]conversion[S]](len(in))
		t.Must(native(convertFloats[S], grid(len(in)), given(in), out))
		for i := range out.after {
			for j := range out.after[i] {
				out.after[i][j].saturate()
			}
		}
		t.launch(name, grid(len(in)), given(in), out)
	})
}

// roundInteger sets the float results from an integer, rounding once.
func (c *conversion[S]) roundInteger() {
	x := new(big.Float).SetUint64(uint64(c.From))
	if c.From < 0 {
		x.SetInt64(int64(c.From))
	}
	c.Float32, c.Float64 = nearest[float32](x), nearest[float64](x)
}

// saturate sets the integer results from a float.
func (c *conversion[S]) saturate() {
	x := float64(c.From)
	c.Int8, c.Uint8 = clamp[int8](x, math.MinInt8, math.MaxInt8), clamp[uint8](x, 0, math.MaxUint8)
	c.Int16, c.Uint16 = clamp[int16](x, math.MinInt16, math.MaxInt16), clamp[uint16](x, 0, math.MaxUint16)
	c.Int32, c.Uint32 = clamp[int32](x, math.MinInt32, math.MaxInt32), clamp[uint32](x, 0, math.MaxUint32)
	c.Int64, c.Uint64 = clamp[int64](x, math.MinInt64, math.MaxInt64), clamp[uint64](x, 0, math.MaxUint64)
	c.Int, c.Uint = int(c.Int64), uint(c.Uint64)
	c.Widened = int64(c.Int8) + int64(c.Uint8) + int64(c.Int16) + int64(c.Uint16) + int64(c.Int32) + int64(c.Uint32)
}

func clamp[T integer](x float64, least, most T) T {
	switch {
	case math.IsNaN(x):
		return 0
	case x <= float64(least):
		return least
	case x >= float64(most): // for 64 bits that is most+1, and no float lies between
		return most
	}
	return T(x)
}
