package sparse

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// A Preconditioner is an approximate inverse of a matrix, with which a solver needs
// fewer iterations.
type Preconditioner int

const (
	// Jacobi divides by the diagonal, which must have no zero. An empty row is let
	// pass if its element of b is zero.
	Jacobi Preconditioner = iota
	// NoPreconditioner takes any diagonal.
	NoPreconditioner
)

// Options steer a solver. The zero value is a good start.
type Options struct {
	// Tolerance is the largest residual to accept. Zero means 1e-4 for float32 and
	// 1e-8 for float64.
	Tolerance float64
	// MaxIterations is when to give up. Zero means ten for each row, and at least 1000.
	MaxIterations  int
	Preconditioner Preconditioner

	// Progress, if set, is called every few iterations with the method's own estimate
	// of the residual. How often depends on the device.
	Progress func(Result)
}

// A Result says how far a solver came.
type Result struct {
	Iterations int
	// Residual is ‖b - ax‖/‖b‖ in the Euclidean norm, from a fresh product of a and
	// the x that is returned.
	Residual float64
}

// What a [SolveError] can hold. Where a diagonal element is at fault, it is inside a
// [linalg.ElementError] that names the first such row.
var (
	// ErrNoConvergence means that the iterations ran out, or that rounding keeps the
	// residual above the tolerance.
	ErrNoConvergence = errors.New("no convergence")
	// ErrBreakdown means that [BiCGSTAB] would divide by zero, even after a restart.
	ErrBreakdown = errors.New("the method broke down")
	// ErrNotFinite means that a, b or x holds a NaN or an infinity, or that the method overflowed.
	ErrNotFinite = errors.New("a value is NaN or infinite")
	// ErrZeroDiagonal means that the matrix has no [Jacobi] preconditioner.
	ErrZeroDiagonal = errors.New("the Jacobi preconditioner meets a zero on the diagonal")
	// ErrNotPositiveDefinite comes from [CG]. It is linalg's error of that name.
	ErrNotPositiveDefinite = linalg.ErrNotPositiveDefinite
)

// A SolveError says why a solver stopped short of its tolerance, and where.
type SolveError struct {
	Result
	Err error
}

func (e *SolveError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return fpmode.Get(func() string {
		return fmt.Sprintf("%v: the residual is %.3g at iteration %d", e.Err, e.Residual, e.Iterations)
	})
}

// Unwrap returns e.Err.
func (e *SolveError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}

// CG solves ax = b by conjugate gradients, for a symmetric and positive definite a.
// It starts from the x that it is given, which is zero in a new buffer.
//
// It succeeds only if the true residual is within the tolerance. Otherwise the error
// is a [SolveError], and x is the last iterate, or an earlier one if that was not
// finite. If b is zero, so is x. Symmetry is not checked.
//
// The order: products are those of [MulVec]. For a dot product, the rounded terms are
// cut into blocks of 2048, each 8 rows of 256. A block is added in order down each
// column, and then pairwise across. The blocks' sums are added in the same way, as
// one block with as many rows as it takes.
//
// Scratch: five vectors.
func CG[F Float](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[F], a Matrix[F], b *lockstep.Buffer[F], opts Options) (Result, error) {
	return solve(ctx, "sparse.CG", s, x, a, b, opts, newCG[F])
}

// BiCGSTAB is like [CG], for any square a. An iteration takes two products, and the
// preconditioner is applied from the right. After a breakdown it starts again from
// the x that it has reached.
//
// Scratch: nine vectors.
func BiCGSTAB[F Float](ctx context.Context, s *lockstep.Stream, x *lockstep.Buffer[F], a Matrix[F], b *lockstep.Buffer[F], opts Options) (Result, error) {
	return solve(ctx, "sparse.BiCGSTAB", s, x, a, b, opts, newBiCGSTAB[F])
}

// A method is what tells one solver from another.
type method[F Float] struct {
	definite bool // it needs a positive definite matrix
	// start readies the vectors and the state for a cycle, after the step scaleResidual.
	start func(*state[F])
	// iterate queues one iteration.
	iterate func()
}

func newCG[F Float](v *solver[F]) method[F] {
	w := cgVectorsBuffers[F]{m: v.m, r: v.r, d: v.d, p: v.vector(), q: v.q}
	return method[F]{
		definite: true,
		start: func(s *state[F]) {
			s.rho = s.sums.a
			v.Note(lockstep.Fill(v.Stream, w.p, 0))
		},
		iterate: func() {
			do := func(what step) { v.Note(launchCGStep(v.Stream, v.blocks(), what, v.scalars, v.sums, w)) }
			do(cgDirection)
			mulVec(v.Job, w.q, v.a, w.p, v.partials)
			do(cgAlpha)
			v.updateScalars(cgAlpha)
			do(cgUpdate)
			v.updateScalars(cgUpdate)
		},
	}
}

func newBiCGSTAB[F Float](v *solver[F]) method[F] {
	w := bicgVectorsBuffers[F]{m: v.m, r: v.r, d: v.d, shadow: v.vector(), p: v.vector(), y: v.vector(), v: v.vector(), z: v.vector(), q: v.q}
	return method[F]{
		start: func(s *state[F]) {
			s.rho = s.sums.b
			v.Note(errors.Join(lockstep.Copy(v.Stream, w.shadow, w.r), lockstep.Fill(v.Stream, w.p, 0), lockstep.Fill(v.Stream, w.v, 0)))
		},
		iterate: func() {
			do := func(what step) { v.Note(launchBiCGStep(v.Stream, v.blocks(), what, v.scalars, v.sums, w)) }
			do(bicgDirection)
			mulVec(v.Job, w.v, v.a, w.y, v.partials)
			do(bicgAlpha)
			v.updateScalars(bicgAlpha)
			do(bicgHalfway)
			mulVec(v.Job, w.q, v.a, w.z, v.partials)
			do(bicgOmega)
			v.updateScalars(bicgOmega)
			do(bicgUpdate)
			v.updateScalars(bicgUpdate)
		},
	}
}
