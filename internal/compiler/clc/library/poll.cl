// Returns the condition as the threads that have not faulted see it, or a
// number above 1 if there are none.
uint poll_group(volatile local group_roll *roll, uint turn, uint fault, bool condition)
{
	if (!fault)
		roll->answer[turn & 1] = turn << 1 | condition;
	barrier(CLK_LOCAL_MEM_FENCE);
	return roll->answer[turn & 1] ^ turn << 1;
}
