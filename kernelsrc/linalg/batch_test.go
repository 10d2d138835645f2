package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestSmallItemKernels(t *testing.T) {
	onEachDevice(t, smallItemKernels[float32], smallItemKernels[float64])
}

func smallItemKernels[F Float](t *testing.T, s *lockstep.Stream) {
	inBatches(t, s, "items", itemPatch, itemPatch, func(p product[F]) error { return multiplyByItems(s, p) })
	inBatches(t, s, "elements", 3, 3, func(p product[F]) error { return multiplyByElements(s, p) })
}

// expect does p with plain loops, on the contents of its buffers.
func (p product[F]) expect(c, a, b []F) {
	for z := range p.items {
		q := p.item(z)
		for i := range q.c.rows {
			for col := range q.c.cols {
				factors := func(k int) (F, F) { return a[q.a.at(i, k)], b[q.b.at(k, col)] }
				var sum F
				for k := range q.a.cols {
					x, y := factors(k)
					sum = kernel.FMA(x, y, sum)
				}
				if q.a.cols > maxChain {
					sum = inBlocks(0, q.a.cols, factors)
				}
				switch old := &c[q.c.at(i, col)]; {
				case p.how == assign:
					*old = sum
				case p.alpha == 0 && p.beta == 0:
					*old = 0
				case p.alpha == 0:
					*old *= p.beta
				case p.beta == 0:
					*old = p.alpha * sum
				default:
					*old = kernel.FMA(p.alpha, sum, p.beta**old)
				}
			}
		}
	}
}

// inBatches compares a kernel's batches and scaled products with plain loops. An operand that
// must have no effect holds NaNs.
func inBatches[F Float](t *testing.T, s *lockstep.Stream, name string, rows, cols int, launch func(product[F]) error) {
	r := rand.New(rand.NewPCG(13, 14))
	for i, want := range []struct {
		how            mode
		items, m, n, k int
		alpha, beta    F
	}{
		{assign, 2, 2, 3, 5, 0, 0}, {scale, 2, rows + 1, 2, 3, 0.3, -0.7}, {scale, 1, 2, cols + 1, 2, 0.3, 0},
		{scale, 1, 2, 2, 2, 0, -0.7}, {scale, 1, 2, 1, 1, 0, 0}, {scale, 1, 1, 2, 0, 2, 3},
	} {
		stack := func(rows, cols int, transposed, ignored bool) (Matrix[F], []F) {
			m, data := randomMatrix[F](t, s, r, want.items*rows, cols, 1, transposed, false)
			if want.how == scale && ignored {
				for n := range m.rows * m.cols {
					data[m.at(n/m.cols, n%m.cols)] = F(math.NaN())
				}
				m.data = upload(t, s, 1, len(data), data).data
			}
			m.rows, m.planeStep = rows, rows*m.rowStep
			return m, data
		}
		c, cs := stack(want.m, want.n, false, want.beta == 0)
		a, as := stack(want.m, want.k, i&1 != 0, want.alpha == 0)
		b, bs := stack(want.k, want.n, i&2 != 0, want.alpha == 0)
		p := product[F]{want.how, c, a, b, want.alpha, want.beta, want.items}
		got := result(t, s, c, func(j *job.Job) { j.Note(launch(p)) })
		p.expect(cs, as, bs)
		sameBits(t, fmt.Sprintf("%s, %+v", name, want), got, cs)
	}
}

// Views have their axes in any order and may have gaps, which decides whether a batch is
// merged, copied or made in scratch memory.
func TestBatchesOfAnyLayout(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(15, 16))
	view := func(dims [3]int) (lockstep.View3[float32], Matrix[float32], []float32) {
		var strides [3]int
		n := 1 + r.IntN(8)/7
		for _, axis := range [][]int{{2, 1, 0}, {1, 2, 0}, r.Perm(3)}[r.IntN(3)] {
			strides[axis], n = n, n*dims[axis]+r.IntN(4)/3
		}
		data := make([]float32, n)
		for i := range data {
			data[i] = r.Float32() - 0.5
		}
		m := upload(t, s, 1, n, data)
		v, err := lockstep.NewStridedView(m.data, dims, strides)
		if err != nil {
			t.Fatal(err)
		}
		m.layout = layout{rows: dims[1], cols: dims[2], planeStep: strides[0] * min(dims[0]-1, 1), rowStep: strides[1], colStep: strides[2]}
		return v, m, data
	}
	sizes := [][4]int{
		{0, 2, 2, 2}, {3, 0, 2, 2}, {9, 2, 0, 2}, {1, 3, 2, 5}, {37, 3, 5, 2}, {3, 1, 7, 5}, {2, 5, 7, 1}, {3, 1, 3, 1},
		{3, 13, 3, 17}, {2, 2, 3, 4*breadth + 1}, {2, 3, chunk + 1, 2}, {2, 2, maxChain + 1, 2},
		{3, 131, 7, 1}, {2, 1, 7, 131},
	}
	for _, size := range slices.Repeat(sizes, 16) {
		items, m, k, n := size[0], size[1], size[2], size[3]
		someShared := func() int { return []int{1, items, items}[r.IntN(3)] }
		dst, c, cs := view([3]int{items, m, n})
		x, a, as := view([3]int{someShared(), m, k})
		y, b, bs := view([3]int{someShared(), k, n})
		p := product[float32]{[]mode{assign, scale}[r.IntN(2)], c, a, b, 0.3, -0.7, items}
		got := result(t, s, c, func(j *job.Job) {
			if p.how == assign {
				j.Note(MulBatch(s, dst, x, y))
			} else {
				j.Note(MulAddBatch(s, dst, p.alpha, x, y, p.beta))
			}
		})
		p.expect(cs, as, bs)
		sameBits(t, fmt.Sprint(size, p.how, c.layout, a.layout, b.layout), got, cs)
	}
}

func TestLongSumsInBands(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(21, 22))
	const rows, k = 131, maxChain + blockTerms + 3
	c, cs := randomMatrix[float64](t, s, r, rows, 1, 1, false, false)
	a, as := randomMatrix[float64](t, s, r, rows, k, 1, true, false)
	x, xs := randomMatrix[float64](t, s, r, k, 1, 1, false, false)
	got := result(t, s, c, func(j *job.Job) { j.Note(MulAdd(s, c, 0.3, a, x, -0.7)) })
	newProduct(assign, c, a, x).scaled(0.3, -0.7).expect(cs, as, xs)
	sameBits(t, "the product", got, cs)
}
