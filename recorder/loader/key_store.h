/* The process manager's key-value store, through which ranks learn without a message which others are traced.
 * A traced rank puts its key before MPI_Init exchanges the library's own, so the answer does not depend on
 * how long any rank takes. */
#pragma once

#include <stdbool.h>

struct key_store {
    /* Before MPI_Init, and before each session until then, on any thread. */
    void (*announce)(void);
    /* After it: whether this store took the key of this rank. */
    bool (*has_announced)(int rank);
    /* `patience` is the seconds that a store may wait for an answer from another host. */
    bool (*is_traced)(int rank, double patience);
};

extern const struct key_store pmix_store, hydra_store;
