typedef struct {
	uint launch, name;
	u32 key[2];
	ulong width, height;
	uint lock;
} fault_record;

// Prepares the record for a key, and reports whether that may belong there.
bool claim_record(volatile global fault_record *r, ulong key, uint launch, uint name, ulong width, ulong height)
{
	// When a whole grid faults, nearly all of it ends here instead of queueing for atomics.
	if (r->key[1] > (uint)(key >> 32))
		return false;
	const uint owner = atomic_cmpxchg(&r->launch, 0u, launch);
	if (owner != 0 && owner != launch)
		return false;
	r->name = name;
	r->width = width;
	r->height = height;
	return true;
}
