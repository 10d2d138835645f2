// The routines on segments, which are appended to cub.cu for its build. All these routines take the same arguments.
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

// x has n elements in count segments, which start at the offsets. What other is depends on the routine.
#define SEGMENTS(T) cudaStream_t s, T *dst, const T *x, void *other, const int *offsets, int count, int n, int k

// Returns the sequence f(0), f(1), ...
template <class F> static auto computed(F f) { return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), f); }

template <class T> struct Product {
	const T *x, *y;
	__host__ __device__ T operator()(int i) const { return x[i] * y[i]; }
};

struct Row {
	int cols;
	__host__ __device__ int operator()(int i) const { return i / cols; }
};

template <class T> static int sum_each(SEGMENTS(T))
{
	RUN(cub::DeviceSegmentedReduce::Sum, x, dst, count, offsets, offsets + 1, s);
	return 0;
}

// other is the second factor.
template <class T> static int dot_each(SEGMENTS(T))
{
	RUN(cub::DeviceSegmentedReduce::Sum, computed(Product<T>{x, (T *)other}), dst, count, offsets, offsets + 1, s);
	return 0;
}

template <class T> static int max_each(SEGMENTS(T))
{
	RUN(cub::DeviceSegmentedReduce::Max, x, dst, count, offsets, offsets + 1, s);
	return 0;
}

// other is the keys, here and in scan_runs.
template <class T> static int sum_runs(SEGMENTS(T))
{
	CHECK(staging.reserve((count + 1) * sizeof(int)));
	int *unique = (int *)staging.memory;
	RUN(cub::DeviceReduce::ReduceByKey, (int *)other, unique, x, dst, unique + count, cuda::std::plus<T>(), n, s);
	return 0;
}

template <class T> static int scan_runs(SEGMENTS(T))
{
	RUN(cub::DeviceScan::InclusiveSumByKey, (int *)other, x, dst, n, cuda::std::equal_to<>(), s);
	return 0;
}

template <class T> static int scan_rows(SEGMENTS(T))
{
	RUN(cub::DeviceScan::InclusiveSumByKey, computed(Row{n / count}), x, dst, n, cuda::std::equal_to<>(), s);
	return 0;
}

template <class T> static int sort_each(SEGMENTS(T))
{
	RUN(cub::DeviceSegmentedSort::SortKeys, x, dst, n, count, offsets, offsets + 1, s);
	return 0;
}

static __global__ void number_rows(int *positions, int cols, int n)
{
	if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
		positions[i] = i % cols;
}

template <class T> static __global__ void take_first(T *dst, int *index, const T *sorted, const int *positions, int cols, int k, int n)
{
	if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) {
		dst[i] = sorted[i / k * cols + i % k];
		index[i] = positions[i / k * cols + i % k];
	}
}

// Gives the k greatest of each row, and their positions in other. CUB 3.0 has no selection, so it sorts.
template <class T> static int top_k(SEGMENTS(T))
{
	size_t room = (n + 63) / 64 * 64;
	CHECK(staging.reserve(room * (sizeof(T) + 2 * sizeof(int))));
	T *sorted = (T *)staging.memory;
	int *from = (int *)(sorted + room), *to = from + room, cols = n / count;
	if (k == cols)
		sorted = dst, to = (int *)other;
	number_rows<<<(n + 255) / 256, 256, 0, s>>>(from, cols, n);
	if (count == 1)
		RUN(cub::DeviceRadixSort::SortPairsDescending, x, sorted, from, to, n, 0, 8 * sizeof(T), s);
	else
		RUN(cub::DeviceSegmentedRadixSort::SortPairsDescending, x, sorted, from, to, n, count, offsets, offsets + 1, 0, 8 * sizeof(T), s);
	if (k < cols)
		take_first<<<(count * k + 255) / 256, 256, 0, s>>>(dst, (int *)other, sorted, to, cols, k, count * k);
	return cudaGetLastError();
}

// Rows that are sorted by index form runs. A thread adds up one column of a chunk of them.
constexpr int CHUNK = 32, IN_FLIGHT = 8;

// Adds each run to dst in the chunk where it starts. What a later chunk has of it goes to that chunk's row of rests.
template <class T>
static __global__ void add_chunks(T *__restrict__ dst, T *__restrict__ rests, const int *index, const int *from, const T *x, int rows, int cols)
{
	int id = blockIdx.x * blockDim.x + threadIdx.x, c = id % cols, first = id / cols * CHUNK, end = min(first + CHUNK, rows);
	bool continued = first > 0 && first < rows && index[first - 1] == index[first];
	T sum = 0;
	for (int i = first; i < end; i += IN_FLIGHT) {
		T terms[IN_FLIGHT], old[IN_FLIGHT];
		bool last[IN_FLIGHT];
		for (int k = 0; k < IN_FLIGHT; k++) {
			terms[k] = i + k < end ? x[from[i + k] * cols + c] : 0;
			last[k] = i + k < end && (i + k == end - 1 || index[i + k] != index[i + k + 1]);
			old[k] = last[k] ? dst[index[i + k] * cols + c] : 0;
		}
		for (int k = 0; k < IN_FLIGHT; k++)
			if (sum += terms[k]; last[k]) {
				if (continued)
					rests[id] = sum;
				else
					dst[index[i + k] * cols + c] = old[k] + sum;
				sum = 0, continued = false;
			}
	}
}

// Adds the rests of the run that starts in a chunk and goes on after it.
template <class T> static __global__ void add_rests(T *dst, const T *rests, const int *index, int rows, int cols)
{
	int id = blockIdx.x * blockDim.x + threadIdx.x, first = id / cols * CHUNK, next = first + CHUNK;
	if (next >= rows || index[next - 1] != index[next] || (first > 0 && index[first - 1] == index[next]))
		return;
	T sum = 0;
	for (int i = next; i < rows && index[i] == index[next]; i += CHUNK)
		sum += rests[i / CHUNK * cols + id % cols];
	dst[index[next] * cols + id % cols] += sum;
}

// Adds each row to the one of dst's k rows that other names, without atomics. Like the backward pass of
// PyTorch's embedding, it sorts the rows' numbers by index, and sums each run in parts.
template <class T> static int scatter_rows(SEGMENTS(T))
{
	int cols = n / count, threads = (count + CHUNK - 1) / CHUNK * cols, bits = 32 - __builtin_clz((k - 1) | 1);
	size_t room = (count + 63) / 64 * 64;
	CHECK(staging.reserve(3 * room * sizeof(int) + threads * sizeof(T)));
	int *numbers = (int *)staging.memory, *from = numbers + room, *index = from + room;
	T *rests = (T *)(index + room);
	number_rows<<<(count + 255) / 256, 256, 0, s>>>(numbers, count, count);
	RUN(cub::DeviceRadixSort::SortPairs, (unsigned *)other, (unsigned *)index, numbers, from, count, 0, bits, s);
	add_chunks<<<(threads + 255) / 256, 256, 0, s>>>(dst, rests, index, from, x, count, cols);
	add_rests<<<(threads + 255) / 256, 256, 0, s>>>(dst, rests, index, count, cols);
	return cudaGetLastError();
}

template <class T> static __global__ void add_rows(T *dst, const int *index, const T *x, int cols, int n)
{
	if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
		atomicAdd(&dst[index[i / cols] * cols + i % cols], x[i]);
}

// The same with atomics, as PyTorch's index_add does it.
template <class T> static int scatter_rows_atomics(SEGMENTS(T))
{
	add_rows<<<(n + 255) / 256, 256, 0, s>>>(dst, (int *)other, x, n / count, n);
	return cudaGetLastError();
}

#define EXPORT_EACH(routine, name, T) \
	extern "C" int routine##_##name(SEGMENTS(T)) { return routine(s, dst, x, other, offsets, count, n, k); }
#define EXPORT_SEGMENTS(name, T) \
	EXPORT_EACH(sum_each, name, T) \
	EXPORT_EACH(dot_each, name, T) \
	EXPORT_EACH(max_each, name, T) \
	EXPORT_EACH(sum_runs, name, T) \
	EXPORT_EACH(scan_runs, name, T) \
	EXPORT_EACH(scan_rows, name, T) \
	EXPORT_EACH(sort_each, name, T) \
	EXPORT_EACH(top_k, name, T) \
	EXPORT_EACH(scatter_rows, name, T) \
	EXPORT_EACH(scatter_rows_atomics, name, T)

EXPORT_SEGMENTS(float32, float)
EXPORT_SEGMENTS(float64, double)
