// CUB's routines, for calling from Go. Each queues its work on a stream and
// returns a cudaError_t.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

// Calls a routine in CUB's two steps. The scratch memory is kept between calls.
template <class Routine> static int with_scratch(Routine routine)
{
	static void *scratch;
	static size_t capacity;
	size_t size = 0;
	if (cudaError_t err = routine(nullptr, size))
		return err;
	if (size > capacity) {
		cudaFree(scratch);
		if (cudaError_t err = cudaMalloc(&scratch, size))
			return err;
		capacity = size;
	}
	return routine(scratch, size);
}

template <class T> static int scan(cudaStream_t s, T *dst, const T *x, int n)
{
	return with_scratch([&](void *scratch, size_t &size) { return cub::DeviceScan::InclusiveSum(scratch, size, x, dst, n, s); });
}

extern "C" int scan_float32(cudaStream_t s, float *dst, const float *x, int n) { return scan(s, dst, x, n); }
extern "C" int scan_uint32(cudaStream_t s, unsigned *dst, const unsigned *x, int n) { return scan(s, dst, x, n); }

extern "C" int sum_float32(cudaStream_t s, float *dst, const float *x, int n)
{
	return with_scratch([&](void *scratch, size_t &size) { return cub::DeviceReduce::Sum(scratch, size, x, dst, n, s); });
}

extern "C" int sort_uint32(cudaStream_t s, unsigned *dst, const unsigned *x, int n)
{
	return with_scratch([&](void *scratch, size_t &size) { return cub::DeviceRadixSort::SortKeys(scratch, size, x, dst, n, 0, 32, s); });
}
