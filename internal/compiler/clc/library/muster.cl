typedef struct {
	uint faulted[2], answer[2];
} group_roll;

void clear_roll(volatile local group_roll *roll)
{
	if (local_index() == 0)
		roll->faulted[0] = roll->faulted[1] = roll->answer[0] = roll->answer[1] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
}

// A barrier that reports whether any thread has faulted.
bool muster(volatile local group_roll *roll, uint turn, uint fault)
{
	if (fault)
		roll->faulted[turn & 1] = 1;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	return roll->faulted[turn & 1];
}
