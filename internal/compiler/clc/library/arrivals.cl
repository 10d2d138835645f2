// A barrier that returns how many threads have reached it. Part of a warp may be still
// on its way out.
uint count_arrivals(void)
{
	uint count;
	asm volatile("{ .reg .pred p; mov.pred p, 1; barrier.red.popc.u32 %0, 0, p; }" : "=r"(count) : : "memory");
	return count;
}
