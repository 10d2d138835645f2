package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// A pattern gives the columns of row i of n, in any order and perhaps more than once.
type pattern func(i, n int, r *rand.Rand) []int32

// fivePoints is the stencil on a square grid.
func fivePoints(i, n int, _ *rand.Rand) (columns []int32) {
	side := int(math.Sqrt(float64(n)))
	for _, k := range []int{i - side, i - 1, i, i + 1, i + side} {
		if k >= 0 && k < n && (k/side == i/side || k%side == i%side) {
			columns = append(columns, int32(k))
		}
	}
	return columns
}

// evenRows has rows of about one length, as in a mesh.
func evenRows(length int) pattern {
	return func(i, n int, r *rand.Rand) (columns []int32) {
		for range length {
			columns = append(columns, near(i, n, r))
		}
		return columns
	}
}

// powerLaw has lengths with a Pareto distribution, and columns anywhere, as in the graph of
// a network. Half of the rows have at most 4 entries, and the longest a tenth of all columns.
func powerLaw(_, n int, r *rand.Rand) (columns []int32) {
	for range int(min(2.7*math.Pow(1-r.Float64(), -1/1.2), float64(n/10))) {
		columns = append(columns, r.Int32N(int32(n)))
	}
	return columns
}

// squareMatrix fills a pattern. value is also given the length of the row.
func squareMatrix[F float](n int, p pattern, value func(i, j, length int, r *rand.Rand) float64) sparse.CSR[F] {
	m, r := sparse.CSR[F]{Rows: n, Cols: n, Starts: make([]int32, 1, n+1)}, rand.New(rand.NewPCG(1, 2))
	for i := range n {
		row := p(i, n, r)
		slices.Sort(row)
		row = slices.Compact(row)
		for _, j := range row {
			m.Columns, m.Values = append(m.Columns, j), append(m.Values, F(value(i, int(j), len(row), r)))
		}
		m.Starts = append(m.Starts, int32(len(m.Columns)))
	}
	return m
}

// A sparseRow is a product with a vector, or with a dense matrix if that is wider than 1.
type sparseRow struct {
	name           string
	pattern        pattern
	divisor, width int // the matrix has the table's number of rows, over the divisor
}

var sparseRows = []sparseRow{
	{"5 points", fivePoints, 1, 1}, {"27 in a row", evenRows(27), 1, 1}, {"81 in a row", evenRows(81), 4, 1}, {"power law", powerLaw, 1, 1},
	{"27 in a row", evenRows(27), 8, 32}, {"power law", powerLaw, 8, 32},
}

// sparseProducts times Lockstep and its peer, which is cuSPARSE on a GPU, if it is there.
func sparseProducts[F float](ctx context.Context, h harness, s *lockstep.Stream, onCPU bool, cusparse *peers.CuSPARSE, row sparseRow, n int) ([]series, error) {
	m := squareMatrix[F](n, row.pattern, func(_, _, length int, r *rand.Rand) float64 {
		return (2*r.Float64() - 1) / math.Sqrt(float64(length))
	})
	a, err := sparse.Upload(s, m)
	if err != nil {
		return nil, err
	}
	defer a.Close()

	w := new(workload)
	y, x := output[F](w, n*row.width), input[F](w, n*row.width, spread[F](-1, 1))
	w.ours = func(d *dataset) error {
		if row.width == 1 {
			return sparse.MulVec(s, y.on(d), a, x.on(d))
		}
		dst, errY := linalg.View(y.on(d), n, row.width, row.width)
		b, errX := linalg.View(x.on(d), n, row.width, row.width)
		return errors.Join(errY, errX, sparse.Mul(s, dst, a, b))
	}
	var peer side
	switch {
	case onCPU:
		w.plainTolerance, w.plain = rounding, func(d *dataset) { plain.SparseMul(y.in(d), m.Starts, m.Columns, m.Values, x.in(d), row.width) }
		peer = plainSide(w, s)
	case cusparse != nil:
		indexes := func(data []int32) array[int32] {
			return input[int32](w, len(data), whole(func() []int32 { return data }))
		}
		starts, columns := indexes(m.Starts), indexes(m.Columns)
		var product *peers.SparseProduct
		defer func() {
			if product != nil {
				_ = product.Close() // the times stand
			}
		}()
		peer = side{name: "cuSPARSE", stream: s, tolerance: rounding, run: func(d *dataset) (err error) {
			if product == nil { // the first run is not timed
				theirs := peers.CSR{Rows: n, Cols: n, Entries: len(m.Values), Starts: starts.address(d), Columns: columns.address(d), Values: peers.Address(a.Values())}
				if product, err = cusparse.Prepare(peers.PrecisionOf[F](), y.address(d), theirs, x.address(d), row.width); err != nil {
					return err
				}
			}
			return product.Queue()
		}}
	}
	return h.measure(ctx, w, ourSide(w, s), peer)
}

func (b *bench) gpuSparse(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	b.paragraph("%s. The peer is cuSPARSE.", describe(dev))
	cusparse, err := peers.LoadCuSPARSE(dev.Stream())
	b.missing("cuSPARSE", err)
	b.sparseTable(ctx, b.gpuHarness(), dev.Stream(), false, cusparse, 1<<21)
	b.solverTable(ctx, dev.Stream(), "cupy", 1000)
}

func (b *bench) cpuSparse(ctx context.Context) {
	b.paragraph("%s. The peer is plain Go.", describe(b.cpu.Device()))
	b.sparseTable(ctx, harness{hostClock(b.now, time.Millisecond), 20 * time.Millisecond, b.rounds}, b.cpu, true, nil, 1<<18)
	b.solverTable(ctx, b.cpu, "scipy", 300)
}

func (b *bench) sparseTable(ctx context.Context, h harness, s *lockstep.Stream, onCPU bool, cusparse *peers.CuSPARSE, rows int) {
	b.table(fmt.Sprintf("%-42s", "Routine"), "Lockstep", "Peer", "Ratio")
	var all summary
	for _, row := range sparseRows {
		n, routine := rows/row.divisor, "MulVec"
		shape := fmt.Sprintf("%s, %s", row.name, power(n))
		if row.width > 1 {
			routine, shape = "Mul", fmt.Sprint(shape, "x", row.width)
		}
		for _, typ := range []string{"float32", "float64"} {
			name, measure := routine+"/"+typ+"/"+shape, sparseProducts[float32]
			if typ == "float64" {
				measure = sparseProducts[float64]
			}
			if !b.wants(name) {
				continue
			}
			if t, err := measure(ctx, h, s, onCPU, cusparse, row, n); !b.failed(name, err) {
				b.row(name, t[0].duration(), t[1].duration(), all.add(name, t[1].over(t[0]))[0])
			}
		}
	}
	b.sumUp("products", all)
}

// solverTable times whole solutions of Poisson's equation beside those of a Python library.
// Both go by the wall clock, even under -cputime.
func (b *bench) solverTable(ctx context.Context, s *lockstep.Stream, library string, side int) {
	name, rounds := "CG/float64/"+by(side, side), min(b.rounds, 5)
	if !b.wants(name) {
		return
	}
	theirs, err := peers.SolvePoisson(ctx, library, side, rounds)
	b.missing(library, err)
	b.table(fmt.Sprintf("%-24s", "Solver"), "Iterations", "Lockstep", "Peer", "Its iterations", "Its time", "Ratio")
	ours, err := solvePoisson(ctx, s, side, rounds)
	if err == nil && theirs != nil && !(theirs[0].Residual < 2e-8) { // it stops by its own estimate
		err = fmt.Errorf("%s leaves a residual of %g", library, theirs[0].Residual)
	}
	if b.failed(name, err) {
		return
	}
	unpack := func(solutions []peers.Solution) (iterations string, times series) {
		iterations = absent
		for _, solution := range solutions {
			iterations, times = fmt.Sprint(solution.Iterations), append(times, solution.Seconds)
		}
		return iterations, times
	}
	ourCount, ourTimes := unpack(ours)
	theirCount, theirTimes := unpack(theirs)
	b.row(name, ourCount, ourTimes.duration(), library, theirCount, theirTimes.duration(), theirTimes.over(ourTimes).ratio())
}

// solvePoisson is peers.SolvePoisson with Lockstep.
func solvePoisson(ctx context.Context, s *lockstep.Stream, side, rounds int) ([]peers.Solution, error) {
	s, free := s.Scope()
	defer free()
	n := side * side
	a, errA := sparse.Upload(s, squareMatrix[float64](n, fivePoints, func(i, j, _ int, _ *rand.Rand) float64 {
		if i == j {
			return 4
		}
		return -1
	}))
	x, errX := lockstep.Upload(s, slices.Repeat([]float64{1}, n))
	b, errB := lockstep.Alloc[float64](s, n)
	if err := errors.Join(errA, errX, errB, sparse.MulVec(s, b, a, x)); err != nil {
		return nil, err
	}
	solutions := make([]peers.Solution, 1+rounds) // the first builds the kernels
	for i := range solutions {
		if err := errors.Join(lockstep.Fill(s, x, 0), s.Sync(ctx)); err != nil {
			return nil, err
		}
		start := time.Now()
		result, err := sparse.CG(ctx, s, x, a, b, sparse.Options{})
		if err != nil {
			return nil, err
		}
		solutions[i] = peers.Solution{Iterations: result.Iterations, Residual: result.Residual, Seconds: time.Since(start).Seconds()}
	}
	return solutions[1:], nil
}
