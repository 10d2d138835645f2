// Package peers has what the benchmarks compare Lockstep with, besides plain Go:
// hand-written baselines of the kernels in CUDA C++ and OpenCL C, CUB,
// cuBLAS, cuSOLVER, cuSPARSE, cuFFT, OpenBLAS, FFTW, CuPy and SciPy, and the CUDA driver as C calls it. All are built or loaded
// at run time, without cgo, and the error for one that is missing says why.
//
// Of Lockstep, it imports the root package and backend.
package peers
