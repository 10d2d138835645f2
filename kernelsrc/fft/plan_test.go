package fft_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
)

func failure[T any](_ T, err error) error { return err }

func ramp[T any](n int, of func(x float32) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = of(float32(i*i%101) - 50)
	}
	return x
}

func asComplex(x float32) complex64 { return complex(x, x*x/64) }

func TestDefinitionInThreeDimensions(t *testing.T) {
	const a, b, c = 3, 67, 2
	ctx, s := t.Context(), fft.CPU(t)
	x := ramp(a*b*c, func(x float32) complex128 { return complex128(asComplex(x)) })
	y := must(lockstep.Upload(s, x))
	must(0, must(fft.NewPlan[complex128](ctx, s, a, b, c)).WithNorm(fft.NormOrtho).Inverse(s, y, y))
	for k, got := range must(lockstep.Download(ctx, s, y)) {
		var want complex128
		for j, v := range x {
			turns := float64(j/(b*c)*(k/(b*c))%a)/a + float64(j/c%b*(k/c%b)%b)/b + float64(j*k%c)/c
			want += v * cmplx.Rect(1/math.Sqrt(a*b*c), 2*math.Pi*turns)
		}
		if !(cmplx.Abs(got-want) < 1e-11) {
			t.Fatalf("element %d is %v, want %v", k, got, want)
		}
	}
}

func TestBuffersMayOverlap(t *testing.T) {
	const n = 600
	ctx, s := t.Context(), fft.CPU(t)
	x := ramp(4*n+8, func(x float32) float32 { return x })
	whole, half := must(fft.NewPlan[complex64](ctx, s, n)), must(fft.NewRealPlan[float32, complex64](ctx, s, n))
	view := func(b *lockstep.Buffer[float32], at, n int) *lockstep.Buffer[complex64] {
		return must(lockstep.Reinterpret[complex64](must(b.Slice(at, at+2*n))))
	}
	for name, transform := range map[string]func(dst, src *lockstep.Buffer[float32], at int) error{
		"complex": func(dst, src *lockstep.Buffer[float32], at int) error {
			return whole.Forward(s, view(dst, at, 2*n), view(src, 2, 2*n))
		},
		"real": func(dst, src *lockstep.Buffer[float32], at int) error {
			return half.Forward(s, view(dst, at, n+2), must(src.Slice(2, 2+2*n)))
		},
		"real inverse": func(dst, src *lockstep.Buffer[float32], at int) error {
			return half.Inverse(s, must(dst.Slice(at, at+2*n)), view(src, 2, n+2))
		},
	} {
		for at := range 5 {
			dst, src := must(lockstep.Upload(s, x)), must(lockstep.Upload(s, x))
			must(0, errors.Join(transform(dst, src, at), transform(src, src, at)))
			if !slices.Equal(must(lockstep.Download(ctx, s, dst)), must(lockstep.Download(ctx, s, src))) {
				t.Errorf("%s: an overlap at %d changes the result", name, at)
			}
		}
	}
}

// The batch is large enough for the CPU to take it in pieces, and by other passes than one array.
func TestResultsDoNotDependOnBatchOrStream(t *testing.T) {
	const n = 1000
	ctx, s := t.Context(), fft.CPU(t)
	dev, count := s.Device(), s.Device().Info().Units*140+3
	p, x := must(fft.NewPlan[complex64](ctx, s, n)), ramp(count*n, asComplex)
	all := must(lockstep.Upload(s, x))
	must(0, p.Forward(s, all, all))
	want := must(lockstep.Download(ctx, s, all))
	var wg sync.WaitGroup
	for _, i := range []int{0, 9, count / 2, count - 1} {
		wg.Go(func() {
			s := must(dev.NewStream())
			one := must(lockstep.Upload(s, x[i*n:][:n]))
			if err := p.Forward(s, one, one); err != nil || !slices.Equal(must(lockstep.Download(ctx, s, one)), want[i*n:][:n]) {
				t.Errorf("array %d alone: %v, or other bits", i, err)
			}
		})
	}
	wg.Wait()
}

func TestPlansIgnoreTheThreadsMode(t *testing.T) {
	ctx, s := t.Context(), fft.CPU(t)
	run := func() []complex64 {
		x := must(lockstep.Upload(s, ramp(3*67, asComplex)))
		must(0, must(fft.NewPlan[complex64](ctx, s, 3, 67)).WithNorm(fft.NormOrtho).Forward(s, x, x))
		return must(lockstep.Download(ctx, s, x))
	}
	want := run()
	fpmode.Do(func() {
		towardZero := map[string]fpmode.Mode{"amd64": 3 << 13, "arm64": 3 << 22}
		fpmode.Set(fpmode.Default | towardZero[runtime.GOARCH])
		if !slices.Equal(run(), want) {
			t.Error("the rounding mode changes the result")
		}
	})
}

func TestClosing(t *testing.T) {
	ctx, dev := t.Context(), devicetest.Open(t, "cpu")
	s := dev.Stream()
	for _, n := range []int{1, 67} {
		x := must(lockstep.Alloc[complex64](s, n))
		defer x.Close()
		before := dev.Memory().InUse
		p := must(fft.NewPlan[complex64](ctx, s, n))
		if err := errors.Join(p.Forward(s, x, x), p.WithNorm(fft.NormOrtho).Close(), p.Close(), s.Sync(ctx)); err != nil {
			t.Errorf("closing with work queued: %v", err)
		}
		if err := p.Forward(s, x, x); !errors.Is(err, lockstep.ErrClosed) {
			t.Errorf("a closed plan: got %v, want ErrClosed", err)
		}
		if after := dev.Memory().InUse; after != before {
			t.Errorf("a closed plan leaves %d bytes in use", after-before)
		}
	}
	p, x := must(fft.NewPlan[complex64](ctx, s, 8)), must(lockstep.Alloc[complex64](s, 8))
	g := must(s.Capture(func(s *lockstep.Stream) error { return p.Forward(s, x, x) }))
	if err := errors.Join(p.Close(), g.Replay(s)); !errors.Is(err, lockstep.ErrClosed) {
		t.Errorf("a graph with a closed plan: got %v, want ErrClosed", err)
	}
	half := must(fft.NewRealPlan[float32, complex64](ctx, s, 8))
	if err := errors.Join(dev.Close(), half.Close(), (*fft.Plan[complex64])(nil).Close(), new(fft.Plan[complex64]).Close(), new(fft.RealPlan[float32, complex64]).Close()); err != nil {
		t.Errorf("closing after the device, or no plan: %v", err)
	}
}

func TestPlanningGivesUp(t *testing.T) {
	dev := devicetest.Open(t, "cpu", lockstep.MemoryLimit(1<<16))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := fft.NewPlan[complex64](ended, dev.Stream(), 1<<30-1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if _, err := fft.NewPlan[complex64](t.Context(), dev.Stream(), 1<<15); !errors.Is(err, lockstep.ErrOutOfMemory) || dev.Memory().InUse != 0 {
		t.Errorf("got %v with %d bytes left in use, want ErrOutOfMemory", err, dev.Memory().InUse)
	}
}

func TestBadInput(t *testing.T) {
	ctx, s, other := t.Context(), fft.CPU(t), devicetest.Open(t, "cpu").Stream()
	p, half := must(fft.NewPlan[complex64](ctx, s, 2, 3)), must(fft.NewRealPlan[float32, complex64](ctx, s, 6))
	six, seven, reals := must(lockstep.Alloc[complex64](s, 6)), must(lockstep.Alloc[complex64](s, 7)), must(lockstep.Alloc[float32](s, 6))
	inGraph := func(s *lockstep.Stream) error { return failure(fft.NewPlan[complex64](ctx, s, 4)) }
	for want, err := range map[string]error{
		"has 0 axes":                           failure(fft.NewPlan[complex64](ctx, s)),
		"has 4 axes":                           failure(fft.NewPlan[complex64](ctx, s, 1, 1, 1, 1)),
		"[4 -1] has a negative length":         failure(fft.NewPlan[complex128](ctx, s, 4, -1)),
		"more than 1073741824 elements":        failure(fft.NewPlan[complex64](ctx, s, 1<<20, 0, 1<<60)),
		"parts of a complex64 are not float64": failure(fft.NewRealPlan[float64, complex64](ctx, s, 4)),
		"a wait":                               failure(s.Capture(inGraph)),
		"[2 3] takes a multiple of 6":          p.Forward(s, seven, seven),
		"[0] takes a multiple of 0":            must(fft.NewPlan[complex64](ctx, s, 0)).Forward(s, six, six),
		"dst has 7 elements, and must have 6":  p.Inverse(s, seven, six),
		"dst has 6 elements, and must have 4":  half.Forward(s, six, reals),
		"[6] takes a multiple of 4":            half.Inverse(s, reals, six),
		"no norm 3":                            p.WithNorm(3).Forward(s, six, six),
		"stream and the plan are of different": p.Forward(other, six, six),
		"src and the stream are of different":  p.Forward(s, six, must(lockstep.Alloc[complex64](other, 6))),
		"read-only":                            p.Forward(s, six.ReadOnly(), six),
		"dst is nil":                           p.Forward(s, nil, six),
		"src is nil":                           half.Forward(s, six, nil),
		"the stream is nil":                    p.Forward(nil, six, six),
		"NewPlan: invalid argument: the strea": failure(fft.NewPlan[complex64](ctx, nil, 4)),
		"Forward: invalid argument: the plan":  (*fft.Plan[complex64])(nil).WithNorm(fft.NormOrtho).Forward(s, six, six),
		"Inverse: invalid argument: the plan":  new(fft.RealPlan[float32, complex64]).Inverse(s, reals, six),
	} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}
