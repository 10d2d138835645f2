// Conversions of float16. OpenCL leaves the bits of a NaN open.
float from_half(uint x) { ushort h = x; return vload_half(0, (private half *)&h); }
uint to_half(float x) { ushort h; vstore_half_rte(x, 0, (private half *)&h); return x == x ? h : 0x7e00; }
