// Package sparse holds the conformance cases of kernelsrc/sparse. Expected values
// come from plain loops in the documented orders.
//
// Of this module, it imports only the root package, check, kernelsrc/linalg and kernelsrc/sparse.
package sparse

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	lib "github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// Cases returns the cases.
func Cases() []check.Case { return append(cases[float32]("float32"), cases[float64]("float64")...) }

func cases[F lib.Float](name string) []check.Case {
	return []check.Case{
		{Name: "sparse/transpose/" + name, Run: transposes[F]},
		{Name: "sparse/vectors/" + name, Run: vectors[F]},
		{Name: "sparse/dense/" + name, Run: dense[F]},
		{Name: "sparse/iterations/" + name, Run: iterations[F]},
		{Name: "sparse/solutions/" + name, Run: solutions[F]},
		{Name: "sparse/failures/" + name, Run: failures[F]},
	}
}

// noise returns numbers between -1 and 1 that fill their significands, so that any
// other order of a sum shows.
func noise[F lib.Float](n int, seed uint64) []F {
	r := rand.NewPCG(seed, 0)
	return vector(n, func(int) F { return F(float64(int64(r.Uint64())>>10) / (1 << 53)) })
}

// withRows returns a matrix whose rows have the given lengths.
func withRows[F lib.Float](lengths ...int) lib.CSR[F] {
	m := lib.CSR[F]{Rows: len(lengths), Cols: slices.Max(append(lengths, 0)) + 7, Starts: []int32{0}}
	for i, n := range lengths {
		step := m.Cols / max(n, 1)
		for k := range n {
			m.Columns = append(m.Columns, int32(k*step+i%step))
		}
		m.Starts = append(m.Starts, int32(len(m.Columns)))
	}
	m.Values = noise[F](len(m.Columns), 1)
	return m
}

func upload[F lib.Float](t *check.T, m lib.CSR[F]) lib.Matrix[F] {
	a, err := lib.Upload(t.Stream, m)
	t.Must(err)
	t.Cleanup(a.Close)
	return a
}

func holds[F lib.Float](t *check.T, what string, a lib.Matrix[F], want lib.CSR[F]) {
	got, err := lib.Download(t.Ctx, t.Stream, a)
	t.Must(err)
	check.Equal(t, what+": sizes", []int{got.Rows, got.Cols}, []int{want.Rows, want.Cols})
	check.Equal(t, what+": starts", got.Starts, want.Starts)
	check.Equal(t, what+": columns", got.Columns, want.Columns)
	check.Equal(t, what+": values", got.Values, want.Values)
}

func multiplies[F lib.Float](t *check.T, what string, a lib.Matrix[F], m lib.CSR[F], x []F) {
	y := check.Upload(t, noise[F](m.Rows, 3))
	t.Must(lib.MulVec(t.Stream, y, a, check.Upload(t, x)))
	check.Holds(t, what, y, times(m, x))
}

// transposes starts from triplets, many of which have the same position.
func transposes[F lib.Float](t *check.T) {
	for _, size := range [][3]int{{0, 0, 0}, {0, 3, 0}, {3, 2, 0}, {1, 1, 5}, {31, 67, 200}, {401, 2, 900}} {
		m, r := lib.COO[F]{Rows: size[0], Cols: size[1]}, rand.NewPCG(4, 0)
		flipped := lib.COO[F]{Rows: m.Cols, Cols: m.Rows}
		for _, v := range noise[F](size[2], 1) {
			i, j := int(r.Uint64()%uint64(m.Rows)), int(r.Uint64()%uint64(m.Cols))
			m.Entries = append(m.Entries, lib.Triplet[F]{Row: i, Col: j, Value: v})
			flipped.Entries = append(flipped.Entries, lib.Triplet[F]{Row: j, Col: i, Value: v})
		}
		c, err := m.CSR()
		t.Must(err)
		a := upload(t, c)
		holds(t, fmt.Sprint("CSR", size), a, compress(m))

		a, err = lib.Transpose(t.Ctx, t.Stream, a)
		t.Must(err)
		t.Cleanup(a.Close)
		holds(t, fmt.Sprint("Transpose", size), a, compress(flipped))
		multiplies(t, fmt.Sprint("the transpose's product", size), a, compress(flipped), noise[F](m.Rows, 2))
	}
}

// uneven has rows on either side of each length at which a kernel cuts them.
var uneven = []int{0, 1, 31, 32, 33, 0, 64, 65, 97, 255, 256, 257, 5, 700, 2047, 1, 2048, 0, 2049, 3, 2*2048 + 40, 0}

func vectors[F lib.Float](t *check.T) {
	for n, lengths := range [][]int{
		{}, {0}, {1}, uneven,
		slices.Repeat([]int{5}, 263), slices.Repeat([]int{0}, 257), slices.Repeat([]int{33, 2}, 67),
		{2, 64*2048 + 2048 + 1, 300}, // its segments are added in two rounds on any device
	} {
		m := withRows[F](lengths...)
		multiplies(t, fmt.Sprint("MulVec ", n), upload(t, m), m, noise[F](m.Cols, 2))
	}
	multiplies(t, "no columns", upload(t, lib.CSR[F]{Rows: 2, Starts: []int32{0, 0, 0}}), lib.CSR[F]{Rows: 2, Starts: []int32{0, 0, 0}}, nil)

	// A NaN or an infinity stays in its rows, and a sum of negative zeros is +0.
	m := withRows[F](1, 40, 2, 3, 300, 1)
	x := noise[F](m.Cols, 2)
	x[m.Columns[41]], m.Values[0], m.Values[len(m.Values)-1] = F(math.Inf(1)), nan[F](), F(math.Copysign(0, -float64(x[5])))
	multiplies(t, "special values", upload(t, m), m, x)

	// A graph sees new values.
	m = withRows[F](3, 2100)
	a, y := upload(t, m), check.Alloc[F](t, m.Rows)
	x = noise[F](m.Cols, 2)
	onDevice := check.Upload(t, x)
	g, err := t.Stream.Capture(func(s *lockstep.Stream) error { return lib.MulVec(s, y, a, onDevice) })
	t.Must(err)
	t.Cleanup(g.Close)
	m.Values = noise[F](len(m.Values), 5)
	t.Must(lockstep.Write(t.Stream, a.Values(), m.Values))
	t.Must(g.Replay(t.Stream))
	check.Holds(t, "a replay", y, times(m, x))
}

func dense[F lib.Float](t *check.T) {
	// place returns a matrix whose elements lie in data, by rows or by columns.
	place := func(data []F, rows, cols int, byColumns bool) (m linalg.Matrix[F], at func(i, j int) int) {
		var err error
		if byColumns {
			m, err = linalg.View(check.Upload(t, data), cols, rows, rows)
			t.Must(err)
			return m.T(), func(i, j int) int { return j*rows + i }
		}
		m, err = linalg.View(check.Upload(t, data), rows, cols, cols)
		t.Must(err)
		return m, func(i, j int) int { return i*cols + j }
	}
	for n, c := range []struct {
		lengths   []int
		cols      int
		byColumns bool
	}{
		{nil, 3, false}, {[]int{2, 0}, 0, false}, {uneven, 1, false}, {uneven, 3, false},
		{[]int{3, 0, 70, 300, 1}, 37, false}, {[]int{3, 0, 70, 300, 1}, 5, true}, {[]int{1, 64*256 + 300}, 2, false},
	} {
		m := withRows[F](c.lengths...)
		data := noise[F](m.Cols*c.cols, 2)
		b, at := place(data, m.Cols, c.cols, c.byColumns)
		want := noise[F](m.Rows*c.cols, 3)
		dst, to := place(want, m.Rows, c.cols, c.byColumns)
		t.Must(lib.Mul(t.Stream, dst, upload(t, m), b))
		for j := range c.cols {
			for i, v := range times(m, vector(m.Cols, func(i int) F { return data[at(i, j)] })) {
				want[to(i, j)] = v
			}
		}
		got, _, _, _ := dst.Buffer()
		check.Holds(t, fmt.Sprint("Mul ", n), got, want)
	}
}
