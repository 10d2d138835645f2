void raise_key(volatile global fault_record *r, ulong key)
{
	atom_max((volatile global u64 *)r->key, key);
}
