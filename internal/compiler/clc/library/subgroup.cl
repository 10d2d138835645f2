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
