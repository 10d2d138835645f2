// The kernels of package kernels in CUDA C++. Every grid is a whole number of
// blocks, so none of them tests its position.
#include <stdint.h>

#define KERNEL extern "C" __global__ void

static __device__ int grid_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
static __device__ int grid_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
static __device__ int clamp(int v, int lo, int hi) { return min(max(v, lo), hi); }

KERNEL saxpy(float a, const float *__restrict__ x, float *__restrict__ y)
{
	int i = grid_x();
	y[i] = a * x[i] + y[i];
}

KERNEL mandelbrot(int *steps, int w, int h, int limit)
{
	int col = grid_x(), row = grid_y(), n = 0;
	float cx = col * (3.0f / w) - 2, cy = row * (2.25f / h) - 1.125f, x = 0, y = 0;
	for (; n < limit && x * x + y * y <= 4; n++) {
		float next = x * x - y * y + cx;
		y = 2 * x * y + cy;
		x = next;
	}
	steps[row * w + col] = n;
}

static __device__ void add_rgba(int4 &s, uint32_t p)
{
	if (p >> 24)
		s = make_int4(s.x + (p & 255), s.y + (p >> 8 & 255), s.z + (p >> 16 & 255), s.w + 1);
}

KERNEL halve(uint32_t *__restrict__ dst, const uint32_t *__restrict__ src, int w)
{
	int x = grid_x(), y = grid_y(), i = 2 * y * w + 2 * x;
	int4 s = {};
	add_rgba(s, src[i]);
	add_rgba(s, src[i + 1]);
	add_rgba(s, src[i + w]);
	add_rgba(s, src[i + w + 1]);
	dst[y * (w / 2) + x] = s.w ? s.x / s.w | s.y / s.w << 8 | s.z / s.w << 16 | 255u << 24 : 0;
}

static __device__ void add_rgb210(int4 &s, uint32_t p, int weight)
{
	int r = int(p << 22) >> 22, g = int(p << 12) >> 22, b = int(p << 2) >> 22;
	if (p >> 31)
		s = make_int4(s.x + weight * r, s.y + weight * g, s.z + weight * b, s.w + weight);
}

KERNEL twice(uint32_t *__restrict__ dst, const uint32_t *__restrict__ src, int w, int h)
{
	int col = grid_x(), row = grid_y(), x = col >> 1, y = row >> 1;
	int x2 = clamp(x - 1 + 2 * (col & 1), 0, w - 1), y2 = clamp(y - 1 + 2 * (row & 1), 0, h - 1);
	int4 s = {};
	add_rgb210(s, src[y * w + x], 9);
	add_rgb210(s, src[y * w + x2], 3);
	add_rgb210(s, src[y2 * w + x], 3);
	add_rgb210(s, src[y2 * w + x2], 1);
	dst[row * 2 * w + col] = s.w ? (s.x / s.w & 1023) | (s.y / s.w & 1023) << 10 | (s.z / s.w & 1023) << 20 | 1u << 31 : 0;
}

KERNEL merge(uint32_t *__restrict__ pano, const uint32_t *__restrict__ src, int src_w, int w, int left, int top)
{
	int x = grid_x(), y = grid_y();
	uint32_t p = src[y * src_w + x];
	if (!(p >> 24))
		return;
	int i = (top + y) * w + (left + x) % w;
	uint32_t under = pano[i];
	if (under >> 24) {
		int4 s = {};
		add_rgba(s, p);
		add_rgba(s, under);
		p = s.x / 2 | s.y / 2 << 8 | s.z / 2 << 16 | 255u << 24;
	}
	pano[i] = p;
}

KERNEL stencil(float *__restrict__ dst, const float *__restrict__ src, int w, int h)
{
	int x = grid_x(), y = grid_y(), i = y * w + x;
	if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
		dst[i] = src[i];
	else
		dst[i] = 0.2f * (src[i] + src[i - 1] + src[i + 1] + src[i - w] + src[i + w]);
}

KERNEL blur_rows(float *__restrict__ dst, const float *__restrict__ src, const float *__restrict__ weights, int taps, int w)
{
	int x = grid_x(), y = grid_y();
	float sum = 0;
	for (int k = 0; k < taps; k++)
		sum += weights[k] * src[y * w + clamp(x + k - taps / 2, 0, w - 1)];
	dst[y * w + x] = sum;
}

KERNEL blur_columns(float *__restrict__ dst, const float *__restrict__ src, const float *__restrict__ weights, int taps, int w, int h)
{
	int x = grid_x(), y = grid_y();
	float sum = 0;
	for (int k = 0; k < taps; k++)
		sum += weights[k] * src[clamp(y + k - taps / 2, 0, h - 1) * w + x];
	dst[y * w + x] = sum;
}

KERNEL transpose(float *__restrict__ dst, const float *__restrict__ src, int w, int h)
{
	int x = grid_x(), y = grid_y();
	dst[y * w + x] = src[x * h + y];
}

constexpr int tile = 16;

KERNEL tiled_product(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n)
{
	__shared__ float as[tile][tile], bs[tile][tile];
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

KERNEL n_body(float3 *__restrict__ pulls, const float4 *__restrict__ bodies, int n)
{
	float4 me = bodies[grid_x()];
	float3 pull = {};
	for (int j = 0; j < n; j++) {
		float4 other = bodies[j];
		float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
		float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
		float s = other.w * inverse * inverse * inverse;
		pull.x += s * dx;
		pull.y += s * dy;
		pull.z += s * dz;
	}
	pulls[grid_x()] = pull;
}

static __device__ float normal(float d)
{
	float k = 1 / (1 + 0.2316419f * fabsf(d));
	float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
	float tail = 0.39894228f * expf(-0.5f * d * d) * series;
	return d > 0 ? 1 - tail : tail;
}

KERNEL black_scholes(float *__restrict__ call, float *__restrict__ put, const float *__restrict__ spot,
		     const float *__restrict__ strike, const float *__restrict__ years, float rate, float volatility)
{
	int i = grid_x();
	float s = spot[i], x = strike[i], term = years[i];
	float spread = volatility * sqrtf(term);
	float d1 = (logf(s / x) + (rate + 0.5f * volatility * volatility) * term) / spread;
	float n1 = normal(d1), n2 = normal(d1 - spread);
	float discounted = x * expf(-rate * term);
	call[i] = s * n1 - discounted * n2;
	put[i] = discounted * (1 - n2) - s * (1 - n1);
}

constexpr int bin_count = 256, bytes_per_thread = 64;

KERNEL histogram(uint32_t *__restrict__ bins, const uint8_t *__restrict__ data, int n)
{
	__shared__ uint32_t counts[bin_count];
	counts[threadIdx.x] = 0;
	__syncthreads();
	int first = blockIdx.x * bin_count * bytes_per_thread + threadIdx.x;
	for (int j = 0; j < bytes_per_thread; j++) {
		int i = first + j * bin_count;
		if (i < n)
			atomicAdd(&counts[data[i]], 1);
	}
	__syncthreads();
	atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

KERNEL each_exp(float *__restrict__ y, const float *__restrict__ x) { y[grid_x()] = expf(x[grid_x()]); }
KERNEL each_log(float *__restrict__ y, const float *__restrict__ x) { y[grid_x()] = logf(x[grid_x()]); }
KERNEL each_sin(float *__restrict__ y, const float *__restrict__ x) { y[grid_x()] = sinf(x[grid_x()]); }
