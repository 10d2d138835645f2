package linalg

// A device's kind and size choose one kernel and tiling, so conformance meets
// only some. These tests run each of them, whatever the device.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestTilingFor(t *testing.T) {
	const units = 132
	for _, c := range []struct{ rows, cols, side int }{
		{0, 0, 32}, {512, 512, 32}, {1024, 1024, 64}, {2048, 2048, 128}, {4096, 4096, 128},
		{1536, 1536, 64}, // of the largest tiles, a few units would get two
		{1 << 20, 1, 32},
	} {
		if got := tilingFor[float32](units, layout{rows: c.rows, cols: c.cols}); got.side != c.side {
			t.Errorf("%d×%d gets tiles of %d, want %d", c.rows, c.cols, got.side, c.side)
		}
	}
}

func TestProductKernels(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		switch info := dev.Info(); {
		case info.ID == "cpu:reference":
			dev = devicetest.Open(t, "cpu:check") // the same, and it looks for races
		case info.Kind == backend.CPU && info.BinaryFormat != "":
			t.Skip("OpenCL on a CPU takes seconds to compile each tiling, and is never given one")
		}
		t.Run("float32", func(t *testing.T) { productKernels[float32](t, dev) })
		t.Run("float64", func(t *testing.T) { productKernels[float64](t, dev) })
	})
}

func productKernels[F Float](t *testing.T, dev *lockstep.Device) {
	s := dev.Stream()
	atEdges(t, s, "columns", 2*strip, breadth, stretch, func(how mode, c, a, b Matrix[F]) error {
		return multiplyByColumns(s, 2*strip, how, c, a, b)
	})
	for _, tiles := range tilings[F]() {
		atEdges(t, s, fmt.Sprint("tiles of ", tiles.side), tiles.side, tiles.side, tiles.slab, func(how mode, c, a, b Matrix[F]) error {
			return multiplyByTiles(s, tiles, how, c, a, b)
		})
	}
}

// atEdges compares a product with plain loops, on and around the sizes that it cuts matrices into.
func atEdges[F Float](t *testing.T, s *lockstep.Stream, name string, rows, cols, depth int, product func(how mode, c, a, b Matrix[F]) error) {
	r := rand.New(rand.NewPCG(7, 8))
	random := func(rows, cols int, scale F, transposed, reversed bool) (Matrix[F], []F) {
		if transposed {
			rows, cols = cols, rows
		}
		data := make([]F, (rows+2)*(cols+3))
		for i := range data {
			data[i] = F(r.NormFloat64()) * scale
		}
		whole, err := Upload(s, General[F]{rows + 2, cols + 3, data, cols + 3})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = whole.Close() })
		m := whole.block(1, rows+1, 2, cols+2)
		if transposed {
			m = m.T()
		}
		if reversed {
			m = m.upsideDown()
		}
		return m, data
	}
	// Its square underflows, to zeros whose signs the padding of a slab must not disturb.
	tiny := F(1)
	for tiny*tiny*0x1p10 != 0 {
		tiny /= 1 << 20
	}
	for i, p := range []struct {
		how     mode
		m, n, k int
		scale   F
	}{
		{assign, rows, cols, depth, 1},
		{assign, rows + 1, cols - 1, 3, 1},
		{subtract, rows - 1, cols + 1, 2, 1},
		{subtract, 2, 3, 2*depth + 1, 1},
		{assign, 1, 1, depth - 1, 1},
		{assign, 3, 2, 0, 1},
		{subtract, 3, 2, 0, 1},
		{assign, 3, 3, 1, tiny},
		{subtract, 3, 3, 1, tiny},
		{subtractLower, max(rows, cols) + 2, max(rows, cols) + 1, 1, 1},
	} {
		c, want := random(p.m, p.n, p.scale*p.scale, false, i%3 == 2)
		a, as := random(p.m, p.k, p.scale, i&1 != 0, i%3 == 2)
		b, bs := random(p.k, p.n, p.scale, i&2 != 0, i%3 == 1)
		if err := product(p.how, c, a, b); err != nil {
			t.Fatal(err)
		}
		got, err := lockstep.Download(t.Context(), s, c.data)
		if err != nil {
			t.Fatal(err)
		}
		for row := range p.m {
			for col := range p.n {
				at := c.at(row, col)
				if p.how == assign {
					want[at] = 0
				} else if p.how == subtractLower && col > row && got[at] == want[at] {
					continue
				}
				for k := range p.k {
					want[at] = kernel.FMA(sign[F](p.how)*as[a.at(row, k)], bs[b.at(k, col)], want[at])
				}
			}
		}
		for at := range got {
			if math.Float64bits(float64(got[at])) != math.Float64bits(float64(want[at])) {
				t.Fatalf("%s, %+v: element %d of the buffer is %v, want %v", name, p, at, got[at], want[at])
			}
		}
	}
}
