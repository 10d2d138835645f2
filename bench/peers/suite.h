// The suite's kernels in the dialect of dialect.h. Every grid is a whole number
// of groups, so none of them tests its position.

KERNEL sparse_product(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x)
{
	position row = GRID_X;
	float sum = 0;
	for (int j = starts[row], end = starts[row + 1]; j < end; j++)
		sum += values[j] * x[columns[j]];
	y[row] = sum;
}

KERNEL lennard_jones(OUT(vec3) forces, IN(float4) atoms, IN(int) counts, IN(int) neighbours, int n, float cutoff2)
{
	position i = GRID_X;
	float4 me = atoms[i];
	vec3 force = v3(0, 0, 0);
	for (int j = 0, count = counts[i]; j < count; j++) {
		float4 other = atoms[neighbours[j * n + i]];
		vec3 d = v3(me.x - other.x, me.y - other.y, me.z - other.z);
		float r2 = dot3(d, d);
		if (r2 < cutoff2) {
			float inverse2 = 1 / (r2 + 0.01f), inverse6 = inverse2 * inverse2 * inverse2;
			force = add3(force, scale3(d, inverse2 * inverse6 * (1.5f * inverse6 - 2)));
		}
	}
	forces[i] = force;
}

KERNEL expand_frontier(OUT(uint) next, IN(int) depths, IN(int) starts, IN(int) edges, int depth)
{
	position v = GRID_X;
	if (depths[v] != depth)
		return;
	for (int e = starts[v], end = starts[v + 1]; e < end; e++) {
		int w = edges[e];
		if (depths[w] < 0)
			atomic_or(&next[w >> 5], 1u << (w & 31));
	}
}

KERNEL embedding_gradient(OUT(float) table, IN(float) gradients, IN(int) first, IN(int) next, int channels)
{
	position c = GRID_X, word = GRID_Y;
	int token = first[word];
	if (token < 0)
		return;
	float sum = 0;
	for (; token >= 0; token = next[token])
		sum += gradients[token * channels + c];
	table[word * channels + c] += sum;
}

#define TILE 16

KERNEL hotspot(OUT(float) dst, IN(float) src, IN(float) power, int n, int steps, float gain, float ambient)
{
	SHARED float heat[TILE][TILE];
	int lx = LOCAL_X, ly = LOCAL_Y;
	int x = GROUP_X * (TILE - 2 * steps) - steps + lx, y = GROUP_Y * (TILE - 2 * steps) - steps + ly;
	int west = lx - (x > 0), east = lx + (x < n - 1), north = ly - (y > 0), south = ly + (y < n - 1);
	bool valid = x >= 0 && x < n && y >= 0 && y < n;
	float mine = 0, source = 0;
	if (valid) {
		mine = src[y * n + x];
		source = power[y * n + x];
	}
	for (int step = 1; step <= steps; step++) {
		heat[ly][lx] = mine;
		BARRIER();
		valid = valid && lx >= step && lx < TILE - step && ly >= step && ly < TILE - step;
		if (valid) {
			float around = heat[ly][west] + heat[ly][east] + heat[north][lx] + heat[south][lx];
			mine += gain * (source + (around - 4 * mine) + (ambient - mine));
		}
		BARRIER();
	}
	if (valid)
		dst[y * n + x] = mine;
}

#define STRIP 256

KERNEL pathfinder(OUT(int) dst, IN(int) src, IN(int) wall, int n, int rows)
{
	SHARED int costs[STRIP];
	int lx = LOCAL_X, x = GROUP_X * (STRIP - 2 * rows) - rows + lx;
	int left = lx - (x > 0), right = lx + (x < n - 1);
	bool valid = x >= 0 && x < n;
	int cost = valid ? src[x] : 0;
	for (int row = 0; row < rows; row++) {
		costs[lx] = cost;
		BARRIER();
		valid = valid && lx > row && lx < STRIP - 1 - row;
		if (valid)
			cost = min(cost, min(costs[left], costs[right])) + wall[row * n + x];
		BARRIER();
	}
	if (valid)
		dst[x] = cost;
}

#define FEATURES 16

KERNEL nearest_centre(OUT(int) clusters, IN(float) points, IN(float) centres, int n, int k)
{
	position i = GRID_X;
	float point[FEATURES], least = FLT_MAX;
	int best = 0;
	UNROLL for (int f = 0; f < FEATURES; f++)
		point[f] = points[f * n + i];
	for (int c = 0; c < k; c++) {
		float distance = 0;
		UNROLL for (int f = 0; f < FEATURES; f++) {
			float d = point[f] - centres[c * FEATURES + f];
			distance += d * d;
		}
		if (distance < least) {
			best = c;
			least = distance;
		}
	}
	clusters[i] = best;
}

KERNEL lattice_boltzmann(OUT(float) dst, IN(float) src, int w, int h, float omega)
{
	const int vx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, vy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
	const float weights[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};
	int x = GRID_X, y = GRID_Y;
	float f[9], density = 0, ux = 0, uy = 0;
	UNROLL for (int q = 0; q < 9; q++) {
		f[q] = src[(q * h + clamp(y - vy[q], 0, h - 1)) * w + clamp(x - vx[q], 0, w - 1)];
		density += f[q];
		ux += vx[q] * f[q];
		uy += vy[q] * f[q];
	}
	ux /= density;
	uy /= density;
	float rest = 1 - 1.5f * (ux * ux + uy * uy);
	UNROLL for (int q = 0; q < 9; q++) {
		float along = vx[q] * ux + vy[q] * uy;
		float equilibrium = weights[q] * density * (rest + along * (3 + 4.5f * along));
		dst[(q * h + y) * w + x] = f[q] + omega * (equilibrium - f[q]);
	}
}

typedef struct {
	float density;
	vec3 momentum;
	float energy;
} gas;

typedef struct __attribute__((aligned(16))) {
	vec3 normal;
	int behind;
} face;

enum { WALL = -1, OUTLET = -2 };

FUNCTION float pressure(gas g) { return 0.4f * (g.energy - 0.5f * dot3(g.momentum, g.momentum) / g.density); }

FUNCTION gas plus(gas g, float s, gas h)
{
	gas sum = {g.density + s * h.density, add3(g.momentum, scale3(h.momentum, s)), g.energy + s * h.energy};
	return sum;
}

FUNCTION gas flux(gas g, float p, vec3 normal, float *fastest)
{
	float speed = dot3(g.momentum, normal) / g.density;
	*fastest = fabs(speed) + sqrt(1.4f * p / g.density * dot3(normal, normal));
	gas f = {g.density * speed, add3(scale3(g.momentum, speed), scale3(normal, p)), (g.energy + p) * speed};
	return f;
}

KERNEL euler_flux(OUT(gas) outflow, IN(gas) cells, IN(face) faces, int n)
{
	position i = GRID_X;
	gas me = cells[i], sum = {0};
	float p = pressure(me), a, b;
	UNROLL for (int j = 0; j < 4; j++) {
		face f = faces[j * n + i];
		if (f.behind == WALL) {
			sum.momentum = add3(sum.momentum, scale3(f.normal, p));
		} else if (f.behind == OUTLET) {
			sum = plus(sum, 1, flux(me, p, f.normal, &a));
		} else {
			gas other = cells[f.behind];
			gas both = plus(flux(me, p, f.normal, &a), 1, flux(other, pressure(other), f.normal, &b));
			sum = plus(sum, 0.5f, plus(both, b > a ? b : a, plus(me, -1, other)));
		}
	}
	outflow[i] = sum;
}

KERNEL cutoff_potential(OUT(float) potentials, IN(float4) atoms, int n, int w, float spacing, float cutoff2)
{
	int col = GRID_X, row = GRID_Y;
	float x = col * spacing, y = row * spacing, sum = 0;
	for (int i = 0; i < n; i++) {
		float4 atom = atoms[i];
		vec3 d = v3(atom.x - x, atom.y - y, atom.z);
		float r2 = dot3(d, d);
		if (r2 < cutoff2) {
			float s = 1 - r2 / cutoff2;
			sum += atom.w / sqrt(r2) * s * s;
		}
	}
	potentials[row * w + col] = sum;
}

KERNEL convolve(OUT(float) dst, IN(float) src, IN(float) filter, int w, int side)
{
	position x = GRID_X, y = GRID_Y;
	float sum = 0;
	for (int i = 0; i < side; i++)
		for (int j = 0; j < side; j++)
			sum += filter[i * side + j] * src[(y + i) * (w + side - 1) + x + j];
	dst[y * w + x] = sum;
}

KERNEL block_differences(OUT(int) sums, IN(uchar) frame, IN(uchar) reference, int w, int side, int reach)
{
	int offset = GRID_X, block = GRID_Y;
	int left = block % (w / side) * side, top = block / (w / side) * side;
	int dx = offset % reach, dy = offset / reach, sum = 0;
	for (int y = top; y < top + side; y++)
		for (int x = left; x < left + side; x++)
			sum += abs(frame[y * w + x] - reference[(y + dy) * (w + reach) + x + dx]);
	sums[block * reach * reach + offset] = sum;
}

KERNEL column_sums(OUT(float) y, IN(float) a, IN(float) x, int w, int h)
{
	position j = GRID_X;
	float sum = 0;
	for (int i = 0; i < h; i++)
		sum += x[i] * a[i * w + j];
	y[j] = sum;
}

// Sums over the 32 threads of a row, neighbours first. OpenCL 1.2 has no shuffles.
#ifdef __CUDACC__
FUNCTION float row_sum(float v, float *)
{
	UNROLL for (int d = 1; d < 32; d *= 2)
		v += __shfl_xor_sync(~0u, v, d);
	return v;
}
#else
FUNCTION float row_sum(float v, local float *lanes)
{
	int lane = LOCAL_X;
	lanes[lane] = v;
	BARRIER();
	if (lane % 8 == 0) {
		local float *p = &lanes[lane];
		p[0] = ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]));
	}
	BARRIER();
	return (lanes[0] + lanes[8]) + (lanes[16] + lanes[24]);
}
#endif

KERNEL layer_norm(OUT(float) dst, IN(float) src, IN(float) scale, IN(float) shift, int channels)
{
	SHARED float lanes[2][4][32];
	int lane = LOCAL_X;
	src += GRID_Y * channels;
	dst += GRID_Y * channels;
	float sum = 0, squares = 0;
	for (int c = lane; c < channels; c += 32)
		sum += src[c];
	float mean = row_sum(sum, lanes[0][LOCAL_Y]) / channels;
	for (int c = lane; c < channels; c += 32) {
		float d = src[c] - mean;
		squares += d * d;
	}
	float inverse = 1 / sqrt(row_sum(squares, lanes[1][LOCAL_Y]) / channels + 1e-5f);
	for (int c = lane; c < channels; c += 32)
		dst[c] = (src[c] - mean) * inverse * scale[c] + shift[c];
}

KERNEL adam_w(OUT(half) weights, IN(half) gradients, OUT(float) m, OUT(float) v, float rate, float decay)
{
	position i = GRID_X;
	float w = vload_half(i, weights), g = vload_half(i, gradients);
	float first = 0.9f * m[i] + 0.1f * g, second = 0.999f * v[i] + 0.001f * g * g;
	m[i] = first;
	v[i] = second;
	vstore_half(w - rate * (first / (sqrt(second) + 1e-8f) + decay * w), i, weights);
}
