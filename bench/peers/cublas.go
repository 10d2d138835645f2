package peers

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
)

// LoadCuBLAS loads the toolkit's cuBLAS and cuSOLVER, to queue work on s. In their
// default modes, which these are, they multiply float32s as such and not as TF32.
func LoadCuBLAS(s *lockstep.Stream) (*BLAS, error) {
	const toolkit = "/usr/local/cuda/lib64/"
	blas, errBLAS := loadCUDALibrary(s, "cublasCreate_v2", "cublasSetStream_v2",
		"libcublas.so", toolkit+"libcublas.so", "libcublas.so.13", "libcublas.so.12")
	solver, errSolver := loadCUDALibrary(s, "cusolverDnCreate", "cusolverDnSetStream",
		"libcusolver.so", toolkit+"libcusolver.so", "libcusolver.so.12", "libcusolver.so.11")
	if err := errors.Join(errBLAS, errSolver); err != nil {
		return nil, err
	}
	b := &BLAS{Name: "cuBLAS", batches: true}
	words := func(session uintptr, p Precision, args []any) []uintptr {
		words := append(make([]uintptr, 0, len(b.cells)), session)
		for i, arg := range args {
			switch arg := arg.(type) {
			case int:
				words = append(words, uintptr(arg))
			case option:
				words = append(words, arg.number)
			case scalar:
				words = append(words, b.reference(i, arg.bits(p)))
			case uintptr:
				words = append(words, arg)
			}
		}
		return words
	}
	b.call = func(p Precision, routine string, args ...any) error {
		if routine != stridedBatched {
			routine += "_v2"
		}
		return blas.callCUDA("cublas"+strings.ToUpper(string(p))+routine, words(blas.session, p, args)...)
	}
	b.MulInt8 = func(dst uintptr, x, y Matrix) error {
		// CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I and CUBLAS_GEMM_DEFAULT
		const int8s, int32s, computeInt32, anyAlgorithm = 3, 10, 72, ^uintptr(0)
		opX, strideX := x.layout()
		opY, strideY := y.layout()
		return blas.callCUDA("cublasGemmEx", blas.session, opY.number, opX.number, uintptr(y.Cols), uintptr(x.Rows), uintptr(x.Cols),
			b.reference(0, 1), y.Address, int8s, uintptr(strideY), x.Address, int8s, uintptr(strideX),
			b.reference(1, 0), dst, int32s, uintptr(y.Cols), computeInt32, anyAlgorithm)
	}
	var work *lockstep.Buffer[float64] // kept between calls
	b.lapack = func(p Precision, routine string, args ...any) error {
		name, all := "cusolverDn"+strings.ToUpper(string(p))+routine, words(solver.session, p, args)
		const matrixEnd = 5 // a factorisation's workspace goes by the arguments up to here, and follows them
		var length uintptr
		if routine == "potrf" || routine == "getrf" {
			if err := solver.callCUDA(name+"_bufferSize", append(all[:matrixEnd:matrixEnd], b.reference(0, 0))...); err != nil {
				return err
			}
			length = uintptr(b.cells[0])
		}
		// The last element takes the status, which the comparison of results would show too.
		if work.Len() <= int(length) {
			larger, err := lockstep.Alloc[float64](s, int(length)+1)
			if err != nil {
				return err
			}
			work = larger
		}
		switch routine {
		case "potrf":
			all = append(all, Address(work), length)
		case "getrf":
			all = slices.Insert(all, matrixEnd, Address(work))
		}
		return solver.callCUDA(name, append(all, Address(work)+8*length)...)
	}
	return b, nil
}
