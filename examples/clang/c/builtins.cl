// The functions of OpenCL C that Lockstep's kernels call. Clang only declares them.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define BUILTIN __attribute__((overloadable, weak))

long group_id(int axis), local_id(int axis), local_size(int axis);
void wait_for_group(void);

BUILTIN size_t get_group_id(uint axis) { return group_id(axis); }
BUILTIN size_t get_local_id(uint axis) { return local_id(axis); }
BUILTIN size_t get_local_size(uint axis) { return local_size(axis); }
BUILTIN void barrier(cl_mem_fence_flags flags) { wait_for_group(); }

#define FLOATS(T, f) \
	BUILTIN T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); } \
	BUILTIN T sqrt(T x) { return __builtin_sqrt##f(x); } \
	BUILTIN T fabs(T x) { return __builtin_fabs##f(x); } \
	BUILTIN T floor(T x) { return __builtin_floor##f(x); } \
	BUILTIN T ceil(T x) { return __builtin_ceil##f(x); } \
	BUILTIN T trunc(T x) { return __builtin_trunc##f(x); } \
	BUILTIN T rint(T x) { return __builtin_rint##f(x); }
FLOATS(float, f)
FLOATS(double, )

// A half has 5 bits of exponent and 10 of fraction. Adding 0.5 rounds a subnormal one.
BUILTIN float vload_half(size_t i, const private half *p)
{
	const uint h = ((const private ushort *)p)[i], rest = (h & 0x7fff) << 13;
	const float size = rest >= 0x1fu << 23 ? as_float(rest | 0xffu << 23) : as_float(rest) * 0x1p112f;
	return as_float(as_uint(size) | (h & 0x8000) << 16);
}
BUILTIN void vstore_half_rte(float x, size_t i, private half *p)
{
	const float size = fabs(x);
	const uint bits = as_uint(size), normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
	const uint h = x != x ? 0x7e00 : size >= 65536 ? 0x7c00 : size < 0x1p-14f ? as_uint(size + 0.5f) - as_uint(0.5f) : normal;
	((private ushort *)p)[i] = h | (as_uint(x) >> 16 & 0x8000);
}

#define UNSIGNED(T, l, bits, Twice) \
	BUILTIN T clz(T x) { return x ? __builtin_clz##l(x) : bits; } \
	BUILTIN T popcount(T x) { return __builtin_popcount##l(x); } \
	BUILTIN T mul_hi(T a, T b) { return (Twice)a * b >> bits; }
UNSIGNED(uint, , 32, ulong)
UNSIGNED(ulong, l, 64, unsigned __int128)

#define UPDATE(T, space, name, to) BUILTIN T name(volatile space T *p, T v) { const T old = *p; *p = to; return old; }
#define ATOMICS(T, space, prefix) \
	UPDATE(T, space, prefix##_add, old + v) \
	UPDATE(T, space, prefix##_and, old & v) \
	UPDATE(T, space, prefix##_or, old | v) \
	UPDATE(T, space, prefix##_xor, old ^ v) \
	UPDATE(T, space, prefix##_min, min(old, v)) \
	UPDATE(T, space, prefix##_max, max(old, v)) \
	UPDATE(T, space, prefix##_xchg, v) \
	BUILTIN T prefix##_cmpxchg(volatile space T *p, T want, T v) { const T old = *p; if (old == want) *p = v; return old; }
#define INTEGERS(T, prefix) \
	BUILTIN T min(T a, T b) { return a < b ? a : b; } \
	BUILTIN T max(T a, T b) { return a < b ? b : a; } \
	ATOMICS(T, global, prefix) \
	ATOMICS(T, local, prefix)
INTEGERS(int, atomic)
INTEGERS(uint, atomic)
INTEGERS(long, atom)
INTEGERS(ulong, atom)
#line 1
