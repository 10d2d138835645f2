// The held-out kernels, written as those of suite.h are.

KERNEL tree_search(OUT(int) records, IN(int) queries, IN(int) sizes, IN(int) keys, IN(int) children, int order, int height)
{
	position i = GRID_X;
	int query = queries[i], node = 0;
	for (int level = 0; level < height; level++) {
		int at = node * order, last = at + sizes[node] - 1;
		while (at < last && keys[at + 1] <= query)
			at++;
		node = children[at];
	}
	records[i] = node;
}

typedef struct {
	int to, cost, next;
} edge;

KERNEL relax_edges(OUT(int) offers, IN(int) distances, IN(int) first, IN(uchar) active, IN(edge) edges)
{
	position v = GRID_X;
	if (!active[v])
		return;
	for (int e = first[v], mine = distances[v]; e >= 0;) {
		edge out = edges[e];
		if (mine + out.cost < distances[out.to])
			atomic_min(&offers[out.to], mine + out.cost);
		e = out.next;
	}
}

#define SLAB_WIDTH 32
#define SLAB_HEIGHT 8

KERNEL diffuse(OUT(float) dst, IN(float) src, int n, int depth, float c0, float c1)
{
	SHARED float tile[SLAB_HEIGHT + 2][SLAB_WIDTH + 2];
	int x = GRID_X, y = GRID_Y, lx = LOCAL_X + 1, ly = LOCAL_Y + 1;
	float below = 0, here = src[y * n + x];
	for (int z = 0; z < depth; z++) {
		int i = (z * n + y) * n + x;
		float above = z + 1 < depth ? src[i + n * n] : 0;
		tile[ly][lx] = here;
		if (lx == 1)
			tile[ly][0] = x > 0 ? src[i - 1] : 0;
		if (lx == SLAB_WIDTH)
			tile[ly][lx + 1] = x < n - 1 ? src[i + 1] : 0;
		if (ly == 1)
			tile[0][lx] = y > 0 ? src[i - n] : 0;
		if (ly == SLAB_HEIGHT)
			tile[ly + 1][lx] = y < n - 1 ? src[i + n] : 0;
		BARRIER();
		dst[i] = c1 * (tile[ly][lx - 1] + tile[ly][lx + 1] + tile[ly - 1][lx] + tile[ly + 1][lx] + below + above) - c0 * here;
		BARRIER();
		below = here;
		here = above;
	}
}

#define POINTS 16

KERNEL fourier(OUT(float) dst, IN(float) src, int n)
{
	const float cosines[] = {1, 0.9238795f, 0.70710677f, 0.38268343f, 0, -0.38268343f, -0.70710677f, -0.9238795f};
	const float sines[] = {0, -0.38268343f, -0.70710677f, -0.9238795f, -1, -0.9238795f, -0.70710677f, -0.38268343f};
	const int reversed[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
	position column = GRID_X;
	float re[POINTS], im[POINTS];
	UNROLL for (int i = 0; i < POINTS; i++) {
		re[i] = src[reversed[i] * n + column];
		im[i] = src[(POINTS + reversed[i]) * n + column];
	}
	UNROLL for (int stage = 0; stage < 4; stage++) {
		UNROLL for (int pair = 0; pair < POINTS / 2; pair++) {
			int span = 1 << stage, k = pair % span, a = 2 * (pair - k) + k, b = a + span, root = k * (POINTS / 2 / span);
			float x = re[b] * cosines[root] - im[b] * sines[root], y = re[b] * sines[root] + im[b] * cosines[root];
			re[b] = re[a] - x;
			im[b] = im[a] - y;
			re[a] += x;
			im[a] += y;
		}
	}
	UNROLL for (int i = 0; i < POINTS; i++) {
		dst[i * n + column] = re[i];
		dst[(POINTS + i) * n + column] = im[i];
	}
}

KERNEL dilate(OUT(float) dst, IN(float) src, IN(int) mask, int n, int radius)
{
	int x = GRID_X, y = GRID_Y;
	float most = 0;
	for (int dy = -radius; dy <= radius; dy++) {
		if (y + dy < 0 || y + dy >= n)
			continue;
		for (int dx = -radius; dx <= radius; dx++)
			if (x + dx >= 0 && x + dx < n && mask[(dy + radius) * (2 * radius + 1) + dx + radius]) {
				float v = src[(y + dy) * n + x + dx];
				most = v > most ? v : most;
			}
	}
	dst[y * n + x] = most;
}
