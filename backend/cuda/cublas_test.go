package cuda_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend/cuda"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// A toolkitLibrary is a library of the CUDA toolkit, as another binding uses it.
type toolkitLibrary struct {
	t *testing.T
	ffi.Binder
}

func openToolkitLibrary(t *testing.T, name string) *toolkitLibrary {
	lib, err := ffi.Open(filepath.Join(cuda.Toolkit(), "lib64", name), name)
	if err != nil {
		t.Skip(err)
	}
	return &toolkitLibrary{t, ffi.Binder{Library: lib}}
}

//go:uintptrescapes
func (l *toolkitLibrary) call(name string, args ...uintptr) {
	l.t.Helper()
	if code := l.Required(name).Status(args...); code != 0 {
		l.t.Fatalf("%s: error %d", name, code)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

const rampKernel = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func ramp(t kernel.Thread, x []float32, period int) { x[t.X()] += float32(t.X() % period) }
`

// Our kernels run before and after cuBLAS's with no wait between. One operand is
// a slice of our memory, and the result lies in the CUDA runtime's. The stream
// is ours first, and then the runtime's.
func TestCuBLAS(t *testing.T) {
	const n = 96
	dev := devicetest.Open(t, "cuda")
	cudart, cublas := openToolkitLibrary(t, "libcudart.so"), openToolkitLibrary(t, "libcublas.so")
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blas, theirMemory, theirStream uintptr
	cublas.call("cublasCreate_v2", uintptr(unsafe.Pointer(&blas)))
	defer cublas.call("cublasDestroy_v2", blas)
	cudart.call("cudaMalloc", uintptr(unsafe.Pointer(&theirMemory)), 4*n*n)
	defer cudart.call("cudaFree", theirMemory)
	cudart.call("cudaStreamCreate", uintptr(unsafe.Pointer(&theirStream)))
	defer cudart.call("cudaStreamDestroy", theirStream)

	ramp := must(must(dev.Build(t.Context(), lockstep.GoSource("ramp.go", rampKernel)))(t).Kernel("ramp"))(t)
	c := must(lockstep.Adopt[float32](dev, theirMemory, n*n))(t)
	defer c.Close()
	adopted := must(dev.AdoptStream(theirStream))(t)
	defer adopted.Close()

	want := make([]float32, n*n) // in columns; every sum is a small integer
	for i := range want {
		want[i] = float32(i % 3)
		for k := range n {
			want[i] += float32((k*n + i%n) % 7 * ((i/n*n + k) % 5))
		}
	}
	for _, s := range []*lockstep.Stream{dev.Stream(), adopted} {
		a := must(lockstep.Alloc[float32](s, n*n))(t)
		b := must(must(lockstep.Alloc[float32](s, n*n+4))(t).Slice(4, n*n+4))(t)
		address := func(x *lockstep.Buffer[float32]) uintptr {
			handle, offset := x.Handle()
			return handle + uintptr(offset)
		}
		launch := func(x *lockstep.Buffer[float32], period int) {
			must(0, ramp.Launch(s, lockstep.Grid(n*n), x, period))(t)
		}

		launch(a, 7)
		launch(b, 5)
		one, zero := float32(1), float32(0)
		cublas.call("cublasSetStream_v2", blas, s.Handle())
		cublas.call("cublasSgemm_v2", blas, 0, 0, n, n, n,
			uintptr(unsafe.Pointer(&one)), address(a), n, address(b), n, uintptr(unsafe.Pointer(&zero)), address(c), n)
		launch(c, 3)
		if got := must(lockstep.Download(t.Context(), s, c))(t); !slices.Equal(got, want) {
			t.Errorf("the product starts with %v, want %v", got[:8], want[:8])
		}
		runtime.KeepAlive([]*lockstep.Buffer[float32]{a, b})
	}
}
