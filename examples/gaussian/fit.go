package main

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// predict returns the posterior mean and covariance at the points queries, given
// the column y observed at the points x.
func (p prior) predict(ctx context.Context, s *lockstep.Stream, x []float64, y *mat.Dense, queries []float64) (mean, cov *mat.Dense, err error) {
	s, free := s.Scope()
	defer free()
	l, err1 := p.between(s, x, x, p.noise)
	v, err2 := p.between(s, x, queries, 0)
	c, err3 := p.between(s, queries, queries, 0)
	w, err4 := linalg.Upload(s, linalg.General[float64](y.RawMatrix()))
	m, err5 := linalg.New[float64](s, len(queries), 1)
	explained, err6 := linalg.New[float64](s, len(queries), len(queries))
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return nil, nil, err
	}

	// With L Lᵀ the observations' covariance, V = L⁻¹ K and w = L⁻¹ y,
	// the mean is Vᵀ w, and the covariance shrinks by Vᵀ V.
	if err := linalg.Cholesky(ctx, s, l, l); err != nil {
		return nil, nil, err
	}
	err = errors.Join(
		linalg.SolveTriangular(ctx, s, v, l, linalg.Lower, v),
		linalg.SolveTriangular(ctx, s, w, l, linalg.Lower, w),
		linalg.Mul(s, m, v.T(), w),
		linalg.Mul(s, explained, v.T(), v),
		linalg.Sub(s, c, c, explained))
	if err != nil {
		return nil, nil, err
	}
	if mean, err = download(ctx, s, m); err == nil {
		cov, err = download(ctx, s, c)
	}
	return mean, cov, err
}

// between returns the prior covariance of two lists of points.
func (p prior) between(s *lockstep.Stream, down, across []float64, onDiagonal float64) (linalg.Matrix[float64], error) {
	rows, err1 := lockstep.Upload(s, down)
	cols, err2 := lockstep.Upload(s, across)
	k, err3 := linalg.New[float64](s, len(down), len(across))
	if err := errors.Join(err1, err2, err3); err != nil {
		return k, err
	}
	return k, Covariance(s, lockstep.Grid(len(across), len(down)), k.View(), rows, cols, p.length, onDiagonal)
}

func download(ctx context.Context, s *lockstep.Stream, m linalg.Matrix[float64]) (*mat.Dense, error) {
	g, err := linalg.Download(ctx, s, m)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(g.Rows, g.Cols, g.Data), nil
}
