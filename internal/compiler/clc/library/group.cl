// Threads exchange words by writing, waiting and reading. Each exchange takes
// the next turn, and odd and even turns use different memory, so a thread that
// runs ahead never writes what a slow one has yet to read.

uint local_index(void)
{
	return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}
