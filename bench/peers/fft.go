package peers

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lockstep-go/lockstep"
)

// An FFT is cuFFT or FFTW.
type FFT struct {
	Name string
	// Plan returns a function that runs or queues the transform, and one that frees it.
	// Planning may overwrite both arrays.
	Plan func(t Transform, dst, src uintptr) (run func() error, free func(), err error)
}

// A Transform is a batch of forward transforms, out of place.
type Transform struct {
	Precision Precision
	Shape     []int
	Batch     int
	Real      bool
}

// lengths returns the shape as C's ints, and the elements in one array of src and of dst.
func (t Transform) lengths() (shape []int32, src, dst int32) {
	src = 1
	for _, n := range t.Shape {
		shape, src = append(shape, int32(n)), src*int32(n)
	}
	if last := shape[len(shape)-1]; t.Real {
		return shape, src, src / last * (last/2 + 1)
	}
	return shape, src, src
}

// LoadCuFFT loads the toolkit's cuFFT, to queue work on s.
func LoadCuFFT(s *lockstep.Stream) (*FFT, error) {
	l, err := loadInContext(s, "libcufft.so", "/usr/local/cuda/lib64/libcufft.so", "libcufft.so.12", "libcufft.so.11")
	if err != nil {
		return nil, err
	}
	var planMany func(plan *int32, rank int32, n, inEmbed *int32, inStride, inDistance int32, outEmbed *int32, outStride, outDistance, kind, batch int32) int32
	if bind(l.library, &planMany, "cufftPlanMany"); l.err != nil {
		return nil, l.err
	}
	type variant struct {
		precision Precision
		real      bool
	}
	kinds := map[variant]struct {
		code int32
		exec string
	}{
		{"s", false}: {0x29, "cufftExecC2C"}, {"s", true}: {0x2a, "cufftExecR2C"},
		{"d", false}: {0x69, "cufftExecZ2Z"}, {"d", true}: {0x6a, "cufftExecD2Z"},
	}
	return &FFT{"cuFFT", func(t Transform, dst, src uintptr) (func() error, func(), error) {
		const forward = ^uintptr(0) // -1
		var handle int32
		kind := kinds[variant{t.Precision, t.Real}]
		shape, in, out := t.lengths()
		err := l.inContext(func() error {
			return status("cufftPlanMany", planMany(&handle, int32(len(shape)), &shape[0], nil, 1, in, nil, 1, out, kind.code, int32(t.Batch)))
		})
		if err != nil {
			return nil, nil, err
		}
		args := []uintptr{uintptr(handle), src, dst}
		if !t.Real {
			args = append(args, forward)
		}
		free := func() { _ = l.callCUDA("cufftDestroy", args[0]) } // the row is done, whatever this says
		return func() error { return l.callCUDA(kind.exec, args...) }, free, l.callCUDA("cufftSetStream", args[0], s.Handle())
	}}, nil
}

// An fftw is FFTW for one precision.
type fftw struct {
	*library
	complex func(rank int32, n *int32, batch int32, in, inEmbed uintptr, inStride, inDistance int32, out, outEmbed uintptr, outStride, outDistance, sign int32, flags uint32) uintptr
	real    func(rank int32, n *int32, batch int32, in, inEmbed uintptr, inStride, inDistance int32, out, outEmbed uintptr, outStride, outDistance int32, flags uint32) uintptr
	execute func(plan uintptr)
	destroy func(plan uintptr)
}

func loadFFTW(folder, prefix string, seconds float64) (*fftw, error) {
	// The library for threads brings the main one with it.
	l, err := load(filepath.Join(folder, "lib"+strings.Replace(prefix, "fftw", "fftw3", 1)+"threads.so.3"))
	if err != nil {
		return nil, err
	}
	var (
		initThreads  func() int32
		setThreads   func(int32)
		setTimeLimit func(float64)
	)
	f := &fftw{library: l}
	l.prefix = prefix
	bind(l, &initThreads, "init_threads")
	bind(l, &setThreads, "plan_with_nthreads")
	bind(l, &setTimeLimit, "set_timelimit")
	bind(l, &f.complex, "plan_many_dft")
	bind(l, &f.real, "plan_many_dft_r2c")
	bind(l, &f.execute, "execute")
	bind(l, &f.destroy, "destroy_plan")
	if l.err != nil {
		return nil, l.err
	}
	if initThreads() == 0 {
		return nil, errors.New("it cannot start threads")
	}
	setThreads(int32(runtime.GOMAXPROCS(0)))
	setTimeLimit(seconds)
	return f, nil
}

// LoadFFTW loads FFTW 3 from a folder, or if that is empty from the system's. It gives it as
// many threads as Go has, and some seconds for each plan, which it finds with FFTW_MEASURE.
func LoadFFTW(folder string, seconds float64) (*FFT, error) {
	single, errSingle := loadFFTW(folder, "fftwf_", seconds)
	double, errDouble := loadFFTW(folder, "fftw_", seconds)
	if err := errors.Join(errSingle, errDouble); err != nil {
		return nil, err
	}
	return &FFT{"FFTW", func(t Transform, dst, src uintptr) (func() error, func(), error) {
		const forward, measure = -1, 0
		f := map[Precision]*fftw{"s": single, "d": double}[t.Precision]
		shape, in, out := t.lengths()
		var plan uintptr
		if rank, batch := int32(len(shape)), int32(t.Batch); t.Real {
			plan = f.real(rank, &shape[0], batch, src, 0, 1, in, dst, 0, 1, out, measure)
		} else {
			plan = f.complex(rank, &shape[0], batch, src, 0, 1, in, dst, 0, 1, out, forward, measure)
		}
		if plan == 0 {
			return nil, nil, fmt.Errorf("FFTW has no plan for %v", t.Shape)
		}
		return func() error { f.execute(plan); return nil }, func() { f.destroy(plan) }, nil
	}}, nil
}
