// A barrier that returns how many threads have reached it. It first waits for the part
// of a warp that is still on its way out, as the PTX emitter's does.
uint count_arrivals(void)
{
	uint count;
	asm volatile("{ .reg .pred p; mov.pred p, 1; bar.warp.sync 0xffffffff; bar.red.popc.u32 %0, 0, p; }" : "=r"(count) : : "memory");
	return count;
}
