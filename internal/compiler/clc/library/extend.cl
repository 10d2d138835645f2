// Extends the sign of the low 8 or 16 bits. NVIDIA's compiler must not see this,
// or it moves the arithmetic to 16-bit registers, where negation fails to wrap.
#ifdef __NV_CL_C_VERSION
uint extend8(uint x) { asm("cvt.s32.s8 %0, %0;" : "+r"(x)); return x; }
uint extend16(uint x) { asm("cvt.s32.s16 %0, %0;" : "+r"(x)); return x; }
#else
uint extend8(uint x) { return (char)x; }
uint extend16(uint x) { return (short)x; }
#endif
