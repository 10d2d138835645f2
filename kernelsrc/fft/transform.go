package fft

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A transform is a plan without its types and its norm. Both domains are buffers of
// parts: of real numbers, or of the real and imaginary parts of complex ones.
type transform[F Float] struct {
	*resources
	shape []int
	real  *realAxis[F]   // the last axis of a real transform
	axes  []operation[F] // the others
	// The parts in one array of each domain, and the arrays that go through the launches together.
	signalParts, spectrumParts, chunk int
}

// resources are what the copies of a plan share.
type resources struct {
	device *lockstep.Device
	tables []lockstep.AnyBuffer
	closed atomic.Bool
}

func (r *resources) close() error {
	if r == nil {
		return nil
	}
	r.closed.Store(true)
	var errs []error
	for _, table := range r.tables {
		errs = append(errs, table.Close())
	}
	return errors.Join(errs...)
}

// newTransform makes a plan's tables, and waits for them so that any stream can use them.
func newTransform[F Float](ctx context.Context, name string, s *lockstep.Stream, shape []int, isReal bool, targetFor targetChooser) (*transform[F], error) {
	t := &transform[F]{resources: &resources{device: s.Device()}, shape: slices.Clone(shape)}
	err := job.RunContext(ctx, name, s, func(j *job.Job) {
		if !j.RequireStream() || !requireShape(j, shape) {
			return
		}
		info := t.device.Info()
		b := &builder{Job: j, target: targetFor(info, int(unsafe.Sizeof(number[F]{}))), ctx: ctx, bufferBytes: info.MaxBufferBytes}
		fpmode.Do(func() { t.prepare(b, isReal) })
		if t.tables = b.tables; j.OK() {
			j.Note(j.Stream.Sync(ctx))
		}
	})
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	return t, nil
}

func requireShape(j *job.Job, shape []int) bool {
	j.Require(len(shape) >= 1 && len(shape) <= 3, "the shape has %d axes, and must have 1 to 3", len(shape))
	elements := 1
	for _, n := range shape {
		if j.Require(n >= 0, "the shape %v has a negative length", shape) &&
			j.Require(n <= MaxElements/elements, "the shape %v has more than %d elements", shape, MaxElements) {
			elements *= max(n, 1)
		}
	}
	return j.OK()
}

func (t *transform[F]) prepare(b *builder, isReal bool) {
	elements := product(t.shape)
	if elements == 0 {
		return
	}
	complexAxes, inner := t.shape, 1
	t.signalParts = 2 * elements
	if isReal {
		last := len(t.shape) - 1
		a := newRealAxis[F](b, t.shape[last])
		t.real, t.signalParts, complexAxes, inner = &a, elements, t.shape[:last], a.n/2+1
	}
	t.axes = make([]operation[F], len(complexAxes))
	for i, n := range slices.Backward(complexAxes) {
		t.axes[i] = newAxis[F](b, n, inner).run
		inner *= n
	}
	t.spectrumParts, t.chunk = 2*inner, max(b.chunk()/inner, 1)
	if whole := 2 * b.lanes; whole > 0 && t.chunk > whole {
		t.chunk -= t.chunk % whole // so that rows fill vectors
	}
}

// factor returns what a norm scales the transform along an axis of length n by.
func factor[F Float](norm Norm, inverse bool, n int) F {
	return fpmode.Get(func() F {
		switch {
		case norm == NormOrtho:
			return F(1 / math.Sqrt(float64(n)))
		case inverse == (norm == NormBackward):
			return F(1 / float64(n))
		default:
			return 1
		}
	})
}

// apply checks the arguments of Forward or Inverse, and queues the work.
func apply[F Float, D, S any](j *job.Job, t *transform[F], norm Norm, inverse bool, dst *lockstep.Buffer[D], src *lockstep.Buffer[S]) {
	if !j.Require(t != nil, "the plan is nil") || !j.RequireStream() {
		return
	}
	if t.closed.Load() {
		j.Note(fmt.Errorf("the plan: %w", lockstep.ErrClosed))
	}
	j.Require(norm >= NormBackward && norm <= NormForward, "there is no norm %d", int(norm))
	j.Require(j.Stream.Device() == t.device, "the stream and the plan are of different devices")
	dstParts, srcParts := t.spectrumParts, t.signalParts
	if inverse {
		dstParts, srcParts = srcParts, dstParts
	}
	to, dstEach := parts[F](j, "dst", dst, dstParts)
	from, srcEach := parts[F](j, "src", src, srcParts)
	count := src.Len() / max(srcEach, 1)
	j.Require(count*srcEach == src.Len(), "src has %d elements, and the shape %v takes a multiple of %d", src.Len(), t.shape, srcEach)
	j.Require(count*dstEach == dst.Len(), "dst has %d elements, and must have %d", dst.Len(), count*dstEach)
	if !j.OK() || count == 0 {
		return
	}
	if to.Overlaps(from) && (t.real != nil || !job.SameElement(to, 0, from, 0)) {
		apart := job.Uninitialized[F](j, from.Len())
		if j.OK() {
			j.Note(lockstep.Copy(j.Stream, apart, from))
		}
		from = apart
	}
	for lo := 0; lo < count && j.OK(); lo += t.chunk {
		hi := min(lo+t.chunk, count)
		j.Scope(func() {
			t.run(j, job.Slice(j, to, lo*dstParts, hi*dstParts), job.Slice(j, from, lo*srcParts, hi*srcParts), norm, inverse)
		})
	}
}

// parts returns a view of b's parts, and how many of its elements have n parts.
func parts[F Float, T any](j *job.Job, name string, b *lockstep.Buffer[T], n int) (view *lockstep.Buffer[F], elements int) {
	j.Require(b.Device() != nil, "%s is nil", name)
	j.Require(b.Device() == j.Stream.Device(), "%s and the stream are of different devices", name)
	return job.As[F](j, b), n * int(unsafe.Sizeof(F(0))) / int(unsafe.Sizeof(*new(T)))
}

// run transforms whole arrays. Dst is apart from src, or in a complex transform may be src.
func (t *transform[F]) run(j *job.Job, dst, src *lockstep.Buffer[F], norm Norm, inverse bool) {
	complexAxes := func(dst, src *numbers[F]) *numbers[F] {
		d := forward[F]()
		if inverse {
			d.sign = -1
		}
		for i, axis := range slices.Backward(t.axes) {
			d.scale = factor[F](norm, inverse, t.shape[i])
			axis(j, dst, src, d)
			src = dst
		}
		return src
	}
	switch {
	case t.real == nil:
		complexAxes(job.As[number[F]](j, dst), job.As[number[F]](j, src))
	case inverse:
		spectra := job.As[number[F]](j, src)
		if len(t.axes) > 0 {
			spectra = complexAxes(job.Uninitialized[number[F]](j, spectra.Len()), spectra)
		}
		t.real.inverse(j, dst, spectra, factor[F](norm, inverse, t.real.n))
	default:
		spectra := job.As[number[F]](j, dst)
		t.real.forward(j, spectra, src, factor[F](norm, inverse, t.real.n))
		complexAxes(spectra, spectra)
	}
}
