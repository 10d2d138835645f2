void raise_key(volatile global fault_record *r, ulong key)
{
	// Threads that run in step must not spin while one of them holds the lock.
	// The volatile flag keeps compilers from moving its release out of the loop.
	for (volatile bool done = false; !done;) {
		if (atomic_cmpxchg(&r->lock, 0u, 1u) == 0) {
			mem_fence(CLK_GLOBAL_MEM_FENCE);
			if (key > upsample(atomic_or(&r->key[1], 0u), atomic_or(&r->key[0], 0u))) {
				atomic_xchg(&r->key[0], (uint)key);
				atomic_xchg(&r->key[1], (uint)(key >> 32));
			}
			mem_fence(CLK_GLOBAL_MEM_FENCE);
			atomic_xchg(&r->lock, 0u);
			done = true;
		}
	}
}
