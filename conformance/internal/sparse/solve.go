package sparse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
	lib "github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// A method is a solver, its model, and how unsymmetric a matrix it gets.
type method[F lib.Float] struct {
	name  string
	solve func(context.Context, *lockstep.Stream, *lockstep.Buffer[F], lib.Matrix[F], *lockstep.Buffer[F], lib.Options) (lib.Result, error)
	model func(system[F], int) []F
	drift F
}

func methods[F lib.Float]() (cg, bicgstab method[F]) {
	return method[F]{"CG", lib.CG[F], system[F].cg, 0}, method[F]{"BiCGSTAB", lib.BiCGSTAB[F], system[F].bicgstab, 0.25}
}

// run returns what the solver leaves in x. Its error must hold the cause, or be nil with that.
func (m method[F]) run(t *check.T, what string, s system[F], opts lib.Options, cause error) ([]F, lib.Result, error) {
	x := check.Upload(t, s.x)
	result, err := m.solve(t.Ctx, t.Stream, x, upload(t, s.a), check.Upload(t, s.b), opts)
	e, ok := errors.AsType[*lib.SolveError](err)
	if !ok {
		t.Must(err)
	}
	if !errors.Is(err, cause) || ok && fmt.Sprint(e.Result) != fmt.Sprint(result) {
		t.Errorf("%s, %s: got %v and %v, want %v", m.name, what, result, err, cause)
	}
	return check.Download(t, x), result, err
}

// agrees checks the bits of a run with no restart, and returns its result.
func (m method[F]) agrees(t *check.T, what string, s system[F], opts lib.Options, cause error) lib.Result {
	x, result, _ := m.run(t, what, s, opts, cause)
	check.Equal(t, m.name+", "+what, x, m.model(s, result.Iterations))
	check.Equal(t, m.name+"'s residual, "+what, []float64{result.Residual}, []float64{s.residual(x)})
	return result
}

// banded returns a system whose matrix has three bands, and a dominant diagonal.
func banded[F lib.Float](n int, drift F) system[F] {
	m, diagonal := lib.COO[F]{Rows: n, Cols: n}, noise[F](n, 1)
	for i, v := range diagonal {
		diagonal[i] += 4
		if m.Entries = append(m.Entries, lib.Triplet[F]{Row: i, Col: i, Value: 4 + v}); i > 0 {
			m.Entries = append(m.Entries, lib.Triplet[F]{Row: i, Col: i - 1, Value: -1 - drift}, lib.Triplet[F]{Row: i - 1, Col: i, Value: -1 + drift})
		}
	}
	return system[F]{a: compress(m), x: make([]F, n), b: noise[F](n, 2), m: vector(n, func(i int) F { return 1 / diagonal[i] })}
}

// small returns the system with the given right side and rows.
func small[F lib.Float](b []F, rows ...[]F) system[F] {
	m := lib.COO[F]{Rows: len(b), Cols: len(b)}
	for i, row := range rows {
		for j, v := range row {
			if v != 0 {
				m.Entries = append(m.Entries, lib.Triplet[F]{Row: i, Col: j, Value: v})
			}
		}
	}
	return system[F]{a: compress(m), x: make([]F, len(b)), b: b}
}

// iterations stops each method early, with more than one block in its dot products.
func iterations[F lib.Float](t *check.T) {
	cg, bicgstab := methods[F]()
	for _, m := range []method[F]{cg, bicgstab} {
		s := banded(2048+263, m.drift)
		s.x = noise[F](len(s.x), 3)
		result := m.agrees(t, "from a guess", s, lib.Options{MaxIterations: 2}, lib.ErrNoConvergence)
		check.Equal(t, m.name+"'s iterations", []int{result.Iterations}, []int{2})

		s = banded(13, m.drift)
		s.m = slices.Repeat([]F{1}, 13)
		m.agrees(t, "with no preconditioner", s, lib.Options{MaxIterations: 4, Tolerance: 1e-9, Preconditioner: lib.NoPreconditioner}, lib.ErrNoConvergence)
	}
}

func solutions[F lib.Float](t *check.T) {
	const tolerance = 1e-3
	cg, bicgstab := methods[F]()
	for _, m := range []method[F]{cg, bicgstab} {
		// It stops at the first iteration that is good enough.
		s := banded(37, m.drift)
		result, first := m.agrees(t, "to a tolerance", s, lib.Options{Tolerance: tolerance}, nil), 0
		for s.residual(m.model(s, first)) > tolerance {
			first++
		}
		check.Equal(t, m.name+"'s iterations", []int{result.Iterations}, []int{first})

		// The squares of these right sides would underflow and overflow.
		want := m.model(s, first)
		for _, exponent := range []int{-90, 125} {
			if F(1)+0x1p-30 != 1 {
				exponent *= 8
			}
			scale := func(v []F) []F {
				return vector(len(v), func(i int) F { return F(math.Ldexp(float64(v[i]), exponent)) })
			}
			x, _, _ := m.run(t, "scaled", system[F]{a: s.a, x: s.x, b: scale(s.b)}, lib.Options{Tolerance: tolerance}, nil)
			check.Equal(t, fmt.Sprint(m.name, " scaled by 2^", exponent), x, scale(want))
		}

		exact := func(what string, s system[F], iterations int, want ...F) {
			x, result, _ := m.run(t, what, s, lib.Options{}, nil)
			check.Equal(t, m.name+", "+what, x, want)
			check.Equal(t, m.name+"'s result, "+what, []lib.Result{result}, []lib.Result{{Iterations: iterations}})
		}
		exact("of size 0", small[F](nil), 0)
		exact("of size 1", small([]F{3}, []F{4}), 1, 0.75)
		exact("with an empty row", small([]F{2, 0, 2}, []F{2}, nil, []F{0, 0, 8}), 1, 1, 0, 0.25)
		s = small([]F{3, 3}, []F{2, 1}, []F{1, 2})
		s.x = []F{1, 1}
		exact("from the solution", s, 0, 1, 1)
		s.b = []F{0, 0}
		exact("with b = 0", s, 0, 0, 0)
	}
}

func failures[F lib.Float](t *check.T) {
	cg, bicgstab := methods[F]()
	plain := lib.Options{Preconditioner: lib.NoPreconditioner}
	// atOnce checks a failure that leaves x alone. row is the one that the error names, or -1.
	atOnce := func(m method[F], what string, s system[F], opts lib.Options, cause error, row int) {
		x, result, err := m.run(t, what, s, opts, cause)
		check.Equal(t, m.name+", "+what, x, s.x)
		got, residual := -1, "1"
		if e, ok := errors.AsType[*linalg.ElementError](err); ok {
			got = e.Row
		}
		if errors.Is(cause, lib.ErrNotFinite) {
			residual = "NaN"
		}
		check.EqualText(t, m.name+"'s result and row, "+what, fmt.Sprint(result.Iterations, result.Residual, got), fmt.Sprint("0 ", residual, " ", row))
	}
	atOnce(cg, "a negative diagonal", small([]F{1, 1, 1}, []F{1}, []F{0, -1}, []F{0, 0, -1}), lib.Options{}, lib.ErrNotPositiveDefinite, 1)
	atOnce(cg, "an indefinite matrix", small([]F{1, -1}, []F{1, 2}, []F{2, 1}), lib.Options{}, lib.ErrNotPositiveDefinite, -1)
	atOnce(cg, "a singular matrix", small([]F{1, -1}, []F{1, 1}, []F{1, 1}), lib.Options{}, lib.ErrNotPositiveDefinite, -1)
	atOnce(bicgstab, "a rotation", small([]F{1, 2}, []F{0, 1}, []F{-1}), plain, lib.ErrBreakdown, -1)
	for _, m := range []method[F]{cg, bicgstab} {
		atOnce(m, "a zero on the diagonal", small([]F{1, 1, 1}, []F{1}, []F{0, 0, 1}, []F{0, 1}), lib.Options{}, lib.ErrZeroDiagonal, 1)
		atOnce(m, "the equation 0 = 1", small([]F{1, 1}, []F{1}), lib.Options{}, lib.ErrZeroDiagonal, 1)
		atOnce(m, "a NaN in a", small([]F{1, 1}, []F{1}, []F{nan[F](), 1}), lib.Options{}, lib.ErrNotFinite, -1)
		atOnce(m, "an infinity in b", small([]F{1, F(math.Inf(1))}, []F{1}, []F{0, 1}), plain, lib.ErrNotFinite, -1)
		unseen := small([]F{1, 0}, []F{1})
		unseen.x[1] = nan[F]()
		atOnce(m, "a NaN in x that no product reads", unseen, plain, lib.ErrNotFinite, -1)

		// No restart reaches this tolerance, and the solver sees that long before its limit.
		s := banded(67, m.drift)
		for k, v := range s.a.Values {
			if v < 0 {
				s.a.Values[k] = 0
			}
		}
		x, result, _ := m.run(t, "an impossible tolerance", s, lib.Options{Tolerance: 1e-30}, lib.ErrNoConvergence)
		check.Equal(t, m.name+"'s least residual", []float64{result.Residual}, []float64{s.residual(x)})
		if result.Iterations > 20 || result.Residual > 1e-6 {
			t.Errorf("%s gives up on an impossible tolerance at %v", m.name, result)
		}
	}

	// The first iteration leaves a residual that is orthogonal to the shadow, so this takes a restart.
	s := small([]F{1, 0, 0}, []F{1}, []F{1, 2}, []F{0, 1, 3})
	x, result, _ := bicgstab.run(t, "a triangle", s, plain, nil)
	check.Equal(t, "the residual after a restart", []float64{result.Residual}, []float64{s.residual(x)})
	if result.Residual > 1e-4 {
		t.Errorf("BiCGSTAB accepts %v", result)
	}
}
