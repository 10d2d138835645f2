// CUB's routines, for calling from Go. Each queues its work on a stream and
// returns a cudaError_t.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#define CHECK(call) \
	if (int err = call) \
	return err

// Scratch memory, which is kept between calls.
struct Scratch {
	void *memory;
	size_t capacity;

	int reserve(size_t size)
	{
		if (size <= capacity)
			return 0;
		CHECK(cudaFree(memory));
		capacity = size;
		return cudaMalloc(&memory, size);
	}
};

static Scratch temporary, staging;

// Calls a routine in CUB's two steps.
#define RUN(routine, ...) \
	do { \
		size_t size = 0; \
		CHECK(routine(nullptr, size, __VA_ARGS__)); \
		CHECK(temporary.reserve(size)); \
		CHECK(routine(temporary.memory, size, __VA_ARGS__)); \
	} while (0)

template <class T> static int sum(cudaStream_t s, T *dst, const T *x, int n)
{
	RUN(cub::DeviceReduce::Sum, x, dst, n, s);
	return 0;
}

template <class T> static int scan(cudaStream_t s, T *dst, const T *x, int n)
{
	RUN(cub::DeviceScan::InclusiveSum, x, dst, n, s);
	return 0;
}

template <class T> static int sort(cudaStream_t s, T *dst, const T *x, int n)
{
	RUN(cub::DeviceRadixSort::SortKeys, x, dst, n, 0, 8 * sizeof(T), s);
	return 0;
}

template <class T> static __global__ void add_runs(T *dst, const unsigned *index, const T *sums, const int *runs)
{
	if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < *runs)
		dst[index[i]] += sums[i];
}

// Adds n values to the m elements of dst without atomics: it sorts them by the
// bits of their indexes that matter, and sums each run.
template <class T> static int scatter_add(cudaStream_t s, T *dst, const unsigned *index, const T *values, int n, int m)
{
	size_t room = (n + 63) / 64 * 64;
	CHECK(staging.reserve(2 * room * (sizeof(T) + sizeof(unsigned)) + sizeof(int)));
	T *sorted_values = (T *)staging.memory, *sums = sorted_values + room;
	unsigned *sorted_index = (unsigned *)(sums + room), *unique = sorted_index + room;
	int *runs = (int *)(unique + room), bits = 32 - __builtin_clz((m - 1) | 1);
	RUN(cub::DeviceRadixSort::SortPairs, index, sorted_index, values, sorted_values, n, 0, bits, s);
	RUN(cub::DeviceReduce::ReduceByKey, sorted_index, unique, sorted_values, sums, runs, cuda::std::plus<T>(), n, s);
	add_runs<<<(min(n, m) + 255) / 256, 256, 0, s>>>(dst, unique, sums, runs);
	return cudaGetLastError();
}

template <class T> static __global__ void add_atomically(T *dst, const unsigned *index, const T *values, int n)
{
	if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
		atomicAdd(&dst[index[i]], values[i]);
}

template <class T> static int scatter_atomics(cudaStream_t s, T *dst, const unsigned *index, const T *values, int n, int)
{
	add_atomically<<<(n + 255) / 256, 256, 0, s>>>(dst, index, values, n);
	return cudaGetLastError();
}

// Each routine is exported with the name of its type in Go, as in sum_float32.
#define EXPORT(routine, name, T) \
	extern "C" int routine##_##name(cudaStream_t s, T *dst, const T *x, int n) { return routine(s, dst, x, n); }
#define EXPORT_SCATTER(routine, name, T) \
	extern "C" int routine##_##name(cudaStream_t s, T *dst, const unsigned *index, const T *values, int n, int m) \
	{ \
		return routine(s, dst, index, values, n, m); \
	}
#define EXPORT_ALL(name, T) \
	EXPORT(sum, name, T) \
	EXPORT(scan, name, T) \
	EXPORT(sort, name, T) \
	EXPORT_SCATTER(scatter_add, name, T) \
	EXPORT_SCATTER(scatter_atomics, name, T)

EXPORT_ALL(float32, float)
EXPORT_ALL(float64, double)
EXPORT(scan, uint32, unsigned)
EXPORT(sort, uint32, unsigned)
