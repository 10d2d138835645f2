// The kernels that drivertest.Kernels describes.

__kernel void add(__global uint *x, uint n) { x[get_global_id(0)] += n; }

__kernel void number(__global uint *x) {
	uint i = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
	x[i] = i + 1;
}

__kernel void reverse(__global uint *x, uint far, __local uint *l) {
	l[far + get_local_id(0)] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[get_global_id(0)] = l[far + get_local_size(0) - 1 - get_local_id(0)];
}

__kernel void spin(__global uint *x, uint n) {
	uint v = *x;
#pragma unroll 1
	for (uint i = 0; i < n; i++) v = v * 1664525 + 1013904223;
	*x = v;
}
