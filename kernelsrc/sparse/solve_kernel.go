package sparse

import "github.com/lockstep-go/lockstep/kernel"

// A cycle solves ad = r for a correction d, starting from zero. Its scalars stay on
// the device, and once they say that it is over, no step changes them or d. So it
// does not matter how many more steps the host has queued.

// A step is one pass over the vectors. Those that take sums are followed by a launch
// of updateScalars.
type step uint8

const (
	findResidual  step = iota // r = b - q
	scaleResidual             // and start a cycle
	correct                   // x += d

	cgDirection
	cgAlpha
	cgUpdate

	bicgDirection
	bicgAlpha
	bicgHalfway
	bicgOmega
	bicgUpdate
)

// A status says whether a cycle is over, and why.
type status uint8

const (
	running status = iota
	onTarget
	outOfIterations
	brokeDown
	indefinite
	notFinite
)

// A state has the scalars of a cycle.
type state[F Float] struct {
	status            status
	iterations, limit int

	sums                    pair[F] // of the last step that took any
	rho, alpha, beta, omega F
	squares, target         F // r·r, and the value at which to stop
	epsilon, shadowNorm     F // for telling a breakdown
}

// invertDiagonal sets m to the Jacobi preconditioner of a. It leaves the complement of
// the first row whose diagonal is zero in flaws[0], and negative in flaws[1].
//
//lockstep:kernel name=launchInvertDiagonal types=float32 types=float64
func invertDiagonal[F Float](t kernel.Thread, m []F, flaws []uint32, a csr[F], b []F) {
	i := t.X()
	lo, hi := int(a.starts[i]), int(a.starts[i+1])
	var d F
	if k := lo + below(a.columns[lo:hi], i); k < hi && int(a.columns[k]) == i {
		d = a.values[k]
	} else if lo == hi && b[i] == 0 {
		d = 1 // the equation is 0 = 0
	}
	if d == 0 {
		kernel.AtomicMax(&flaws[0], ^uint32(i))
	} else if d < 0 {
		kernel.AtomicMax(&flaws[1], ^uint32(i))
	}
	m[i] = 1 / d
}

// commonVectors are those of every method. m is the preconditioner's diagonal, and q takes products.
type commonVectors[F Float] struct{ x, b, m, r, d, q []F }

// commonStep does the work between cycles. During one, r and d are scaled by a power
// of two, so that their squares neither overflow nor underflow.
//
//lockstep:kernel name=launchCommonStep group=blockCols types=float32 types=float64
func commonStep[F Float](t kernel.Thread, what step, scale F, sums []pair[F], w commonVectors[F]) {
	sumBlock(t, sums, sweep(t, len(w.r), func(i int) (terms pair[F]) {
		switch what {
		case findResidual:
			r := w.b[i] - w.q[i]
			w.r[i], terms = r, pair[F]{kernel.Abs(r), 0 * w.x[i]} // the second is NaN unless x is finite
		case scaleResidual:
			r := scale * w.r[i]
			w.r[i], w.d[i], terms = r, 0, pair[F]{r * (w.m[i] * r), r * r}
		case correct:
			w.x[i] += scale * w.d[i]
		}
		return terms
	}))
}

// cgVectors has the direction p, and q = ap.
type cgVectors[F Float] struct{ m, r, d, p, q []F }

//lockstep:kernel name=launchCGStep group=blockCols types=float32 types=float64
func cgStep[F Float](t kernel.Thread, what step, scalars []state[F], sums []pair[F], w cgVectors[F]) {
	if scalars[0].status != running {
		return
	}
	alpha, beta := scalars[0].alpha, scalars[0].beta
	var column pair[F]
	switch n := len(w.r); what {
	case cgDirection:
		sweep(t, n, func(i int) (none pair[F]) {
			w.p[i] = w.m[i]*w.r[i] + beta*w.p[i]
			return none
		})
		return
	case cgAlpha:
		column = sweep(t, n, func(i int) pair[F] { return pair[F]{a: w.p[i] * w.q[i]} })
	case cgUpdate:
		column = sweep(t, n, func(i int) pair[F] {
			d, r, m := w.d[i]+alpha*w.p[i], w.r[i]-alpha*w.q[i], w.m[i]
			w.d[i], w.r[i] = d, r
			return pair[F]{r * (m * r), r * r}
		})
	}
	sumBlock(t, sums, column)
}

// bicgVectors has the cycle's first residual as the shadow, the direction p, y = mp and
// v = ay. Halfway through an iteration, z = mr and q = az.
type bicgVectors[F Float] struct{ m, r, d, shadow, p, y, v, z, q []F }

//lockstep:kernel name=launchBiCGStep group=blockCols types=float32 types=float64
func bicgStep[F Float](t kernel.Thread, what step, scalars []state[F], sums []pair[F], w bicgVectors[F]) {
	if scalars[0].status != running {
		return
	}
	alpha, beta, omega := scalars[0].alpha, scalars[0].beta, scalars[0].omega
	var column pair[F]
	switch n := len(w.r); what {
	case bicgDirection:
		sweep(t, n, func(i int) (none pair[F]) {
			p := w.r[i] + beta*(w.p[i]-omega*w.v[i])
			w.p[i], w.y[i] = p, w.m[i]*p
			return none
		})
		return
	case bicgAlpha:
		column = sweep(t, n, func(i int) pair[F] { return pair[F]{w.shadow[i] * w.v[i], w.v[i] * w.v[i]} })
	case bicgHalfway:
		sweep(t, n, func(i int) (none pair[F]) {
			r := w.r[i] - alpha*w.v[i]
			w.r[i], w.z[i] = r, w.m[i]*r
			return none
		})
		return
	case bicgOmega:
		column = sweep(t, n, func(i int) pair[F] { return pair[F]{w.r[i] * w.q[i], w.q[i] * w.q[i]} })
	case bicgUpdate:
		column = sweep(t, n, func(i int) pair[F] {
			d, r, shadow := w.d[i]+(alpha*w.y[i]+omega*w.z[i]), w.r[i]-omega*w.q[i], w.shadow[i]
			w.d[i], w.r[i] = d, r
			return pair[F]{shadow * r, r * r}
		})
	}
	sumBlock(t, sums, column)
}

// updateScalars adds up the blocks' sums after a step, and computes what follows from them.
//
//lockstep:kernel name=launchUpdateScalars group=blockCols types=float32 types=float64
func updateScalars[F Float](t kernel.Thread, after step, scalars []state[F], sums []pair[F]) {
	sumAcross(t, sumColumn(t, 0, len(sums), func(i int) pair[F] { return sums[i] }), func(total pair[F]) {
		s := scalars[0]
		if s.sums = total; after > correct && s.status == running {
			s.status = s.advance(after, total.a, total.b)
		}
		scalars[0] = s
	})
}

// advance takes the two sums of a step.
func (s *state[F]) advance(after step, a, b F) status {
	if 0*a+0*b != 0 {
		return notFinite
	}
	switch after {
	case cgAlpha:
		if a <= 0 {
			return indefinite
		}
		s.alpha = s.rho / a
	case cgUpdate:
		s.beta, s.rho = a/s.rho, a
		return s.endIteration(b)
	case bicgAlpha:
		if s.orthogonal(a, b) {
			return brokeDown
		}
		s.alpha = s.rho / a
	case bicgOmega:
		if s.omega = 0; b > 0 { // or else r is zero already, or the method is stuck
			s.omega = a / b
		}
	case bicgUpdate:
		s.beta, s.rho = a/s.rho*(s.alpha/s.omega), a
		if next := s.endIteration(b); next != running || s.omega != 0 && !s.orthogonal(a, b) {
			return next
		}
		return brokeDown
	}
	return running
}

func (s *state[F]) endIteration(squares F) status {
	s.iterations, s.squares = s.iterations+1, squares
	switch {
	case squares <= s.target:
		return onTarget
	case s.iterations == s.limit:
		return outOfIterations
	}
	return running
}

// orthogonal reports whether a vector's dot product with the shadow is lost in rounding.
func (s *state[F]) orthogonal(dot, squares F) bool {
	return kernel.Abs(dot) <= s.epsilon*s.shadowNorm*kernel.Sqrt(squares)
}
