package sparse

import (
	"cmp"
	"maps"
	"math"
	"slices"

	lib "github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// mul keeps Go from fusing a product.
func mul[F lib.Float](a, b F) F { return F(a * b) }

func vector[F lib.Float](n int, element func(i int) F) []F {
	v := make([]F, n)
	for i := range v {
		v[i] = element(i)
	}
	return v
}

func inOrder[F lib.Float](terms []F) (sum F) {
	for _, v := range terms {
		sum += v
	}
	return sum
}

func pairwise[F lib.Float](terms []F) F {
	for len(terms) > 1 {
		var sums []F
		for two := range slices.Chunk(terms, 2) {
			sums = append(sums, inOrder(two))
		}
		terms = sums
	}
	return inOrder(terms)
}

// compress is COO.CSR.
func compress[F lib.Float](m lib.COO[F]) lib.CSR[F] {
	sums := map[[2]int]F{}
	for _, e := range m.Entries {
		at := [2]int{e.Row, e.Col}
		if sum, ok := sums[at]; ok {
			e.Value = sum + e.Value
		}
		sums[at] = e.Value
	}
	c := lib.CSR[F]{Rows: m.Rows, Cols: m.Cols, Starts: make([]int32, m.Rows+1)}
	for _, at := range slices.SortedFunc(maps.Keys(sums), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }) {
		c.Columns, c.Values = append(c.Columns, int32(at[1])), append(c.Values, sums[at])
		c.Starts[at[0]+1]++
	}
	for i := range m.Rows {
		c.Starts[i+1] += c.Starts[i]
	}
	return c
}

// times is MulVec.
func times[F lib.Float](a lib.CSR[F], x []F) []F {
	return vector(a.Rows, func(i int) F {
		var products, chains []F
		for k := a.Starts[i]; k < a.Starts[i+1]; k++ {
			products = append(products, mul(a.Values[k], x[a.Columns[k]]))
		}
		for chain := range slices.Chunk(products, 32) {
			chains = append(chains, inOrder(chain))
		}
		if sum := pairwise(chains); !math.IsNaN(float64(sum)) {
			return sum
		}
		return nan[F]()
	})
}

// nan returns the one NaN that kernels store.
func nan[F lib.Float]() F { return F(math.Float64frombits(0x7ff8000000000000)) }

// dot is the solvers' dot product.
func dot[F lib.Float](x, y []F) F {
	block := func(terms []F) F {
		columns := make([]F, 256)
		for i, v := range terms {
			columns[i%256] += v
		}
		return pairwise(columns)
	}
	var sums []F
	for terms := range slices.Chunk(vector(len(x), func(i int) F { return mul(x[i], y[i]) }), 2048) {
		sums = append(sums, block(terms))
	}
	return block(sums)
}

// plusTimes returns x + factor·y.
func plusTimes[F lib.Float](x []F, factor F, y []F) []F {
	return vector(len(x), func(i int) F { return x[i] + mul(factor, y[i]) })
}

// A system is ax = b, with a first guess and the diagonal of a preconditioner.
type system[F lib.Float] struct {
	a       lib.CSR[F]
	x, b, m []F
}

func (s system[F]) precondition(r []F) []F {
	return vector(len(r), func(i int) F { return mul(s.m[i], r[i]) })
}

func (s system[F]) remainder(x []F) []F { return plusTimes(s.b, -1, times(s.a, x)) }

func (s system[F]) residual(x []F) float64 {
	r := s.remainder(x)
	return math.Sqrt(float64(dot(r, r))) / math.Sqrt(float64(dot(s.b, s.b)))
}

// cg returns x after so many iterations with no restart.
func (s system[F]) cg(iterations int) []F {
	r, d := s.remainder(s.x), make([]F, len(s.x))
	p := s.precondition(r)
	rho := dot(r, p)
	for range iterations {
		q := times(s.a, p)
		alpha := rho / dot(p, q)
		d, r = plusTimes(d, alpha, p), plusTimes(r, -alpha, q)
		z := s.precondition(r)
		next := dot(r, z)
		p, rho = plusTimes(z, next/rho, p), next
	}
	return plusTimes(s.x, 1, d)
}

// bicgstab is like cg.
func (s system[F]) bicgstab(iterations int) []F {
	r, d := s.remainder(s.x), make([]F, len(s.x))
	shadow, p, rho := r, r, dot(r, r)
	for range iterations {
		y := s.precondition(p)
		v := times(s.a, y)
		alpha := rho / dot(shadow, v)
		r = plusTimes(r, -alpha, v)
		z := s.precondition(r)
		q := times(s.a, z)
		omega := dot(r, q) / dot(q, q)
		d = vector(len(d), func(i int) F { return d[i] + (mul(alpha, y[i]) + mul(omega, z[i])) })
		r = plusTimes(r, -omega, q)
		next := dot(shadow, r)
		p, rho = plusTimes(r, mul(next/rho, alpha/omega), plusTimes(p, -omega, v)), next
	}
	return plusTimes(s.x, 1, d)
}
