typedef struct {
	uint launch, name;
	u32 key[2];
	ulong width, height;
	uint lock;
} fault_record;

// Prepares the record for a key, and reports whether that may belong there.
bool claim_record(volatile global fault_record *r, ulong key, uint launch, ulong width, ulong height)
{
	// When a whole grid faults, nearly all of it ends here instead of queueing for atomics.
	if (r->key[1] > (uint)(key >> 32))
		return false;
	r->launch = launch;
	r->width = width;
	r->height = height;
	return true;
}
