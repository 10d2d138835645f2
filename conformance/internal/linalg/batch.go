package linalg

import (
	"fmt"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
	lib "github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// plus returns alpha times m plus beta times old.
func (m model[F]) plus(alpha F, old model[F], beta F) model[F] {
	return m.apply(func(v F, i, j int) F {
		rest := when(beta == 0, 0, beta*old.at(i, j))
		return when(alpha == 0, rest, when(beta == 0, alpha*v, kernel.FMA(alpha, v, rest)))
	})
}

// unless fills a matrix with NaN if its factor is zero, and so must keep it from the result.
func (m model[F]) unless(factor F) model[F] {
	return m.apply(func(v F, _, _ int) F { return when(factor == 0, F(math.NaN()), v) })
}

func scaledProducts[F lib.Float](t *check.T) {
	for n, size := range [][3]int{{0, 2, 3}, {2, 0, 3}, {1, 1, 1}, {7, 5, 3}, {33, 17, 35}, {3, 257, 2}, {2, 16385, 2}} {
		for _, factors := range [][2]F{{0.3, -0.7}, {-0.3, 0}, {0, -0.7}, {0, 0}} {
			alpha, beta := factors[0], factors[1]
			x, y, z := noise[F](size[0], size[1], 1).unless(alpha), noise[F](size[1], size[2], 2), noise[F](size[0], size[2], 3).unless(beta)
			a, dst := place(t, x, n&1 != 0), place(t, z, n%3 == 0)
			t.Must(lib.MulAdd(t.Stream, dst.Matrix, alpha, a.Matrix, place(t, y, n&2 != 0).Matrix, beta))
			dst.holds(t, fmt.Sprint("MulAdd", size, factors), x.times(y).plus(alpha, z, beta))

			v, w := noise[F](size[1], 1, 4), noise[F](size[0], 1, 5).unless(beta)
			out := check.Upload(t, w.data)
			t.Must(lib.MulVecAdd(t.Stream, out, alpha, a.Matrix, check.Upload(t, v.data), beta))
			check.Holds(t, fmt.Sprint("MulVecAdd", size, factors), out, x.times(v).plus(alpha, w, beta).data)
			if size[1] > 16384 {
				break // once is enough, for the interpreter's sake
			}
		}
	}
}

// tallProducts has matrices with so many rows that a CPU takes them in bands or in pieces.
func tallProducts[F lib.Float](t *check.T) {
	x, v, w := noise[F](131, 37, 1), noise[F](37, 1, 2), noise[F](131, 1, 3)
	for _, flipped := range []bool{false, true} {
		out := check.Upload(t, w.data)
		t.Must(lib.MulVecAdd(t.Stream, out, 0.3, place(t, x, flipped).Matrix, check.Upload(t, v.data), -0.7))
		check.Holds(t, fmt.Sprint("MulVecAdd, flipped ", flipped), out, x.times(v).plus(0.3, w, -0.7).data)
	}
}

// A batch is some matrices of one shape, on the host and one after another on the device.
type batch[F lib.Float] struct {
	items []model[F]
	lockstep.View3[F]
}

func newBatch[F lib.Float](t *check.T, items, rows, cols int, seed uint64, flipped bool) (b batch[F]) {
	var data []F
	for z := range items {
		m := noise[F](rows, cols, seed+uint64(z)<<8)
		if b.items = append(b.items, m); flipped {
			m = m.transposed()
		}
		data = append(data, m.data...)
	}
	strides := [3]int{rows * cols, cols, 1}
	if flipped {
		strides[1], strides[2] = 1, rows
	}
	view, err := lockstep.NewStridedView(check.Upload(t, data), [3]int{items, rows, cols}, strides)
	t.Must(err)
	return batch[F]{b.items, view}
}

func (b batch[F]) item(z int) model[F] { return b.items[z%len(b.items)] }

// batches has items for each kind of kernel, and each operand shared.
func batches[F lib.Float](t *check.T) {
	for n, c := range []struct{ items, ofA, ofB, m, k, n int }{
		{0, 0, 1, 2, 2, 2}, {9, 9, 9, 2, 0, 2}, {1, 1, 1, 1, 1, 1}, {37, 37, 37, 3, 5, 7}, {37, 1, 37, 4, 4, 4}, {11, 11, 1, 5, 3, 1},
		{2, 2, 2, 17, 5, 33}, {2, 2, 1, 17, 5, 19}, {2, 1, 2, 19, 3, 17}, {3, 3, 3, 17, 37, 1}, {2, 2, 2, 1, 16385, 1},
	} {
		a, b := newBatch[F](t, c.ofA, c.m, c.k, 1, n%4 == 2), newBatch[F](t, c.ofB, c.k, c.n, 2, n%3 == 0)
		plain, scaled := newBatch[F](t, c.items, c.m, c.n, 3, false), newBatch[F](t, c.items, c.m, c.n, 3, true)
		t.Must(lib.MulBatch(t.Stream, plain.View3, a.View3, b.View3))
		t.Must(lib.MulAddBatch(t.Stream, scaled.View3, 0.3, a.View3, b.View3, -0.7))
		var products, sums []F
		for z, old := range scaled.items {
			p := a.item(z).times(b.item(z))
			products, sums = append(products, p.data...), append(sums, p.plus(0.3, old, -0.7).transposed().data...)
		}
		check.Holds(t, fmt.Sprint("MulBatch", c), plain.Buffer(), products)
		check.Holds(t, fmt.Sprint("MulAddBatch", c), scaled.Buffer(), sums)
	}
}
