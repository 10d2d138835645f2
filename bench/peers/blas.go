package peers

import (
	"math"
	"unsafe"
)

// A BLAS is cuBLAS with cuSOLVER, or OpenBLAS. Both take Fortran's arguments in
// Fortran's order, and read columns, so they see a matrix in rows as its transpose.
type BLAS struct {
	Name string

	// call takes ints, options, scalars, and addresses as uintptrs.
	call func(p Precision, routine string, args ...any) error
	// lapack takes the same, without the status at the end or any workspace.
	lapack func(p Precision, routine string, args ...any) error
	// batches is whether gemmStridedBatched is there. OpenBLAS gets a call for each item
	// instead: its own routine for batches crashes on small matrices in version 0.3.34.
	batches bool

	// MulInt8 sets the rows of int32s at dst to x times y. Only cuBLAS has it.
	MulInt8 func(dst uintptr, x, y Matrix) error

	cells [20]uint64 // for the arguments of one call that go by reference
}

const stridedBatched = "gemmStridedBatched"

// A Precision is the letter that starts a routine's name.
type Precision string

// PrecisionOf returns that of a Go type.
func PrecisionOf[F float32 | float64]() Precision {
	if unsafe.Sizeof(F(0)) == 4 {
		return "s"
	}
	return "d"
}

// An option is a letter in Fortran, and a number in cuBLAS.
type option struct {
	letter byte
	number uintptr
}

var (
	asIs, transposed = option{'N', 0}, option{'T', 1}
	lower, upper     = option{'L', 0}, option{'U', 1}
	onTheRight       = option{'R', 1}
	anyDiagonal      = option{'N', 0}
)

// A scalar is a float of the routine's precision.
type scalar float64

const zero, one scalar = 0, 1

func (s scalar) bits(p Precision) uint64 {
	if p == "s" {
		return uint64(math.Float32bits(float32(s)))
	}
	return math.Float64bits(float64(s))
}

// reference returns the address of a copy of a call's i-th argument.
func (b *BLAS) reference(i int, bits uint64) uintptr {
	b.cells[i] = bits
	return uintptr(unsafe.Pointer(&b.cells[i]))
}

// A Matrix lies at an address without gaps: in rows or, if it is transposed, in columns.
type Matrix struct {
	Address    uintptr
	Rows, Cols int
	Transposed bool
}

// layout returns how BLAS reads m's transpose.
func (m Matrix) layout() (op option, stride int) {
	if m.Transposed {
		return transposed, m.Rows
	}
	return asIs, m.Cols
}

// Mul sets the rows at dst to x times y.
func (b *BLAS) Mul(p Precision, dst uintptr, x, y Matrix) error {
	return b.MulAdd(p, dst, 1, x, y, 0)
}

// MulAdd is [BLAS.Mul], but sets dst to alpha times the product plus beta times dst.
func (b *BLAS) MulAdd(p Precision, dst uintptr, alpha float64, x, y Matrix, beta float64) error {
	opX, strideX := x.layout()
	opY, strideY := y.layout()
	return b.call(p, "gemm", opY, opX, y.Cols, x.Rows, x.Cols, scalar(alpha), y.Address, strideY, x.Address, strideX, scalar(beta), dst, y.Cols)
}

// MulBatch is [BLAS.Mul] for so many items, which follow one another without gaps.
func (b *BLAS) MulBatch(p Precision, items int, dst uintptr, x, y Matrix) error {
	if !b.batches {
		return b.mulEach(p, items, dst, x, y)
	}
	opX, strideX := x.layout()
	opY, strideY := y.layout()
	return b.call(p, stridedBatched, opY, opX, y.Cols, x.Rows, x.Cols, one, y.Address, strideY, y.Rows*y.Cols,
		x.Address, strideX, x.Rows*x.Cols, zero, dst, y.Cols, x.Rows*y.Cols, items)
}

func (b *BLAS) mulEach(p Precision, items int, dst uintptr, x, y Matrix) error {
	size := 8
	if p == "s" {
		size = 4
	}
	for range items {
		if err := b.Mul(p, dst, x, y); err != nil {
			return err
		}
		dst += uintptr(size * x.Rows * y.Cols)
		x.Address += uintptr(size * x.Rows * x.Cols)
		y.Address += uintptr(size * y.Rows * y.Cols)
	}
	return nil
}

// MulVec sets the vector at dst to a times the vector at x.
func (b *BLAS) MulVec(p Precision, dst uintptr, a Matrix, x uintptr) error {
	if a.Transposed {
		return b.call(p, "gemv", asIs, a.Rows, a.Cols, one, a.Address, a.Rows, x, 1, zero, dst, 1)
	}
	return b.call(p, "gemv", transposed, a.Cols, a.Rows, one, a.Address, a.Cols, x, 1, zero, dst, 1)
}

// SolveLower divides x, which is in rows, by the lower triangle of t, in place.
func (b *BLAS) SolveLower(p Precision, x, t Matrix) error {
	op, n := t.layout()
	triangle, vectorOp := upper, transposed
	if t.Transposed {
		triangle, vectorOp = lower, asIs
	}
	if x.Cols == 1 {
		return b.call(p, "trsv", triangle, vectorOp, anyDiagonal, n, t.Address, n, x.Address, 1)
	}
	return b.call(p, "trsm", onTheRight, triangle, op, anyDiagonal, x.Cols, n, one, t.Address, n, x.Address, x.Cols)
}

// Cholesky factors the symmetric matrix at a, n by n, in place. It leaves the lower
// triangle in columns, which is the form that both libraries are fastest at.
func (b *BLAS) Cholesky(p Precision, n int, a uintptr) error {
	return b.lapack(p, "potrf", lower, n, a, n)
}

// SolveCholesky solves for some columns at x in place, given the result of [BLAS.Cholesky].
func (b *BLAS) SolveCholesky(p Precision, n, columns int, x, l uintptr) error {
	return b.lapack(p, "potrs", lower, n, columns, l, n, x, n)
}

// LU factors the matrix at a, n by n and in columns, in place. It leaves n int32s at
// exchanges: for each row, the one that it was exchanged with, counted from 1.
func (b *BLAS) LU(p Precision, n int, a, exchanges uintptr) error {
	return b.lapack(p, "getrf", n, n, a, n, exchanges)
}

// SolveLU solves for some columns at x in place, given the results of [BLAS.LU].
func (b *BLAS) SolveLU(p Precision, n, columns int, x, lu, exchanges uintptr) error {
	return b.lapack(p, "getrs", asIs, n, columns, lu, n, exchanges, x, n)
}
