#pragma OPENCL FP_CONTRACT OFF

// Row i of rows holds three operands, and receives the result of operation i
// in their place. The order is that of probeCases in probe.go.
__kernel void probe(__global uint *rows) {
#define ROW(result) { \
	float a = as_float(rows[0]), b = as_float(rows[1]), c = as_float(rows[2]); \
	rows[0] = as_uint(result); \
	rows += 3; \
}
	ROW(a * b)
	ROW(a + b)
	ROW(a * b + c)
	ROW(fma(a, b, c))
	for (int i = 0; i < ROUNDING_CASES; i++) {
		ROW(a / b)
		ROW(sqrt(a))
	}
}
