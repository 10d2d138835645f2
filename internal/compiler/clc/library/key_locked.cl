// Returns at most the record's key, even while that changes: its high half never
// falls, and is written last and read first.
ulong peek_key(volatile global fault_record *r)
{
	const uint high = atomic_or(&r->key[1], 0u);
	mem_fence(CLK_GLOBAL_MEM_FENCE);
	return upsample(high, atomic_or(&r->key[0], 0u));
}

void raise_key(volatile global fault_record *r, ulong key)
{
	// Threads that run in step must not spin while one of them holds the lock, so
	// it is released in the round that takes it. Most give up without ever having it.
	while (peek_key(r) < key) {
		if (atomic_cmpxchg(&r->lock, 0u, 1u) == 0) {
			mem_fence(CLK_GLOBAL_MEM_FENCE);
			if (peek_key(r) < key) {
				atomic_xchg(&r->key[0], (uint)key);
				mem_fence(CLK_GLOBAL_MEM_FENCE);
				atomic_xchg(&r->key[1], (uint)(key >> 32));
			}
			mem_fence(CLK_GLOBAL_MEM_FENCE);
			atomic_xchg(&r->lock, 0u);
		}
	}
}
