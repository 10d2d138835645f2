#pragma OPENCL FP_CONTRACT OFF

#define ALIGNED __attribute__((aligned(16)))

// This moves a buffer's pointer to the start of its view. If NVIDIA's compiler
// saw the sum, it would add the offset again at each access.
#ifdef __NV_CL_C_VERSION
#define ADVANCE(p, bytes) p += bytes; asm("mov.b64 %0, %0;" : "+l"(p))
#else
#define ADVANCE(p, bytes) p += bytes
#endif

// Memory is accessed through these types, since buffers of any types may overlap.
typedef uchar u8;
typedef ushort __attribute__((may_alias)) u16;
typedef uint __attribute__((may_alias)) u32;
typedef int __attribute__((may_alias)) s32;
typedef ulong __attribute__((may_alias)) u64;
typedef long __attribute__((may_alias)) s64;
typedef float __attribute__((may_alias)) f32;
typedef uint2 __attribute__((may_alias)) u32x2;
typedef uint4 __attribute__((may_alias)) u32x4;
