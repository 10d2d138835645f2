package parallel

// A CPU has kernels of its own. These tests hold them to the others, and to the host, at sizes
// that are too slow for conformance on the interpreters.

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func uploaded[T any](t *testing.T, s *lockstep.Stream, x []T) *lockstep.Buffer[T] {
	b, err := lockstep.Upload(s, x)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// updated returns what a step makes of a copy of x.
func updated[T any](t *testing.T, s *lockstep.Stream, x []T, step func(*job.Job, *lockstep.Buffer[T])) (result []T) {
	if err := job.RunContext(t.Context(), t.Name(), s, func(j *job.Job) {
		b := uploaded(t, s, x)
		step(j, b)
		result = job.Fetch(j, b, 0, len(x))
	}); err != nil {
		t.Fatal(err)
	}
	return result
}

func normals(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64())
	}
	return x
}

func TestScansAgree(t *testing.T) {
	s, x := devicetest.Open(t, "cpu").Stream(), normals(rand.New(rand.NewPCG(3, 4)), tile*tile+tile+3)
	for _, inclusive := range []bool{false, true} {
		byCores := updated(t, s, x, func(j *job.Job, x *lockstep.Buffer[float32]) { scanByCores(j, x, x, inclusive, 0) })
		byGroups := updated(t, s, x, func(j *job.Job, x *lockstep.Buffer[float32]) { scanByGroups(j, x, x, inclusive, 0) })
		if !slices.Equal(byCores, byGroups) {
			t.Errorf("they differ where inclusive is %v", inclusive)
		}
	}
}

func TestScattersAgree(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(5, 6))
	old, index := normals(r, 1<<18), make([]int32, maxLinked)
	for k := range index {
		index[k] = r.Int32N(1 << r.IntN(19)) // lists of every length
	}
	sent := keyed[int32, float32]{uploaded(t, s, index), uploaded(t, s, normals(r, len(index)))}
	byLists := updated(t, s, old, func(j *job.Job, dst *lockstep.Buffer[float32]) { scatterByLists(j, dst, sent) })
	bySorting := updated(t, s, old, func(j *job.Job, dst *lockstep.Buffer[float32]) { scatterBySorting(j, dst, sent) })
	if !slices.Equal(byLists, bySorting) || slices.Equal(byLists, old) {
		t.Error("they differ, or added nothing")
	}
}

func TestExactSumsOfEveryRange(t *testing.T) {
	t.Run("float32", func(t *testing.T) { exactSumsOfEveryRange[float32](t, -149, 127) })
	t.Run("float64", func(t *testing.T) { exactSumsOfEveryRange[float64](t, -1074, 1023) })
}

func TestExactSumsOfShortRows(t *testing.T) {
	t.Run("float32", func(t *testing.T) { exactSumsOfShortRows[float32](t, -149, 127) })
	t.Run("float64", func(t *testing.T) { exactSumsOfShortRows[float64](t, -1074, 1023) })
}

// Half of the lanes get a large term, and the others its negative, so these cancel only in the last addition.
// Whatever has been dropped of the one small term by then shows in the result.
func exactSumsOfShortRows[F Float](t *testing.T, least, greatest int) {
	const length = short - lanes + 1
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(11, 12))
	_, _, words := format[F]()
	var x, want []F
	for apart := range 70 {
		for _, small := range []int{least + 10, -40, 0, greatest - apart - r.IntN(16)} {
			large, cell := F(math.Ldexp(1+0.9*r.Float64(), small+apart)), make([]uint32, words)
			vector := append(slices.Repeat([]F{large}, lanes/2), slices.Repeat([]F{-large}, lanes/2)...)
			row := append(slices.Repeat(vector, length/lanes), F(math.Ldexp(1+0.9*r.Float64(), small)))
			for _, v := range row {
				addTerm(cell, v)
			}
			x, want = append(x, row...), append(want, round[F](cell))
		}
	}
	got := updated(t, s, make([]F, len(want)), func(j *job.Job, dst *lockstep.Buffer[F]) {
		j.Note(ExactSumEach(s, dst, uploaded(t, s, x), Rows(len(want), length, length)))
	})
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("terms of %g and %g give %g, want %g", x[i*length], x[(i+1)*length-1], got[i], want[i])
		}
	}
}

// The terms fill several windows, and their sums fit two floats, are settled by an estimate, or cancel and need a cell.
func TestExactScansOfEveryRange(t *testing.T) {
	for _, id := range []string{"cpu", "cpu:reference"} {
		s := devicetest.Open(t, id).Stream()
		t.Run(id+"/float32", func(t *testing.T) { exactScansOfEveryRange[float32](t, s) })
		t.Run(id+"/float64", func(t *testing.T) { exactScansOfEveryRange[float64](t, s) })
	}
}

func exactScansOfEveryRange[F Float](t *testing.T, s *lockstep.Stream) {
	r, n := rand.New(rand.NewPCG(9, 10)), 8013
	_, _, words := format[F]()
	for _, apart := range []int{1, 120} {
		x, want, cell := make([]F, n), make([]F, n), make([]uint32, words)
		for i := range x {
			if x[i] = F(math.Ldexp(r.Float64()-0.4, -r.IntN(apart))); i > n/2 {
				x[i] = -x[n-i] // in the end all but the first cancel
			}
			addTerm(cell, x[i])
			want[i] = round[F](cell)
		}
		got := updated(t, s, x, func(j *job.Job, x *lockstep.Buffer[F]) { j.Note(ExactScan(s, x, x)) })
		if !slices.Equal(got, want) {
			t.Errorf("the sums differ where exponents are up to %d apart", apart)
		}
	}
}

// The sums between a GPU's threads all fit two floats, but not one inside a pane. The pane's end shows
// no sign of that, since the term has cancelled or another row has begun.
func TestExactScanLosesTermWithinPane(t *testing.T) {
	s, inf := devicetest.Open(t, "cpu:reference").Stream(), math.Inf(1)
	for _, c := range []struct{ x, want []float64 }{
		{[]float64{0x1p53, 1, 0x1p-60, -0x1p-60}, []float64{0x1p53, 0x1p53, 0x1p53 + 2, 0x1p53}},
		{[]float64{1e100, 1, 1e-100, -1e100, -1}, []float64{1e100, 1e100, 1e100, 1, 1e-100}},
		{[]float64{1e308, 1e308, -1e308}, []float64{1e308, inf, 1e308}},
		{[]float64{1, inf, 1}, []float64{1, inf, inf}},
	} {
		n := len(c.x)
		got := updated(t, s, slices.Concat(c.x, make([]float64, n)), func(j *job.Job, x *lockstep.Buffer[float64]) {
			j.Note(ExactScanEach(s, x, x, Rows(2, n, n)))
		})
		if want := slices.Concat(c.want, make([]float64, n)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// Each thread gets all the terms that a limb can take, and the greatest that a digit holds.
func TestFullLimbs(t *testing.T) {
	s, x := devicetest.Open(t, "cpu").Stream(), slices.Repeat([]float32{-(2 - 0x1p-23) * 0x1p33}, batch*maxBatches)
	x[0] = math.SmallestNonzeroFloat32 // too small for a sum in floats
	want := make([]uint32, cell32)
	for _, v := range x {
		addTerm(want, v)
	}
	for threads, launch := range map[int]func(*lockstep.Stream, lockstep.Shape, *lockstep.Buffer[uint32], *lockstep.Buffer[float32], int, ...lockstep.Definition) error{
		groupSize: launchAccumulate[float32], slabColumns: launchAccumulateSlabs[float32],
	} {
		got := updated(t, s, make([]uint32, cell32), func(j *job.Job, cell *lockstep.Buffer[uint32]) {
			j.Note(launch(s, lockstep.Grid(threads), cell, uploaded(t, s, x), len(x)))
		})
		if !slices.Equal(got, want) {
			t.Errorf("%d threads give %x, want %x", threads, got, want)
		}
	}
}

// Each column has one small term, and equal large ones whose losses add up.
func exactSumsOfEveryRange[F Float](t *testing.T, least, greatest int) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(7, 8))
	_, _, words := format[F]()
	x := make([]F, slab+5*slabColumns+3)
	for apart := range 100 {
		for _, small := range []int{least + 10, -40, greatest - apart - r.IntN(16)} {
			got, want := make([]uint32, words), make([]uint32, words)
			for i := range x {
				switch i / slabColumns {
				case slabRows - 1:
					x[i] = F(math.Ldexp(-1-0.9*r.Float64(), small))
				case 0:
					x[i] = F(math.Ldexp(1+0.9*r.Float64(), small+apart))
				default:
					x[i] = x[i%slabColumns]
				}
				addTerm(want, x[i])
			}
			if err := addBuffer(t.Context(), t.Name(), s, got, uploaded(t, s, x)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("terms of 2^%d and 2^%d give %x and %v, want %x", small, small+apart, got, err, want)
			}
		}
	}
}
