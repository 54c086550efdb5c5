#include "analyzer/guidelines/exchange.h"

#include "analyzer/support/allocate.h"

#include <stdlib.h>
#include <string.h>

static char *touched_buffer(size_t span)
{
    /* Untouched pages would all be the kernel's one page of zeros, which is always in the cache.
     * As doubles, these bytes are an ordinary number whose sums are too. */
    return memset(allocate(span, 1), 0x3f, span);
}

struct exchange exchange_make(size_t span, int ranks)
{
    return (struct exchange){.counts = allocate((size_t)ranks, sizeof(int)),
                             .offsets = allocate((size_t)ranks, sizeof(int)),
                             .send = touched_buffer(span),
                             .receive = touched_buffer(span),
                             .scratch = touched_buffer(span)};
}

void exchange_free(struct exchange *exchange)
{
    free(exchange->counts);
    free(exchange->offsets);
    free(exchange->send);
    free(exchange->receive);
    free(exchange->scratch);
}

void exchange_shape(struct exchange *exchange, MPI_Comm comm, size_t bytes, int width)
{
    exchange->comm = comm;
    PMPI_Comm_rank(comm, &exchange->rank);
    PMPI_Comm_size(comm, &exchange->ranks);
    exchange->type = width == sizeof(double) ? MPI_DOUBLE
                     : width == sizeof(int)  ? MPI_INT
                                             : MPI_UNSIGNED_CHAR;
    exchange->width = width;
    exchange->count = (int)(bytes / (size_t)width);
    for (int rank = 0; rank < exchange->ranks; rank++) {
        exchange->counts[rank] = exchange->count;
        /* This wraps only for collectives that have no blocks, and so no offsets. */
        exchange->offsets[rank] = (int)((unsigned)rank * (unsigned)exchange->count);
    }
}

int element_width(size_t bytes, size_t other_bytes)
{
    const size_t both = bytes | other_bytes;
    return both % sizeof(double) == 0 ? (int)sizeof(double) : both % sizeof(int) == 0 ? (int)sizeof(int) : 1;
}
