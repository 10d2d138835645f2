package peers

import (
	"errors"
	"math"
	"unsafe"

	"github.com/lockstep-go/lockstep"
)

// CuSPARSE is NVIDIA's library for sparse matrices.
type CuSPARSE struct {
	cudaLibrary
	stream *lockstep.Stream
	cells  [3]uint64 // for what the library takes or returns by address: alpha, beta and a result
}

// LoadCuSPARSE loads the toolkit's cuSPARSE, to queue work on s. It needs CUDA 12.4 or later.
func LoadCuSPARSE(s *lockstep.Stream) (*CuSPARSE, error) {
	l, err := loadCUDALibrary(s, "cusparseCreate", "cusparseSetStream", "libcusparse.so", "/usr/local/cuda/lib64/libcusparse.so", "libcusparse.so.12")
	if err != nil {
		return nil, err
	}
	return &CuSPARSE{cudaLibrary: l, stream: s}, nil
}

// A CSR is a sparse matrix with 32-bit indexes, by the addresses of its parts.
type CSR struct {
	Rows, Cols, Entries     int
	Starts, Columns, Values uintptr
}

// A SparseProduct has been prepared once, and can be queued many times.
type SparseProduct struct {
	Queue    func() error
	cleanups []func() error
}

// Close frees what the library made for p.
func (p *SparseProduct) Close() (err error) {
	for _, cleanup := range p.cleanups {
		err = errors.Join(err, cleanup())
	}
	return err
}

// Values of cusparse.h and library_types.h.
const (
	cudaR32F, cudaR64F         = 0, 1
	index32I, indexBaseZero    = 2, 0
	nonTranspose, orderRow     = 0, 2
	spmvDefault, spmmCSRByRows = 0, 6 // CUSPARSE_SPMM_CSR_ALG2 is the one for row-major operands
)

// Prepare returns the product y = ax, where x and y are row-major and have the given
// width. The library analyses a beforehand, as Lockstep does when it uploads one.
func (c *CuSPARSE) Prepare(precision Precision, y uintptr, a CSR, x uintptr, width int) (*SparseProduct, error) {
	cell := func(i int) uintptr { return uintptr(unsafe.Pointer(&c.cells[i])) }
	one, typ := math.Float64bits(1), uintptr(cudaR64F)
	if precision == PrecisionOf[float32]() {
		one, typ = uint64(math.Float32bits(1)), cudaR32F
	}
	p := new(SparseProduct)
	var failure error
	describe := func(create, destroy string, args ...uintptr) uintptr {
		err := c.callCUDA(create, append([]uintptr{cell(2)}, args...)...)
		descriptor := uintptr(c.cells[2])
		if failure = errors.Join(failure, err); err == nil {
			p.cleanups = append(p.cleanups, func() error { return c.callCUDA(destroy, descriptor) })
		}
		return descriptor
	}
	dense := func(address uintptr, rows int) uintptr {
		if width == 1 {
			return describe("cusparseCreateDnVec", "cusparseDestroyDnVec", uintptr(rows), address, typ)
		}
		return describe("cusparseCreateDnMat", "cusparseDestroyDnMat", uintptr(rows), uintptr(width), uintptr(width), address, typ, orderRow)
	}
	matrix := describe("cusparseCreateCsr", "cusparseDestroySpMat",
		uintptr(a.Rows), uintptr(a.Cols), uintptr(a.Entries), a.Starts, a.Columns, a.Values, index32I, index32I, indexBaseZero, typ)

	routine, args, algorithm := "cusparseSpMV", []uintptr{c.session, nonTranspose}, uintptr(spmvDefault)
	if width > 1 {
		routine, args, algorithm = "cusparseSpMM", append(args, nonTranspose), spmmCSRByRows
	}
	args = append(args, cell(0), matrix, dense(x, a.Cols), cell(1), dense(y, a.Rows), typ, algorithm, 0)
	call := func(name string, last uintptr) error {
		c.cells[0], args[len(args)-1] = one, last
		return c.callCUDA(name, args...)
	}
	if failure == nil {
		failure = call(routine+"_bufferSize", cell(2))
	}
	var work *lockstep.Buffer[byte]
	if failure == nil {
		work, failure = lockstep.Alloc[byte](c.stream, int(c.cells[2])+1)
	}
	if failure == nil {
		p.cleanups = append(p.cleanups, work.Close)
		failure = call(routine+"_preprocess", Address(work))
	}
	if failure != nil {
		return nil, errors.Join(failure, p.Close())
	}
	p.Queue = func() error { return call(routine, Address(work)) }
	return p, nil
}
