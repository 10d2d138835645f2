package fft

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// Complex is the set of types that a spectrum can have.
type Complex interface{ complex64 | complex128 }

// MaxElements is the most elements in one array of a plan's shape. A batch can have more.
const MaxElements = 1 << 30

// A Norm says which direction is scaled, as NumPy's norm does.
type Norm int

// The norms, for an array of n elements.
const (
	NormBackward Norm = iota // the inverse is divided by n: the default
	NormOrtho                // both directions are divided by √n
	NormForward              // the forward transform is divided by n
)

// A Plan transforms complex arrays of one shape on one device. It never changes, so
// any number of goroutines and streams can use it at once.
type Plan[C Complex] struct {
	// One of the two is nil.
	single *transform[float32]
	double *transform[float64]

	*resources
	norm Norm
}

// NewPlan returns a plan for row-major arrays with one to three axes of any lengths.
// It waits for s, so a graph cannot hold it, but can hold the plan's transforms.
func NewPlan[C Complex](ctx context.Context, s *lockstep.Stream, shape ...int) (*Plan[C], error) {
	const name = "fft.NewPlan"
	if unsafe.Sizeof(C(0)) == 8 {
		t, err := newTransform[float32](ctx, name, s, shape, false, targetOf)
		if err != nil {
			return nil, err
		}
		return &Plan[C]{single: t, resources: t.resources}, nil
	}
	t, err := newTransform[float64](ctx, name, s, shape, false, targetOf)
	if err != nil {
		return nil, err
	}
	return &Plan[C]{double: t, resources: t.resources}, nil
}

// WithNorm returns the same plan, for transforms that are scaled another way. Closing either closes both.
func (p *Plan[C]) WithNorm(norm Norm) *Plan[C] {
	if p == nil {
		return nil
	}
	other := *p
	other.norm = norm
	return &other
}

// Forward queues the transform of each array in src, as NumPy's fftn makes it. Along
// an axis of length n, dst[k] is the sum of src[j]·exp(-2πi·jk/n).
//
// The buffers are equally long, and may be the same or overlap. An array's result does
// not depend on the others in the batch.
func (p *Plan[C]) Forward(s *lockstep.Stream, dst, src *lockstep.Buffer[C]) error {
	return p.run("fft.Plan.Forward", s, false, dst, src)
}

// Inverse undoes [Plan.Forward], as NumPy's ifftn does.
func (p *Plan[C]) Inverse(s *lockstep.Stream, dst, src *lockstep.Buffer[C]) error {
	return p.run("fft.Plan.Inverse", s, true, dst, src)
}

func (p *Plan[C]) run(name string, s *lockstep.Stream, inverse bool, dst, src *lockstep.Buffer[C]) error {
	return job.Run(name, s, func(j *job.Job) {
		switch {
		case !j.Require(p != nil, "the plan is nil"):
		case p.single != nil:
			apply(j, p.single, p.norm, inverse, dst, src)
		default:
			apply(j, p.double, p.norm, inverse, dst, src)
		}
	})
}

// Close frees the plan's tables. Work that is already queued is not affected, but a
// graph that uses the plan can be replayed only while that is open.
func (p *Plan[C]) Close() error {
	if p == nil {
		return nil
	}
	return p.close()
}

// A RealPlan is a [Plan] for real arrays. F and C are float32 and complex64, or float64
// and complex128.
//
// The spectrum of a real array is symmetric, so only half of it is kept. It has the
// array's shape, except that the last axis has n/2+1 elements in place of n.
type RealPlan[F Float, C Complex] struct {
	transform *transform[F]
	norm      Norm
}

// NewRealPlan is [NewPlan] for real arrays. The shape is theirs, not the spectrum's.
func NewRealPlan[F Float, C Complex](ctx context.Context, s *lockstep.Stream, shape ...int) (*RealPlan[F, C], error) {
	const name = "fft.NewRealPlan"
	if unsafe.Sizeof(C(0)) != 2*unsafe.Sizeof(F(0)) {
		return nil, fmt.Errorf("%s: %w: the parts of a %T are not %T", name, lockstep.ErrArgument, C(0), F(0))
	}
	t, err := newTransform[F](ctx, name, s, shape, true, targetOf)
	if err != nil {
		return nil, err
	}
	return &RealPlan[F, C]{transform: t}, nil
}

// WithNorm is like [Plan.WithNorm].
func (p *RealPlan[F, C]) WithNorm(norm Norm) *RealPlan[F, C] {
	if p == nil {
		return nil
	}
	return &RealPlan[F, C]{p.transform, norm}
}

// SpectrumLen returns the number of elements in the half spectrum of one array.
func (p *RealPlan[F, C]) SpectrumLen() int {
	if p == nil || p.transform == nil {
		return 0
	}
	return p.transform.spectrumParts / 2
}

// Forward queues the half spectrum of each array in src, as NumPy's rfftn makes it.
// The buffers may overlap.
func (p *RealPlan[F, C]) Forward(s *lockstep.Stream, dst *lockstep.Buffer[C], src *lockstep.Buffer[F]) error {
	return job.Run("fft.RealPlan.Forward", s, func(j *job.Job) {
		if j.Require(p != nil, "the plan is nil") {
			apply(j, p.transform, p.norm, false, dst, src)
		}
	})
}

// Inverse undoes [RealPlan.Forward], as NumPy's irfftn does. Unless dst overlaps src, it
// leaves src as it is. The last axis is transformed last. There it ignores the imaginary
// part of the first element, and if n is even that of the last.
func (p *RealPlan[F, C]) Inverse(s *lockstep.Stream, dst *lockstep.Buffer[F], src *lockstep.Buffer[C]) error {
	return job.Run("fft.RealPlan.Inverse", s, func(j *job.Job) {
		if j.Require(p != nil, "the plan is nil") {
			apply(j, p.transform, p.norm, true, dst, src)
		}
	})
}

// Close is like [Plan.Close].
func (p *RealPlan[F, C]) Close() error {
	if p == nil || p.transform == nil {
		return nil
	}
	return p.transform.close()
}
