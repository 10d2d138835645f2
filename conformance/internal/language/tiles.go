package language

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
)

var tileCases = feature("tiles",
	entry{"dots", func(t trial) {
		// The extremes are where a sum of two products overflows 16 bits.
		edges := []uint32{0, 0x80808080, 0x7f7f7f7f, 0xffffffff, 0x807f80ff, 0x01020304}
		n := len(edges)*len(edges) + threads
		words := each(noise(3*n), func(w uint64) uint32 { return uint32(w) })
		a, b := words[:n], words[n:2*n]
		for i := range len(edges) * len(edges) {
			a[i], b[i] = edges[i%len(edges)], edges[i/len(edges)]
		}
		c := tabulate(n, func(i int) int32 { return [...]int32{int32(words[2*n+i]), math.MaxInt32, math.MinInt32, 0, -1}[i%5] })
		t.twin("dots", dots, grid(n), given(a), given(b), given(c), zeros[[8]int32](n))
	}},
	entry{"float64", func(t trial) {
		a, b, c := tileOperands(128, 0), tileOperands(64, 1), tileOperands(128, 2)
		want := slices.Clone(c)
		for at := range want {
			n, i, j := at/128, at/8%16, at%8
			for k := range 8 {
				want[at] = math.FMA(a[n*128+i*8+k], b[n*64+k*8+j], want[at])
			}
		}
		n := len(tileExponents)
		t.launch("floatTiles", grid(32*n).group(32), given(a), given(b), buffer[float64]{before: c, after: want})
		t.twin("floatTiles", floatTiles, grid(2*n, 4, 4).group(4, 4, 4), given(a), given(b), given(c))
	}},
	entry{"int8", func(t trial) {
		steps, words := []int{3, 0, 1, 2}, noise(4*16*96)
		a := each(words, func(w uint64) int8 { return int8(w) })
		b := each(words[:24*8], func(w uint64) kernel.Int8x4 { return kernel.Int8x4(w >> 8) })
		c := each(words[:4*128], func(w uint64) int32 { return math.MaxInt32 - int32(w>>48) }) // some sums wrap
		want := slices.Clone(c)
		for at := range want {
			for k := range 32 * steps[at/128] {
				want[at] += int32(a[at/8*96+k]) * int32(int8(b[k/4*8+at%8]>>(k%4*8)))
			}
		}
		t.launch("byteTiles", grid(128), given(steps), given(a), given(b), becomes(c, want))
		t.twin("byteTiles", byteTiles, grid(128).fixed(64), given(steps), given(a), given(b), given(c))
	}},
	entry{"sharedRows", func(t trial) {
		words := make([][16]kernel.Int8x4, 64)
		for i, w := range noise(64 * 16) {
			words[i/16][i%16] = kernel.Int8x4(w)
		}
		t.twin("sharedRows", sharedRows, grid(64).fixed(64), given(words), zeros[int32](2*16*16))
	}},
	entry{"misuse", func(t trial) {
		// Only the last rows of the last tile are out of range, so some lanes of its subgroup fault.
		t.mustFault("byteTiles", byteTiles, grid(128).fixed(64), given([]int{1, 1, 1, 1}), zeros[int8](60*96), zeros[kernel.Int8x4](8*8), zeros[int32](4*128))
		a, c := check.Alloc[float64](t.T, 256), check.Alloc[float64](t.T, 256)
		if err := t.kernel("floatTiles").Launch(t.Stream, lockstep.Grid(48).Group(48), a, a, c); !errors.Is(err, lockstep.ErrArgument) {
			t.Errorf("a group of one and a half subgroups gave %v, want ErrArgument", err)
		}
	}},
)

// tileExponents holds those of a, b and c for each product. The sums round at each step,
// are subnormal, have subnormal factors on either side, overflow, and are zeros of either sign.
// The last two products also meet zeros, infinities and NaNs.
var tileExponents = [...][3]int{{0, 0, 0}, {-520, -520, -1040}, {-1060, 0, -1060}, {40, -1060, -1020}, {509, 509, 1020}, {-600, -600, -1200}, {}, {}}

// tileOperands returns one of the three operands for each of tileExponents.
func tileOperands(size, operand int) []float64 {
	words := noise(3 * 128 * len(tileExponents))[operand*128*len(tileExponents):]
	return tabulate(size*len(tileExponents), func(i int) float64 {
		w, n := words[i], i/size
		x := math.Ldexp(math.Float64frombits(w&^(0x7ff<<52)|0x3ff<<52), tileExponents[n][operand]+int(w>>52&3))
		if n >= len(tileExponents)-2 && w>>54&15 == 0 {
			return [...]float64{math.Copysign(0, x), 0, math.Copysign(math.Inf(1), x), math.Float64frombits(nan64)}[w>>58&3]
		}
		return x
	})
}
