typedef struct {
	uint faulted[2], repeats[2];
} group_roll;

void clear_roll(volatile local group_roll *roll)
{
	if (local_index() == 0)
		roll->faulted[0] = roll->faulted[1] = roll->repeats[0] = roll->repeats[1] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
}

// A barrier that reports whether any thread has faulted.
bool any_faulted(volatile local group_roll *roll, uint turn, uint fault)
{
	if (fault)
		roll->faulted[turn & 1] = 1;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	return roll->faulted[turn & 1];
}

// A barrier that reports whether any thread wants another round of a loop.
bool any_repeats(volatile local group_roll *roll, uint turn, bool again)
{
	if (again)
		roll->repeats[turn & 1] = turn;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	return roll->repeats[turn & 1] == turn;
}
