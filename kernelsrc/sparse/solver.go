package sparse

import (
	"cmp"
	"context"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// A solver is one call of [CG] or [BiCGSTAB]. A method's own residual drifts from the
// true one, so the solver works in cycles. Each starts from the true residual, and
// runs until the method believes that it is done.
type solver[F Float] struct {
	*job.Job
	ctx  context.Context
	name string
	opts Options
	a    Matrix[F]

	commonVectorsBuffers[F]
	partials *lockstep.Buffer[F]       // of a product
	sums     *lockstep.Buffer[pair[F]] // of a step's blocks
	scalars  *lockstep.Buffer[state[F]]

	method method[F]
	graph  *lockstep.Graph // of a few iterations
	normB  norm
}

// A precision has what depends on the element type.
type precision struct {
	epsilon, tolerance float64
	maxExponent        int // of a power of two whose inverse is normal too
}

func precisionOf[F Float]() precision {
	if _, single := any(F(0)).(float32); single {
		return precision{0x1p-23, 1e-4, 126}
	}
	return precision{0x1p-52, 1e-8, 1022}
}

func solve[F Float](ctx context.Context, name string, s *lockstep.Stream, x *lockstep.Buffer[F], a Matrix[F], b *lockstep.Buffer[F],
	opts Options, newMethod func(*solver[F]) method[F],
) (result Result, err error) {
	err = job.RunContext(ctx, name, s, func(j *job.Job) {
		fpmode.Do(func() {
			if !requireSystem(j, x, a, b, opts) {
				return
			}
			opts.Tolerance = cmp.Or(opts.Tolerance, precisionOf[F]().tolerance)
			opts.MaxIterations = cmp.Or(opts.MaxIterations, max(10*a.rows, 1000))
			v := &solver[F]{Job: j, ctx: ctx, name: name, opts: opts, a: a}
			v.commonVectorsBuffers = commonVectorsBuffers[F]{x: x, b: b, m: v.vector(), r: v.vector(), d: v.vector(), q: v.vector()}
			v.partials, v.sums = vectorPartials(j, a), job.Uninitialized[pair[F]](j, job.Pieces(a.rows, blockTerms))
			v.scalars, v.method = job.Scratch[state[F]](j, 1), newMethod(v)
			defer func() { j.Note(v.graph.Close()) }()

			var failure error
			if result, failure = v.run(); failure != nil {
				j.Note(&SolveError{result, failure}) // unless the stream has failed
			}
		})
	})
	return result, err
}

func requireSystem[F Float](j *job.Job, x *lockstep.Buffer[F], a Matrix[F], b *lockstep.Buffer[F], opts Options) bool {
	requireMatrix(j, a)
	j.Require(a.rows == a.cols, "a is %d×%d, and must be square", a.rows, a.cols)
	requireVector(j, "x", x, a, a.cols)
	requireVector(j, "b", b, a, a.rows)
	j.Require(!x.Overlaps(b), "x overlaps b")
	j.Require(!x.Overlaps(a.data.values), "x overlaps a")
	j.Require(opts.Tolerance >= 0 && opts.Tolerance <= math.MaxFloat64, "the tolerance is %v", opts.Tolerance)
	j.Require(opts.MaxIterations >= 0, "the limit is %d iterations", opts.MaxIterations)
	return j.Require(opts.Preconditioner == Jacobi || opts.Preconditioner == NoPreconditioner, "there is no preconditioner %d", opts.Preconditioner)
}

// run returns how far it came, and why that is not far enough.
func (v *solver[F]) run() (result Result, failure error) {
	// maxStalls is how many cycles may reach their target and leave the true residual no lower than it has been.
	const maxStalls = 3

	flaw := v.precondition()
	v.Note(lockstep.Fill(v.Stream, v.q, 0))
	if v.normB, _ = v.measure(); v.OK() && v.normB.scaled == 0 {
		v.Note(lockstep.Fill(v.Stream, v.x, 0))
		v.Note(v.Stream.Sync(v.ctx))
		return result, nil
	}
	least, stalls := math.Inf(1), 0
	for last, progressed := running, true; v.OK(); {
		mulVec(v.Job, v.q, v.a, v.x, v.partials)
		normR, sums := v.measure()
		result.Residual = normR.over(v.normB)
		if last == onTarget && result.Residual >= least {
			stalls++
		}
		least = min(least, result.Residual)
		switch {
		case result.Residual <= v.opts.Tolerance:
			return result, nil
		case last == notFinite || math.IsNaN(result.Residual):
			return result, ErrNotFinite
		case flaw != nil:
			return result, flaw
		case last == indefinite:
			return result, ErrNotPositiveDefinite
		case last == brokeDown && !progressed:
			return result, ErrBreakdown
		case result.Iterations == v.opts.MaxIterations || stalls == maxStalls:
			return result, ErrNoConvergence
		}
		s := v.cycle(sums, normR, result.Iterations)
		last, progressed, result.Iterations = s.status, s.iterations > result.Iterations, s.iterations
	}
	return result, nil
}

// precondition sets m, and returns what is wrong with it for this method.
func (v *solver[F]) precondition() error {
	if v.opts.Preconditioner == NoPreconditioner {
		v.Note(lockstep.Fill(v.Stream, v.m, 1))
		return nil
	}
	flaws := job.Scratch[uint32](v.Job, 2)
	v.Note(launchInvertDiagonal(v.Stream, lockstep.Grid(v.a.rows), v.m, flaws, v.a.data, v.b))
	switch found := job.Fetch(v.Job, flaws, 0, 2); {
	case found[0] != 0:
		return &linalg.ElementError{Row: int(^found[0]), Col: int(^found[0]), Err: ErrZeroDiagonal}
	case found[1] != 0 && v.method.definite:
		return &linalg.ElementError{Row: int(^found[1]), Col: int(^found[1]), Err: ErrNotPositiveDefinite}
	}
	return nil
}

// A norm is scaled × 2^exponent.
type norm struct {
	scaled   float64
	exponent int
}

func (n norm) over(d norm) float64 { return math.Ldexp(n.scaled/d.scaled, n.exponent-d.exponent) }

// measure sets r to b - q, scaled so that the mean of its magnitudes is near 1. It
// returns the norm, which is NaN unless r and x are finite, and the sums of scaleResidual.
func (v *solver[F]) measure() (norm, pair[F]) {
	sums, most := v.commonSums(findResidual, 0), precisionOf[F]().maxExponent
	size, exponent := float64(sums.a+sums.b), most
	if size <= math.MaxFloat64 {
		_, total := math.Frexp(size)
		_, rows := math.Frexp(float64(v.a.rows))
		exponent = min(max(total-rows, -most), most)
	}
	sums = v.commonSums(scaleResidual, F(math.Ldexp(1, -exponent)))
	if squares := float64(sums.b); squares <= math.MaxFloat64 && !math.IsNaN(size) {
		return norm{math.Sqrt(squares), exponent}, sums
	}
	return norm{scaled: math.NaN()}, sums
}

// cycle iterates from the residual that measure has left, and corrects x.
func (v *solver[F]) cycle(sums pair[F], normR norm, iterations int) state[F] {
	// A restart aims lower than it must, since rounding will undo some of its gain. Below
	// epsilon, the method's residual says nothing about the true one.
	p, gain := precisionOf[F](), v.opts.Tolerance/normR.over(v.normB)
	if iterations > 0 {
		gain /= 2
	}
	gain = max(gain, p.epsilon)
	s := state[F]{
		iterations: iterations, limit: v.opts.MaxIterations, sums: sums,
		squares: sums.b, target: F(gain * gain * float64(sums.b)), epsilon: F(p.epsilon), shadowNorm: kernel.Sqrt(sums.b),
	}
	v.method.start(&s)
	v.Note(lockstep.Write(v.Stream, v.scalars, []state[F]{s}))
	if v.graph == nil && v.OK() {
		v.record()
	}
	for s.status == running && v.OK() && v.Note(v.graph.Replay(v.Stream)) {
		if s = job.Fetch(v.Job, v.scalars, 0, 1)[0]; v.OK() && v.opts.Progress != nil {
			v.opts.Progress(Result{s.iterations, norm{math.Sqrt(float64(s.squares)), normR.exponent}.over(v.normB)})
		}
	}
	if v.OK() && s.status != notFinite {
		v.commonStep(correct, F(math.Ldexp(1, normR.exponent)))
	}
	return s
}

// record makes the graph. It takes a stream of its own for that, since one that is
// being recorded refuses the work of other goroutines.
func (v *solver[F]) record() {
	own, err := v.Stream.Device().NewStream()
	if !v.Note(err) {
		return
	}
	outer := v.Stream
	v.graph, err = own.WithContext(v.ctx).Within(v.name).Capture(func(s *lockstep.Stream) error {
		v.Stream = s
		for range iterationsPerGraph(s, v.a.rows+v.a.Values().Len()) {
			v.method.iterate()
		}
		return nil
	})
	v.Stream = outer
	v.Note(cmp.Or(err, own.Close()))
}

// iterationsPerGraph weighs the host's wait after each replay against the products
// that are wasted after the last iteration.
func iterationsPerGraph(s *lockstep.Stream, work int) int {
	switch {
	case interprets(s):
		return 1
	case s.Device().Info().Kind == backend.CPU:
		return min(1+(1<<16)/work, 3)
	}
	return min(1+(1<<27)/work, 16)
}

func (v *solver[F]) vector() *lockstep.Buffer[F] { return job.Uninitialized[F](v.Job, v.a.rows) }

func (v *solver[F]) blocks() lockstep.Shape { return lockstep.Grid(v.sums.Len() * blockCols) }

func (v *solver[F]) updateScalars(after step) {
	v.Note(launchUpdateScalars(v.Stream, lockstep.Grid(blockCols), after, v.scalars, v.sums))
}

func (v *solver[F]) commonStep(what step, scale F) {
	v.Note(launchCommonStep(v.Stream, v.blocks(), what, scale, v.sums, v.commonVectorsBuffers))
}

// commonSums takes a step, and waits for its sums.
func (v *solver[F]) commonSums(what step, scale F) pair[F] {
	if v.OK() {
		v.commonStep(what, scale)
		v.updateScalars(what)
	}
	return job.Fetch(v.Job, v.scalars, 0, 1)[0].sums
}
