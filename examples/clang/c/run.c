// Runs a grid, one thread after another. The threads of a group that must wait
// for each other are coroutines, which take turns up to each barrier.

#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 20, MAX_GROUP = 1024 };

static void (*enter)(void **, void *);
static void **pointers, *block;
static const long *size;
static long group[3], current;
static ucontext_t scheduler, threads[MAX_GROUP];
static _Bool ended[MAX_GROUP];

long group_id(int axis) { return group[axis]; }
long local_size(int axis) { return size[axis]; }
long local_id(int axis) { return current / (axis > 0 ? size[0] : 1) / (axis > 1 ? size[1] : 1) % size[axis]; }
void wait_for_group(void) { swapcontext(&threads[current], &scheduler); }

static void thread(void)
{
	enter(pointers, block);
	ended[current] = 1;
}

static void run_together(long n, char *stacks)
{
	for (long i = 0; i < n; i++) {
		getcontext(&threads[i]);
		threads[i].uc_stack = (stack_t){.ss_sp = stacks + i * STACK_BYTES, .ss_size = STACK_BYTES};
		threads[i].uc_link = &scheduler;
		makecontext(&threads[i], thread, 0);
		ended[i] = 0;
	}
	for (long left = n; left > 0;)
		for (current = 0; current < n; current++)
			if (!ended[current]) {
				swapcontext(&scheduler, &threads[current]);
				left -= ended[current];
			}
}

// Returns 0 if there is no memory.
long run_grid(void (*entry)(void **, void *), void **p, void *b, const long *groups, const long *shape, long together)
{
	enter = entry, pointers = p, block = b, size = shape;
	const long n = size[0] * size[1] * size[2];
	char *stacks = 0;
	if (together && !(stacks = malloc(n * STACK_BYTES)))
		return 0;
	for (group[2] = 0; group[2] < groups[2]; group[2]++)
		for (group[1] = 0; group[1] < groups[1]; group[1]++)
			for (group[0] = 0; group[0] < groups[0]; group[0]++)
				if (together)
					run_together(n, stacks);
				else
					for (current = 0; current < n; current++)
						thread();
	free(stacks);
	return 1;
}
