// Package gpu compares Go kernels, with their checks on, to a GPU's own limits
// and to the same kernels in CUDA C++:
//
//	go test -tags cuda,opencl -run - -bench . -benchtime 15x ./bench/gpu
//
// Each iteration times all sides on the device, one after the other, and the
// medians are reported. The peers in peers.cu need nvcc to build.
//
// The package has only benchmarks, and nothing imports it.
package gpu
