package language

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// many is a number of threads from which a GPU's thread may do the work of several.
const many = 1 << 16

var wideCases = feature("wide",
	entry{"mixRecords", func(t trial) {
		in := tabulate(threads, func(i int) mixedRecord {
			n := noisy[int64](threads)[i]
			return mixedRecord{int8(n), uint8(n >> 3), int16(n >> 5), math.Float32frombits(oddNaNs32[i%8] >> (i % 2)), n}
		})
		t.twin("mixRecords", mixRecords, grid(threads), zeros[mixedRecord](threads), given(in))
	}},
	entry{"pitches", func(t trial) {
		for pitch := 40; pitch <= 44; pitch++ {
			t.twin("runningSums", runningSums, grid(5, 3), zeros[int32](3*pitch), given(noisy[int32](3*pitch)), pitch)
		}
	}},
	entry{"views", func(t trial) {
		const n = 8 * threads
		for _, at := range [][2]int{{0, n}, {1, n}, {2, n + 4}, {4, n + 3}, {0, 0}, {1, 0}, {4, 0}, {0, 2}} {
			want := noisy[int32](2*n + 4)
			all := check.Upload(t.T, want)
			t.Must(native(runningSums, grid(threads), want[at[0]:], want[at[1]:], 0))
			t.launch("runningSums", grid(threads), part(t, all, at[0], n), part(t, all, at[1], n), 0)
			check.Holds(t.T, "the whole buffer", all, want)
		}
	}},
	entry{"crossAccesses", func(t trial) {
		in := tabulate(threads, func(i int) [4]int32 { return [4]int32(noisy[int32](threads + 3)[i:]) })
		t.twin("crossAccesses", crossAccesses, grid(threads), given(in))
	}},
	entry{"testsForEach", func(t trial) {
		for _, n := range []int{1, 128, 129, 130, 131} {
			t.twin("rotateFours", rotateFours, grid(64).fixed(32), zeros[int32](n+4), given(noisy[int32](n)), n)
		}
	}},
	entry{"tails", func(t trial) {
		in := slices.Repeat(append(floatEdges[float32](), 5), many/32)
		for _, c := range [][2]int{{many + 1, many + 9}, {many + 3, many + 9}, {many + 3, many + 3}, {many + 8, many + 3}, {many, 1000}} {
			t.twin("scaleEach", scaleEach, grid(c[0]), zeros[float32](len(in)), given(in), int32(c[1]))
		}
	}},
	entry{"inPlace", func(t trial) {
		want := fractions(many + 8)
		all := check.Upload(t.T, want)
		for _, from := range []int{4, 1} {
			t.Must(native(scaleEach, grid(many+2), want[from:], want[from:], int32(many+2)))
			view := part(t, all, from, many+2)
			t.launch("scaleEach", grid(many+2), view, view, int32(many+2))
		}
		check.Holds(t.T, "the whole buffer", all, want)
	}},
	entry{"edges", func(t trial) {
		const h = many / 256
		for _, c := range [][2]int{{256, 256}, {257, 260}, {259, 260}, {258, 258}} {
			t.twin("smoothBytes", smoothBytes, grid(c[0], h), zeros[int8](h*c[1]), given(noisy[int8](h*c[1])), c[1])
		}
	}},
	entry{"halves", func(t trial) {
		const h = many / 256
		for _, w := range []int{256, 258} {
			t.twin("stretchRows", stretchRows, grid(w, h), zeros[int64](w*h), given(noisy[int64](w*h/2)))
		}
	}},
	entry{"batches", func(t trial) {
		t.twin("sumStretches", sumStretches, grid(threads), zeros[int32](threads), given(noisy[int32](threads)))
	}},
	entry{"loops", func(t trial) {
		const w = 8 * many
		t.twin("sumColumns", sumColumns, grid(w), zeros[uint8](w), given(noisy[uint8](5*w)), 5)
	}},
)

// part returns a view of n elements of b.
func part[E any](t trial, b *lockstep.Buffer[E], from, n int) *lockstep.Buffer[E] {
	view, err := b.Slice(from, from+n)
	t.Must(err)
	return view
}
