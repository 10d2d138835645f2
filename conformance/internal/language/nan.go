package language

import (
	"math"
	"slices"
)

var (
	// Quiet and signalling NaNs, of both signs.
	oddNaNs32 = []uint32{nan32, 0xffc00000, 0x7fffffff, 0x7f800001, 0xff800001, 0x7fa00000, 0xffffffff, 0x7fc00001}
	oddNaNs64 = []uint64{nan64, 0xfff8 << 48, 1<<63 - 1, 0x7ff<<52 + 1, 0xfff<<52 + 1, 0x7ff4 << 48, 1<<64 - 1, nan64 + 1}
)

var nanCases = feature("nan",
	entry{"moveNaNs", func(t trial) {
		const n = 32
		in := tabulate(n, func(i int) floatRecord { return nanRecord(oddNaNs32[i%8], oddNaNs64[i%8]) })
		want := slices.Repeat([]floatRecord{nanRecord(nan32, nan64)}, n)
		t.launch("moveNaNs", grid(n).group(n), in[3], given(in),
			yields(want...), yields(want...), yields(want...), yields(want...), becomes(in, want))
	}},
	entry{"inspectNaNs", func(t trial) {
		const one32, one64 = 0x3f800000, 0x3ff << 52
		seen := inspected{
			nan32, nan32, nan32, nan32, nan32, nan32, nan32, one32,
			nan64, nan64, nan64, nan64, nan64, nan64, nan64, one64, false,
		}
		t.launch("inspectNaNs", grid(8),
			given(each(oddNaNs32, math.Float32frombits)), given(each(oddNaNs64, math.Float64frombits)),
			given(oddNaNs32), given(oddNaNs64), yields(slices.Repeat([][3]inspected{{seen, seen, seen}}, 8)...))
	}},
	entry{"integersKeepBits", func(t trial) { t.launch("moveWords", grid(8), yields(oddNaNs32...), given(oddNaNs32)) }},
)

func nanRecord(single uint32, double uint64) floatRecord {
	x, y := math.Float32frombits(single), math.Float64frombits(double)
	return floatRecord{x, complex(1, x), [3]float32{x, 2, x}, y, complex(y, 3)}
}
