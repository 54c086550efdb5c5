/* The arguments of a collective call that is being measured. */
#pragma once

#include <mpi.h>
#include <stddef.h>

enum { ROOT = 0, WIDEST_ELEMENT = sizeof(double) };

struct exchange {
    MPI_Comm comm;
    int rank, ranks;
    MPI_Datatype type;
    int width;             /* bytes of an element */
    int count;             /* elements between a pair of ranks */
    int *counts, *offsets; /* the same for each rank, as the `v` forms want it */
    char *send, *receive;  /* a broadcast uses `receive` alone */
    char *scratch;         /* for emulations */
};

/* Allocates three buffers of `span` bytes each, and counts for up to `ranks` ranks. */
struct exchange exchange_make(size_t span, int ranks);
void exchange_free(struct exchange *exchange);

/* Sets all but the buffers. `width` is 1, 4 or 8, and divides `bytes`. */
void exchange_shape(struct exchange *exchange, MPI_Comm comm, size_t bytes, int width);

/* The widest element of which both sizes are made. */
int element_width(size_t bytes, size_t other_bytes);
