package language

import (
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var memoryCases = feature("memory",
	entry{"startsAtZero", func(t trial) {
		const n, fill = 32 * 40, 0x55aa55
		for range 3 { // a buffer that is closed comes back from the pool
			out := check.Alloc[int](t.T, n)
			t.Must(t.kernel("soil").Launch(t.Stream, lockstep.Grid(n), int32(fill), out))
			check.Holds(t.T, "out", out, slices.Repeat([]int{2*fill + hash(make([]int, 67)) + hash(make([]int, 39))}, n))
			t.Must(out.Close())
		}
	}},
	entry{"padding", func(t trial) {
		// Bytes stand in for gapped, which keeps Go from touching the padding.
		repeat := func(b ...byte) []gapped {
			s := make([]gapped, threads)
			copy(check.Bytes(s), slices.Repeat(b, threads))
			return s
		}
		dirty := repeat(9, 0xa1, 0xa2, 0xa3, 8, 0, 0, 0, 0xb1, 0xb2, 7, 0xc1)
		clean := repeat(9, 0, 0, 0, 8, 0, 0, 0, 0, 0, 7, 0)
		soiled := repeat(slices.Repeat([]byte{0xff}, 12)...)
		t.launch("padding", grid(threads), dirty[0], becomes(dirty, dirty),
			becomes(soiled, repeat(1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 3, 0)),
			becomes(soiled, clean), becomes(soiled, clean), becomes(soiled, make([]gapped, threads)), becomes(soiled, clean),
			becomes(dirty, repeat(1, 0xa1, 0xa2, 0xa3, 8, 0, 0, 0, 0xb1, 0xb2, 7, 0xc1)))
	}},
	entry{"bools", func(t trial) {
		bytes := []byte{2, 0, 1, 0x80, 0xff, 0x10}
		n := len(bytes) * len(bytes)
		a, b := make([]bool, n), make([]bool, n)
		want := tabulate(n, func(i int) truths {
			p, q := bytes[i%len(bytes)], bytes[i/len(bytes)]
			check.Bytes(a)[i], check.Bytes(b)[i] = p, q
			x, y := p != 0, q != 0
			return truths{x, !x, x == y, !x, x && y, x, x, x}
		})
		t.launch("bools", grid(n), a[0], becomes(a, a), becomes(b, b), yields(want...))
	}},
	entry{"aliases", func(t trial) {
		in := each(small(threads), func(x int) int32 { return int32(x) })
		data := check.Upload(t.T, in)
		out := zeros[[4]int32](threads)
		t.Must(native(aliases, grid(threads), in, in, out))
		t.launch("aliases", grid(threads), data, data, out)
		check.Holds(t.T, "data", data, in)
	}},
	entry{"overlaps", func(t trial) {
		words := check.Alloc[uint32](t.T, 4*threads)
		bytes, err := lockstep.Reinterpret[uint8](words)
		t.Must(err)
		floats, err := lockstep.Reinterpret[float32](words)
		t.Must(err)
		shifted, err := words.Slice(1, words.Len())
		t.Must(err)
		const minusTwo = 0xc0000000
		t.launch("overlaps", grid(threads), words, bytes, floats, shifted,
			yields(slices.Repeat([][4]uint32{{3, minusTwo, 0xc0, 2}}, threads)...))
		check.Holds(t.T, "words", words, slices.Repeat([]uint32{minusTwo, minusTwo, 1, 2}, threads))
	}},
)
