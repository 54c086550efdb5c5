/* How much the analysis takes on at once. No result depends on these; tests make them small to show that. */
#pragma once

#include <stddef.h>

struct batch_sizes {
    size_t round_bytes;       /* that a process sends in one round of an exchange */
    size_t round_collectives; /* that it matches in one round */
    size_t slice_steps;       /* of a sweep, at least, for each process and two more */
    size_t round_steps;       /* that a sweep must take for each process and two more to make a round pay */
};

extern struct batch_sizes batch_sizes;

#define TINY_BATCHES ((struct batch_sizes){256, 1, 1, 1})
