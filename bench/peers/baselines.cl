// The kernels of package kernels in OpenCL C. Every grid is a whole number of
// groups, so none of them tests its position.
//
// The host defines the type position: int for a GPU, and size_t for a CPU, where
// a narrowed position makes Intel's compiler gather what lies side by side.
// Kernels that are faster with an int there too keep it.

kernel void saxpy(float a, global const float *restrict x, global float *restrict y)
{
	position i = get_global_id(0);
	y[i] = a * x[i] + y[i];
}

kernel void mandelbrot(global int *steps, int w, int h, int limit)
{
	position col = get_global_id(0), row = get_global_id(1);
	int n = 0;
	float cx = (int)col * (3.0f / w) - 2, cy = (int)row * (2.25f / h) - 1.125f, x = 0, y = 0;
	for (; n < limit && x * x + y * y <= 4; n++) {
		float next = x * x - y * y + cx;
		y = 2 * x * y + cy;
		x = next;
	}
	steps[row * w + col] = n;
}

// Not an int4, since the compilers for CPUs vectorise across work-items.
typedef struct {
	int r, g, b, weight;
} total;

static void add_rgba(total *s, uint p)
{
	if (p >> 24) {
		s->r += p & 255;
		s->g += p >> 8 & 255;
		s->b += p >> 16 & 255;
		s->weight++;
	}
}

kernel void halve(global uint *restrict dst, global const uint *restrict src, int w)
{
	position x = get_global_id(0), y = get_global_id(1), i = 2 * y * w + 2 * x;
	total s = {0};
	add_rgba(&s, src[i]);
	add_rgba(&s, src[i + 1]);
	add_rgba(&s, src[i + w]);
	add_rgba(&s, src[i + w + 1]);
	int n = s.weight;
	dst[y * (w / 2) + x] = n ? s.r / n | s.g / n << 8 | s.b / n << 16 | 255u << 24 : 0;
}

static void add_rgb210(total *s, uint p, int weight)
{
	if (p >> 31) {
		s->r += weight * ((int)(p << 22) >> 22);
		s->g += weight * ((int)(p << 12) >> 22);
		s->b += weight * ((int)(p << 2) >> 22);
		s->weight += weight;
	}
}

kernel void twice(global uint *restrict dst, global const uint *restrict src, int w, int h)
{
	int col = get_global_id(0), row = get_global_id(1), x = col >> 1, y = row >> 1;
	int x2 = clamp(x - 1 + 2 * (col & 1), 0, w - 1), y2 = clamp(y - 1 + 2 * (row & 1), 0, h - 1);
	total s = {0};
	add_rgb210(&s, src[y * w + x], 9);
	add_rgb210(&s, src[y * w + x2], 3);
	add_rgb210(&s, src[y2 * w + x], 3);
	add_rgb210(&s, src[y2 * w + x2], 1);
	int n = s.weight;
	dst[row * 2 * w + col] = n ? (s.r / n & 1023) | (s.g / n & 1023) << 10 | (s.b / n & 1023) << 20 | 1u << 31 : 0;
}

kernel void merge(global uint *restrict pano, global const uint *restrict src, int src_w, int w, int left, int top)
{
	position x = get_global_id(0), y = get_global_id(1);
	uint p = src[y * src_w + x];
	if (!(p >> 24))
		return;
	position i = (top + y) * w + (left + (int)x) % w;
	uint under = pano[i];
	if (under >> 24) {
		total s = {0};
		add_rgba(&s, p);
		add_rgba(&s, under);
		p = s.r / 2 | s.g / 2 << 8 | s.b / 2 << 16 | 255u << 24;
	}
	pano[i] = p;
}

kernel void stencil(global float *restrict dst, global const float *restrict src, int w, int h)
{
	position x = get_global_id(0), y = get_global_id(1), i = y * w + x;
	if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
		dst[i] = src[i];
	else
		dst[i] = 0.2f * (src[i] + src[i - 1] + src[i + 1] + src[i - w] + src[i + w]);
}

kernel void blur_rows(global float *restrict dst, global const float *restrict src, global const float *restrict weights, int taps, int w)
{
	position x = get_global_id(0), y = get_global_id(1);
	float sum = 0;
	for (int k = 0; k < taps; k++)
		sum += weights[k] * src[y * w + clamp((int)x + k - taps / 2, 0, w - 1)];
	dst[y * w + x] = sum;
}

kernel void blur_columns(global float *restrict dst, global const float *restrict src, global const float *restrict weights, int taps, int w, int h)
{
	position x = get_global_id(0), y = get_global_id(1);
	float sum = 0;
	for (int k = 0; k < taps; k++)
		sum += weights[k] * src[clamp((int)y + k - taps / 2, 0, h - 1) * w + x];
	dst[y * w + x] = sum;
}

kernel void transpose(global float *restrict dst, global const float *restrict src, int w, int h)
{
	position x = get_global_id(0), y = get_global_id(1);
	dst[y * w + x] = src[x * h + y];
}

#define TILE 16

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void tiled_product(global float *restrict c, global const float *restrict a, global const float *restrict b, int n)
{
	local float as[TILE][TILE], bs[TILE][TILE];
	position x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
	float sum = 0;
	for (int k = 0; k < n; k += TILE) {
		as[y][x] = a[row * n + k + x];
		bs[y][x] = b[(k + y) * n + col];
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int i = 0; i < TILE; i++)
			sum = fma(as[y][i], bs[i][x], sum);
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	c[row * n + col] = sum;
}

kernel void n_body(global float *restrict pulls, global const float4 *restrict bodies, int n)
{
	position i = get_global_id(0);
	float4 me = bodies[i];
	float px = 0, py = 0, pz = 0;
	for (int j = 0; j < n; j++) {
		float4 other = bodies[j];
		float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
		float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
		float s = other.w * inverse * inverse * inverse;
		px += s * dx;
		py += s * dy;
		pz += s * dz;
	}
	vstore3((float3)(px, py, pz), i, pulls);
}

static float normal(float d)
{
	float k = 1 / (1 + 0.2316419f * fabs(d));
	float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
	float tail = 0.39894228f * exp(-0.5f * d * d) * series;
	return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global float *restrict call, global float *restrict put, global const float *restrict spot,
			  global const float *restrict strike, global const float *restrict years, float rate, float volatility)
{
	position i = get_global_id(0);
	float s = spot[i], x = strike[i], term = years[i];
	float spread = volatility * sqrt(term);
	float d1 = (log(s / x) + (rate + 0.5f * volatility * volatility) * term) / spread;
	float n1 = normal(d1), n2 = normal(d1 - spread);
	float discounted = x * exp(-rate * term);
	call[i] = s * n1 - discounted * n2;
	put[i] = discounted * (1 - n2) - s * (1 - n1);
}

#define BINS 256
#define BYTES_PER_THREAD 64

kernel __attribute__((reqd_work_group_size(BINS, 1, 1)))
void histogram(global uint *restrict bins, global const uchar *restrict data, int n)
{
	local uint counts[BINS];
	int me = get_local_id(0), first = get_group_id(0) * BINS * BYTES_PER_THREAD + me;
	counts[me] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int j = 0; j < BYTES_PER_THREAD; j++) {
		int i = first + j * BINS;
		if (i < n)
			atomic_inc(&counts[data[i]]);
	}
	barrier(CLK_LOCAL_MEM_FENCE);
	atomic_add(&bins[me], counts[me]);
}

kernel void each_exp(global float *restrict y, global const float *restrict x) { y[get_global_id(0)] = exp(x[get_global_id(0)]); }
kernel void each_log(global float *restrict y, global const float *restrict x) { y[get_global_id(0)] = log(x[get_global_id(0)]); }
kernel void each_sin(global float *restrict y, global const float *restrict x) { y[get_global_id(0)] = sin(x[get_global_id(0)]); }
