uint warp_shuffle(uint word, uint lane)
{
	asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(word) : "r"(lane));
	return word;
}

uint warp_ballot(bool vote)
{
	uint votes = vote;
	asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "+r"(votes));
	return votes;
}
