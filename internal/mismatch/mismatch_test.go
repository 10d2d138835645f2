package mismatch

import (
	"math"
	"reflect"
	"testing"

	"github.com/lockstep-go/lockstep/internal/hostmem"
)

func describe[E any](got, want []E) string {
	return Describe("x", reflect.TypeFor[E](), hostmem.Bytes(got), hostmem.Bytes(want))
}

func TestDescribe(t *testing.T) {
	type padded struct {
		Flag bool
		Pair [2]int16
	}
	dirty := make([]padded, 1)
	hostmem.Bytes(dirty)[1] = 7
	const tiny, one = math.SmallestNonzeroFloat32, "x differs in 1 of 1 elements:\n\tx[0]"
	for _, c := range [][2]string{
		{describe([]float64{math.NaN()}, []float64{math.NaN()}), ""},
		{describe([]int{1}, []int{1, 2}), "x has 1 elements, want 2"},
		{describe([]float32{0, 1.0000002, 3}, []float32{0, 1, 2}), "x differs in 2 of 3 elements:\n\tx[1] is 1.0000002 (0x3f800002), want 1 (0x3f800000), 2 ulp apart"},
		{describe([]float32{-tiny}, []float32{tiny}), one + " is -1e-45 (0x80000001), want 1e-45 (0x00000001), 2 ulp apart"},
		{describe([]float32{0}, []float32{math.Float32frombits(1 << 31)}), one + " is 0 (0x00000000), want -0 (0x80000000), 0 ulp apart"},
		{describe([]float32{math.Float32frombits(0x7fc00000)}, []float32{1}), one + " is NaN (0x7fc00000), want 1 (0x3f800000)"},
		{describe([]float64{math.Inf(-1)}, []float64{math.Inf(1)}), one + " is -Inf (0xfff0000000000000), want +Inf (0x7ff0000000000000), 18437736874454810624 ulp apart"},
		{describe([]complex64{2i}, []complex64{1i}), one + ".imag is 2 (0x40000000), want 1 (0x3f800000), 8388608 ulp apart"},
		{describe(dirty, make([]padded, 1)), one + " (padding at 1) is 07, want 00"},
		{
			describe([]padded{{Pair: [2]int16{0, -2}}, {Flag: true}}, make([]padded, 2)),
			"x differs in 2 of 2 elements:\n\tx[0].Pair[1] is -2 (0xfffe), want 0 (0x0000)\n\tx[1].Flag is 1 (0x01), want 0 (0x00)",
		},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
}
