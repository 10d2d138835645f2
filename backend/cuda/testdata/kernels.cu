// The kernels that drivertest.Kernels describes. Only add has a C name.

extern "C" __global__ void add(unsigned *x, unsigned n) { x[blockIdx.x * blockDim.x + threadIdx.x] += n; }

__global__ void number(unsigned *x) {
	unsigned i = blockIdx.z * blockDim.z + threadIdx.z;
	i = i * gridDim.y * blockDim.y + blockIdx.y * blockDim.y + threadIdx.y;
	i = i * gridDim.x * blockDim.x + blockIdx.x * blockDim.x + threadIdx.x;
	x[i] = i + 1;
}

__global__ void reverse(unsigned *x, unsigned far) {
	extern __shared__ unsigned l[];
	x += blockIdx.x * blockDim.x + threadIdx.x;
	l[far + threadIdx.x] = *x;
	__syncthreads();
	*x = l[far + blockDim.x - 1 - threadIdx.x];
}

__global__ void spin(unsigned *x, unsigned n) {
	unsigned v = *x;
#pragma unroll 1
	for (unsigned i = 0; i < n; i++) v = v * 1664525 + 1013904223;
	*x = v;
}
