// Publishes a word, and returns those of the thread's subgroup.
local uint *subgroup_words(local uint *lanes, uint turn, uint word)
{
	const uint me = local_index();
	lanes += (me & ~31u) * 2 + (turn & 1) * 32;
	lanes[me & 31] = word;
	barrier(CLK_LOCAL_MEM_FENCE);
	return lanes;
}

uint subgroup_ballot(local uint *lanes, uint turn, bool vote)
{
	lanes = subgroup_words(lanes, turn, (uint)vote << (local_index() & 31));
	uint votes = 0;
#pragma unroll
	for (int i = 0; i < 32; i++)
		votes |= lanes[i];
	return votes;
}
