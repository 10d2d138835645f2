#pragma OPENCL FP_CONTRACT OFF

#define ALIGNED __attribute__((aligned(16)))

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
