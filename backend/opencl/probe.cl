#pragma OPENCL FP_CONTRACT OFF

// X, Y and Z mark the operands of each operation. With HIDE they are what
// backend.EmulateStrictMath makes of them: words 0 to 2 are zero.
#ifdef HIDE
#define OPERAND(x, i) AS_FLOAT(AS_BITS((FLOAT)(x)) ^ (BITS)words[i])
#else
#define OPERAND(x, i) (FLOAT)(x)
#endif
#define X(x) OPERAND(x, 0)
#define Y(x) OPERAND(x, 1)
#define Z(x) OPERAND(x, 2)

// Each test loads its operands again, so that the compiler sees it alone.
#define TEST(i, result) { \
	const FLOAT a = AS_FLOAT((BITS)row[0]), b = AS_FLOAT((BITS)row[1]), c = AS_FLOAT((BITS)row[2]); \
	const ulong n = row[3]; \
	row[4 + i] = result; \
}

float from_half(ushort h) { return vload_half(0, (private half *)&h); }
uint to_half(float x) { ushort h; vstore_half_rte(x, 0, (private half *)&h); return x == x ? h : 0x7e00; }
