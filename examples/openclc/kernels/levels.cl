#include "include/pixel.h"

/* Counts pixels by brightness, in LEVELS equal bins. The host defines LEVELS. */
__kernel void levels(__global uint *bins, __global const uchar4 *pixels, int count, __local uint *partial) {
    for (int i = get_local_id(0); i < LEVELS; i += get_local_size(0))
        partial[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&partial[luma(pixels[i]) * LEVELS / 256]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_local_id(0); i < LEVELS; i += get_local_size(0))
        atomic_add(&bins[i], partial[i]);
}
