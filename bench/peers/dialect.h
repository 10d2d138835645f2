// What CUDA C++ and OpenCL C spell differently, so that one text is a baseline in both.

#ifdef __CUDACC__

#include <cuda_fp16.h>
#include <float.h>

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ __forceinline__
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define SHARED __shared__
#define UNROLL _Pragma("unroll")
#define BARRIER() __syncthreads()

#define GRID_X (blockIdx.x * blockDim.x + threadIdx.x)
#define GRID_Y (blockIdx.y * blockDim.y + threadIdx.y)
#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y

typedef int position;
typedef unsigned char uchar;
typedef unsigned int uint;

#define atomic_or atomicOr
#define atomic_min atomicMin
FUNCTION int clamp(int v, int lo, int hi) { return min(max(v, lo), hi); }
FUNCTION float vload_half(int i, const half *p) { return __half2float(p[i]); }
FUNCTION void vstore_half(float v, int i, half *p) { p[i] = __float2half_rn(v); }

#else // The host defines position, as for baselines.cl.

#define KERNEL kernel void
#define FUNCTION static inline
#define IN(T) global const T *restrict
#define OUT(T) global T *restrict
#define SHARED local
#define UNROLL _Pragma("unroll")
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define GRID_X get_global_id(0)
#define GRID_Y get_global_id(1)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define GROUP_X get_group_id(0)
#define GROUP_Y get_group_id(1)

#endif

// OpenCL's float3 has a fourth word.
typedef struct {
	float x, y, z;
} vec3;

FUNCTION vec3 v3(float x, float y, float z)
{
	vec3 v = {x, y, z};
	return v;
}

FUNCTION vec3 add3(vec3 a, vec3 b) { return v3(a.x + b.x, a.y + b.y, a.z + b.z); }
FUNCTION vec3 scale3(vec3 a, float s) { return v3(a.x * s, a.y * s, a.z * s); }
FUNCTION float dot3(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

