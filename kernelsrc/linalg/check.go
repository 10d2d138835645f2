package linalg

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
)

// What an [ElementError] can hold.
var (
	ErrNaN                 = errors.New("not a number")
	ErrInfinite            = errors.New("infinite")
	ErrAsymmetric          = errors.New("not symmetric")
	ErrSingular            = errors.New("zero on the diagonal")
	ErrNotPositiveDefinite = errors.New("not positive definite")
)

// An ElementError says what is wrong with a matrix, and the first place where it
// shows, going row by row and counting from 0.
type ElementError struct {
	Row, Col int
	Err      error
}

func (e *ElementError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return fmt.Sprintf("%v at row %d, column %d", e.Err, e.Row, e.Col)
}

// Unwrap returns e.Err.
func (e *ElementError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}

// CheckNaN returns an [ElementError] if m holds a NaN.
func CheckNaN[F Float](ctx context.Context, s *lockstep.Stream, m Matrix[F]) error {
	return job.RunContext(ctx, "linalg.CheckNaN", s, func(j *job.Job) {
		if n, found := search(j, flawNaN, m, 0); found {
			j.Note(&ElementError{n / m.cols, n % m.cols, ErrNaN})
		}
	})
}

// CheckSymmetric returns an [ElementError] if an element of the square m is neither
// equal to its mirror image nor within tolerance of it.
func CheckSymmetric[F Float](ctx context.Context, s *lockstep.Stream, m Matrix[F], tolerance F) error {
	return job.RunContext(ctx, "linalg.CheckSymmetric", s, func(j *job.Job) {
		requireSquare(j, "m", m)
		fpmode.Do(func() { j.Require(tolerance >= 0, "the tolerance is %v", tolerance) })
		if n, found := search(j, flawAsymmetry, m, tolerance); found {
			j.Note(&ElementError{n / m.cols, n % m.cols, ErrAsymmetric})
		}
	})
}

// CheckDiagonal returns an [ElementError] if m has a zero on its diagonal.
func CheckDiagonal[F Float](ctx context.Context, s *lockstep.Stream, m Matrix[F]) error {
	return job.RunContext(ctx, "linalg.CheckDiagonal", s, func(j *job.Job) { checkDiagonal(j, m) })
}

func checkDiagonal[F Float](j *job.Job, m Matrix[F]) {
	if n, found := search(j, flawZero, m.diagonal(), 0); found {
		j.Note(&ElementError{n, n, ErrSingular})
	}
}

// search returns the number of the first flawed element.
func search[F Float](j *job.Job, what flaw, m Matrix[F], tolerance F) (int, bool) {
	sections := (m.rows*m.cols)>>sectionBits + 1
	first := job.Scratch[uint32](j, sections)
	j.Note(launchFind(j.Stream, m.grid(), first, what, m.data, m.layout, tolerance))
	for section, complement := range job.Fetch(j, first, 0, sections) {
		if complement != 0 {
			return section<<sectionBits + int(^complement), true
		}
	}
	return 0, false
}
