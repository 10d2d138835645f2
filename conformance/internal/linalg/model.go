package linalg

import (
	"math"
	"math/rand/v2"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
	lib "github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// A model is a matrix on the host, for plain loops to work on.
type model[F lib.Float] struct {
	rows, cols int
	data       []F
}

// tabulate fills a model row by row. f may read the elements before.
func tabulate[F lib.Float](rows, cols int, f func(m model[F], i, j int) F) model[F] {
	m := model[F]{rows, cols, make([]F, rows*cols)}
	for n := range m.data {
		m.data[n] = f(m, n/cols, n%cols)
	}
	return m
}

func (m model[F]) at(i, j int) F { return m.data[i*m.cols+j] }

func (m model[F]) apply(f func(v F, i, j int) F) model[F] {
	return tabulate(m.rows, m.cols, func(_ model[F], i, j int) F { return f(m.at(i, j), i, j) })
}

func (m model[F]) transposed() model[F] {
	return tabulate(m.cols, m.rows, func(_ model[F], i, j int) F { return m.at(j, i) })
}

func noise[F lib.Float](rows, cols int, seed uint64) model[F] {
	r := rand.New(rand.NewPCG(uint64(rows<<16+cols), seed))
	return tabulate(rows, cols, func(model[F], int, int) F { return F(math.Ldexp(float64(r.Int64()-1<<62), -62)) })
}

func identity[F lib.Float](rows, cols int) model[F] {
	return tabulate(rows, cols, func(_ model[F], i, j int) F { return when[F](i == j, 1, 0) })
}

func when[F lib.Float](cond bool, a, b F) F {
	if cond {
		return a
	}
	return b
}

func (m model[F]) triangle(half lib.Triangle) model[F] {
	return m.apply(func(v F, i, j int) F { return when(i == j || (i < j) == (half == lib.Upper), v, 0) })
}

func (m model[F]) times(b model[F]) model[F] {
	return tabulate(m.rows, b.cols, func(_ model[F], i, j int) F {
		block := max(m.cols, 1)
		if m.cols > 16384 {
			block = 128
		}
		sums := make([]F, max(m.cols-1, 0)/block+1)
		for k := range m.cols {
			sums[k/block] = kernel.FMA(m.at(i, k), b.at(k, j), sums[k/block])
		}
		for step := 1; step < len(sums); step *= 2 {
			for n := 0; n+step < len(sums); n += 2 * step {
				sums[n] += sums[n+step]
			}
		}
		return sums[0]
	})
}

func (m model[F]) solve(half lib.Triangle, b model[F]) model[F] {
	x := b.apply(func(v F, _, _ int) F { return v })
	row := func(step int) int {
		if half == lib.Upper {
			return m.rows - 1 - step
		}
		return step
	}
	for step := range m.rows {
		for j := range b.cols {
			i := row(step)
			sum := b.at(i, j)
			for earlier := range step {
				sum = kernel.FMA(-m.at(i, row(earlier)), x.at(row(earlier), j), sum)
			}
			x.data[i*x.cols+j] = sum / m.at(i, i)
		}
	}
	return x
}

func (m model[F]) cholesky() model[F] {
	return tabulate(m.rows, m.cols, func(l model[F], i, j int) F {
		if j > i {
			return 0
		}
		sum := m.at(i, j)
		for k := range j {
			sum = kernel.FMA(-l.at(i, k), l.at(j, k), sum)
		}
		if i == j {
			return kernel.Sqrt(sum)
		}
		return sum / l.at(j, j)
	})
}

// margin is what surrounds a placed matrix.
const margin = 77

// A placed matrix is a block of a larger one, and may be stored transposed.
type placed[F lib.Float] struct {
	lib.Matrix[F]
	whole   lib.Matrix[F]
	flipped bool
}

func framed[F lib.Float](m model[F], flipped bool) model[F] {
	if flipped {
		m = m.transposed()
	}
	return tabulate(m.rows+2, m.cols+3, func(_ model[F], i, j int) F {
		if i < 1 || i > m.rows || j < 2 || j > m.cols+1 {
			return margin
		}
		return m.at(i-1, j-2)
	})
}

func place[F lib.Float](t *check.T, m model[F], flipped bool) placed[F] {
	frame := framed(m, flipped)
	whole, err := lib.View(check.Upload(t, frame.data), frame.rows, frame.cols, frame.cols)
	t.Must(err)
	inner, err := whole.Slice(1, frame.rows-1, 2, frame.cols-1)
	t.Must(err)
	if flipped {
		inner = inner.T()
	}
	return placed[F]{inner, whole, flipped}
}

// holds compares the matrix with want, and its margin with what it was.
func (p placed[F]) holds(t *check.T, what string, want model[F]) {
	got, err := lib.Download(t.Ctx, t.Stream, p.whole)
	t.Must(err)
	check.Equal(t, what, got.Data, framed(want, p.flipped).data)
}
