#ifdef __NV_CL_C_VERSION
// A subgroup is a warp, and needs no memory.
uint subgroup_shuffle(local u32 *lanes, uint turn, uint word, uint lane)
{
	asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(word) : "r"(lane));
	return word;
}

uint subgroup_ballot(local u32 *lanes, uint turn, bool vote)
{
	uint votes = vote;
	asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "+r"(votes));
	return votes;
}
#else
// Returns the 32 words that the thread's subgroup has for a turn.
local u32 *subgroup_words(local u32 *lanes, uint turn)
{
	return lanes + (local_index() & ~31u) * 2 + (turn & 1) * 32;
}

uint subgroup_shuffle(local u32 *lanes, uint turn, uint word, uint lane)
{
	local u32 *const words = subgroup_words(lanes, turn);
	words[local_index() & 31] = word;
	barrier(CLK_LOCAL_MEM_FENCE);
	return words[lane & 31];
}

// Packs eight bytes, each 0 or 1, into eight bits.
uint pack_votes(ulong bytes) { return bytes * 0x0102040810204080ul >> 56; }

uint subgroup_ballot(local u32 *lanes, uint turn, bool vote)
{
	local u64 *const votes = (local u64 *)subgroup_words(lanes, turn);
	((local u8 *)votes)[local_index() & 31] = vote;
	barrier(CLK_LOCAL_MEM_FENCE);
	return pack_votes(votes[0]) | pack_votes(votes[1]) << 8 | pack_votes(votes[2]) << 16 | pack_votes(votes[3]) << 24;
}
#endif
