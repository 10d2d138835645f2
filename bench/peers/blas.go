package peers

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/lockstep-go/lockstep"
)

// CuBLAS is NVIDIA's BLAS, on one stream. In its default mode, which this is, it
// multiplies in float32 and not in TF32.
type CuBLAS struct {
	handle uintptr
	sgemm  func(handle uintptr, transA, transB, m, n, k int32, alpha *float32, a uintptr, lda int32, b uintptr, ldb int32, beta *float32, c uintptr, ldc int32) int32
}

// LoadCuBLAS loads the toolkit's cuBLAS.
func LoadCuBLAS(s *lockstep.Stream) (*CuBLAS, error) {
	l, err := load("libcublas.so", "/usr/local/cuda/lib64/libcublas.so", "libcublas.so.13", "libcublas.so.12")
	if err != nil {
		return nil, err
	}
	var create func(handle *uintptr) int32
	var setStream func(handle, stream uintptr) int32
	blas := new(CuBLAS)
	bind(l, &create, "cublasCreate_v2")
	bind(l, &setStream, "cublasSetStream_v2")
	bind(l, &blas.sgemm, "cublasSgemm_v2")
	if l.err != nil {
		return nil, l.err
	}
	if err := status("cublasCreate", create(&blas.handle)); err != nil {
		return nil, err
	}
	return blas, status("cublasSetStream", setStream(blas.handle, s.Handle()))
}

// Mul queues setting c to the product of a and b. All are n by n, in rows.
func (blas *CuBLAS) Mul(c, a, b *lockstep.Buffer[float32], n int) error {
	// cuBLAS reads columns, so it sees each matrix transposed.
	one, zero, side := float32(1), float32(0), int32(n)
	return status("cublasSgemm", blas.sgemm(blas.handle, 0, 0, side, side, side, &one, address(b), side, address(a), side, &zero, address(c), side))
}

// OpenBLAS is the library of that name, with as many threads as Go has.
type OpenBLAS struct {
	config, core func() string
	threads      func() int32
	sgemm        func(order, transA, transB, m, n, k int32, alpha float32, a *float32, lda int32, b *float32, ldb int32, beta float32, c *float32, ldc int32)
}

// LoadOpenBLAS loads a build with 32-bit integers: a system's, or the one in
// SciPy's wheels.
func LoadOpenBLAS(path string) (*OpenBLAS, error) {
	l, err := load(path)
	if err != nil {
		return nil, err
	}
	if _, err := findSymbol(l.handle, "scipy_cblas_sgemm"); err == nil {
		l.prefix = "scipy_"
	}
	var setThreads func(int32)
	blas := new(OpenBLAS)
	bind(l, &setThreads, "openblas_set_num_threads")
	bind(l, &blas.threads, "openblas_get_num_threads")
	bind(l, &blas.config, "openblas_get_config")
	bind(l, &blas.core, "openblas_get_corename")
	bind(l, &blas.sgemm, "cblas_sgemm")
	if l.err != nil {
		return nil, l.err
	}
	// On a processor that it does not know it falls back to its oldest kernel,
	// which is several times slower.
	if blas.core() == "Prescott" {
		return nil, errors.New("it does not recognise the processor: set OPENBLAS_CORETYPE")
	}
	setThreads(int32(runtime.GOMAXPROCS(0)))
	return blas, nil
}

func (blas *OpenBLAS) String() string {
	var version string
	_, _ = fmt.Sscanf(blas.config(), "OpenBLAS %s", &version) // only for show
	return fmt.Sprintf("OpenBLAS %s, on its %s kernel and %d threads", version, blas.core(), blas.threads())
}

// Mul sets c to the product of a and b. All are n by n, in rows.
func (blas *OpenBLAS) Mul(c, a, b []float32, n int) {
	const rowMajor, noTranspose = 101, 111
	side := int32(n)
	blas.sgemm(rowMajor, noTranspose, noTranspose, side, side, side, 1, &a[0], side, &b[0], side, 0, &c[0], side)
}
