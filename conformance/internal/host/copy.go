package host

import (
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var copyCases = []check.Case{
	{Name: "host/copy/fill", Run: fill},
	{Name: "host/copy/linear", Run: linear},
	{Name: "host/copy/regions", Run: regions},
	{Name: "host/copy/disjoint-regions", Run: disjointRegions},
}

func fill(t *check.T) {
	fillWith[uint8](t, 0xab)
	fillWith[int16](t, 0x0102)
	fillWith[float32](t, -1.5)
	fillWith(t, 0.1)
	fillWith[int64](t, -1)
	fillWith[uint64](t, 0x01020304_01020304)
	fillWith(t, [2]uint8{1, 2})
	fillWith(t, [3]uint8{1, 2, 1})
	fillWith(t, [3]uint8{7, 7, 7})
	fillWith(t, [4]uint8{1, 2, 3, 4})
	fillWith(t, [5]int32{1, 2, 3, 4, 5})
}

// fillWith fills views at every alignment that E allows, and checks around them too.
func fillWith[E any](t *check.T, value E) {
	pattern := check.Bytes([]E{value})
	for _, n := range []int{1, 2, 7, 70_001} {
		for _, offset := range []int{0, 1, 2, 4, 8} {
			want := count[uint8](1, n*len(pattern)+16)
			b := check.Upload(t, want)
			view, err := lockstep.Reinterpret[E](try(b.Slice(offset, offset+n*len(pattern))).or(t))
			if err != nil && offset%8 != 0 {
				continue
			}
			t.Must(lockstep.Fill(t.Stream, view, value))
			copy(want[offset:], slices.Repeat(pattern, n))
			check.Holds(t, fmt.Sprintf("%d of %T at byte %d", n, value, offset), b, want)
		}
	}
}

func linear(t *check.T) {
	want := count[uint8](0, 300_000)
	b := check.Upload(t, want)
	for _, c := range []struct{ to, from, n int }{{0, 100, 100}, {1001, 3, 77}, {5, 5, 50}, {0, 1, 299_999}, {7, 0, 200_000}} {
		t.Must(lockstep.Copy(t.Stream, try(b.Slice(c.to, c.to+c.n)).or(t), try(b.Slice(c.from, c.from+c.n)).or(t)))
		copy(want[c.to:], want[c.from:][:c.n])
		check.Holds(t, fmt.Sprintf("the copy %+v", c), b, want)
	}
}

func regions(t *check.T) {
	const n = 210_000
	for _, c := range []struct{ to, toStride, from, fromStride, width, rows int }{
		{0, 5, 1000, 5, 5, 4},
		{13, 7, 2003, 11, 3, 9},
		{6, 7, n - 25, 10, 5, 3},     // starts in the middle of a row, and ends with the buffer
		{1, 10, 0, 10, 9, 8},         // overlaps, within a buffer
		{5, 10, 0, 10, 5, 8},         // interleaves
		{0, 1, 70_000, 2, 1, 70_000}, // more rows than 16 bits count
		{1, 70_001, 0, 70_000, 69_999, 2},
	} {
		for _, within := range []bool{false, true} {
			from, want := count[uint8](0, n), make([]uint8, n)
			src := check.Upload(t, from)
			dst := check.Alloc[uint8](t, n)
			if within {
				dst, want = src, slices.Clone(from)
			}
			t.Must(lockstep.Copy2D(t.Stream, try(dst.Slice(c.to, n)).or(t), c.toStride, try(src.Slice(c.from, n)).or(t), c.fromStride, c.width, c.rows))
			for row := range c.rows {
				copy(want[c.to+row*c.toStride:], from[c.from+row*c.fromStride:][:c.width])
			}
			check.Holds(t, fmt.Sprintf("the region %+v (within a buffer: %v)", c, within), dst, want)
		}
	}
}

// disjointRegions copies between parts of one buffer, at every distance within a stride.
func disjointRegions(t *check.T) {
	type region struct{ to, toStride, from, fromStride, width, rows int }
	copyWithin := func(n int, regions ...region) {
		want := count[int32](0, n)
		b := check.Upload(t, want)
		for _, c := range regions {
			t.Must(lockstep.Copy2D(t.Stream, try(b.Slice(c.to, n)).or(t), c.toStride, try(b.Slice(c.from, n)).or(t), c.fromStride, c.width, c.rows))
			for row := range c.rows {
				copy(want[c.to+row*c.toStride:], want[c.from+row*c.fromStride:][:c.width])
			}
		}
		check.Holds(t, fmt.Sprintf("the regions %+v", regions), b, want)
	}
	for at := 54; at < 66; at++ {
		copyWithin(140, region{at, 10, 0, 10, 4, 6})
		copyWithin(140, region{0, 10, at, 10, 4, 6}, region{at, 7, 1, 9, 4, 6})
	}
	copyWithin(2_300_000, region{1_120_003, 1001, 0, 1002, 1000, 1100}) // more than a backend may stage at once
}
