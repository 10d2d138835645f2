typedef struct {
	uint faulted[2], repeats[2];
} group_votes;

void clear_votes(volatile local group_votes *votes)
{
	if (local_index() == 0)
		votes->faulted[0] = votes->faulted[1] = votes->repeats[0] = votes->repeats[1] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
}

// A barrier that reports whether any thread has faulted.
bool any_faulted(volatile local group_votes *votes, uint turn, bool faulted)
{
	if (faulted)
		votes->faulted[turn & 1] = 1;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	return votes->faulted[turn & 1];
}

// A barrier that reports whether any thread wants another iteration of a loop. When
// turn has wrapped, a stale entry can cause one in which no thread does anything.
bool any_repeats(volatile local group_votes *votes, uint turn, bool again)
{
	if (again)
		votes->repeats[turn & 1] = turn;
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	return votes->repeats[turn & 1] == turn;
}
