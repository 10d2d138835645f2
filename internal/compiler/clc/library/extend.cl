// These extend the sign of the low 8, 16 or 32 bits, which NVIDIA's compiler must
// not see. It would move a negation to 16-bit registers, or a sum to 64-bit ones,
// and neither wraps there.
#ifdef __NV_CL_C_VERSION
uint extend8(uint x) { asm("cvt.s32.s8 %0, %0;" : "+r"(x)); return x; }
uint extend16(uint x) { asm("cvt.s32.s16 %0, %0;" : "+r"(x)); return x; }
ulong extend32(uint x) { ulong y; asm("cvt.s64.s32 %0, %1;" : "=l"(y) : "r"(x)); return y; }
// This is extend32(x) * n, which it could then no longer make one instruction.
ulong scale32(uint x, uint n) { ulong y; asm("mul.wide.s32 %0, %1, %2;" : "=l"(y) : "r"(x), "r"(n)); return y; }
#else
// Mesa's llvmpipe crashes on some selections of chars.
uint extend8(uint x) { return (int)(x << 24) >> 24; }
uint extend16(uint x) { return (short)x; }
ulong extend32(uint x) { return (int)x; }
ulong scale32(uint x, uint n) { return extend32(x) * n; }
#endif
