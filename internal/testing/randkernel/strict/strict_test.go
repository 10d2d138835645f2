package strict

import (
	"math"
	"testing"
)

func TestConvertSaturates(t *testing.T) {
	for i, c := range [][2]any{
		{Convert[int32](math.NaN()), int32(0)},
		{Convert[int32](3e9), int32(math.MaxInt32)},
		{Convert[int32](float32(-3e9)), int32(math.MinInt32)},
		{Convert[int8](-127.9), int8(-127)},
		{Convert[uint8](300.0), uint8(255)},
		{Convert[uint16](-0.5), uint16(0)},
		{Convert[int64](0x1p63), int64(math.MaxInt64)},
		{Convert[uint64](0x1p63), uint64(1 << 63)},
		{Convert[uint64](math.Inf(1)), uint64(math.MaxUint64)},
		{Convert[uint8](300), uint8(44)},
		{Convert[float32](0.5), float32(0.5)},
	} {
		if c[0] != c[1] {
			t.Errorf("row %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

// On these parts every product is exact, so it does not matter whether Go fuses.
func TestComplexDivisionIsGos(t *testing.T) {
	parts := []float64{0, math.Copysign(0, -1), 1, -2, 8, math.Inf(1), math.Inf(-1), math.NaN()}
	var all []complex128
	for _, re := range parts {
		for _, im := range parts {
			all = append(all, complex(re, im))
		}
	}
	for _, x := range all {
		for _, y := range all {
			got, want := Div128(x, y), x/y
			if Float64bits(real(got)) != Float64bits(real(want)) || Float64bits(imag(got)) != Float64bits(imag(want)) {
				t.Errorf("%v / %v = %v, want %v", x, y, got, want)
			}
		}
	}
}
