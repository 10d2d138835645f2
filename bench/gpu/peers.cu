// The kernels of package kernels, as a CUDA programmer would write them.

extern "C" __global__ void saxpy(float a, const float *x, float *y, int n)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n)
		y[i] = a * x[i] + y[i];
}

constexpr int tile = 16;

extern "C" __global__ void tiled_product(float *c, const float *a, const float *b, int n)
{
	// Loaded as PTX, the arrays need this alignment for the wide loads that they
	// get by themselves in an executable.
	__shared__ __align__(16) float as[tile][tile], bs[tile][tile];
	int x = threadIdx.x, y = threadIdx.y;
	int col = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
	float sum = 0;
	for (int k = 0; k < n; k += tile) {
		as[y][x] = a[row * n + k + x];
		bs[y][x] = b[(k + y) * n + col];
		__syncthreads();
		for (int i = 0; i < tile; i++)
			sum = fmaf(as[y][i], bs[i][x], sum);
		__syncthreads();
	}
	c[row * n + col] = sum;
}

// The grid has n threads, which take per_thread elements each.
#define EACH(name, f, per_thread)                                                      \
	extern "C" __global__ void name##_##per_thread(float *y, const float *x, int n) \
	{                                                                              \
		int i = blockIdx.x * blockDim.x + threadIdx.x;                         \
		if (i >= n)                                                            \
			return;                                                        \
		float mine[per_thread];                                                \
		for (int j = 0; j < per_thread; j++)                                   \
			mine[j] = x[i + j * n];                                        \
		for (int j = 0; j < per_thread; j++)                                   \
			y[i + j * n] = f(mine[j]);                                     \
	}

EACH(exp, expf, 1)
EACH(log, logf, 1)
EACH(sin, sinf, 1)
EACH(exp, expf, 4)
EACH(log, logf, 4)
EACH(sin, sinf, 4)
