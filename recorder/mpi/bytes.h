/* How many bytes a rank sends and receives in a collective. As in Score-P, a block counts once for every rank
 * that gets it, the sender included, unless MPI_IN_PLACE leaves it where it is. */
#pragma once

#include <mpi.h>
#include <otf2/OTF2_Events.h>
#include <stdbool.h>
#include <stdint.h>

/* One side of a collective: a block for each peer. Only what MPI finds significant at this rank is read. */
struct blocks {
    enum { ONE_COUNT, COUNTS, LARGE_COUNTS } form;
    bool has_types;
    union {
        MPI_Count count;
        const void *counts;
    };
    union {
        MPI_Datatype type;
        const MPI_Datatype *types;
    };
};

#define EQUAL(count_of_each, datatype) ((struct blocks){.count = (count_of_each), .type = (datatype)})
#define COUNTS_FROM(array) \
    .form = _Generic((array), const int * : COUNTS, default : LARGE_COUNTS), .counts = (array)
#define VARYING(array, datatype) ((struct blocks){COUNTS_FROM(array), .type = (datatype)})
#define MIXED(array, datatypes) ((struct blocks){COUNTS_FROM(array), .has_types = true, .types = (datatypes)})
#define NO_BLOCKS ((struct blocks){0})

struct collective {
    OTF2_CollectiveOp operation;
    int root; /* as MPI got it; ignored where there is none */
    bool in_place;
    struct blocks send, receive; /* the same twice where MPI takes one count and type */
};

struct traffic {
    uint64_t sent, received;
};

/* `remote_size` is 0 but for an inter-communicator. */
struct traffic collective_traffic(const struct collective *collective, int rank, int size, int remote_size);
struct traffic neighbor_traffic(const struct collective *collective, int in_degree, int out_degree);
bool has_root(OTF2_CollectiveOp operation);

/* The rest are in datatypes.c. The first comes before the recording is live. */
void datatypes_start(void);
/* 0 for a count or a datatype that MPI will refuse. */
uint64_t bytes_of(MPI_Count count, MPI_Datatype type);
uint64_t bytes_in_status(const MPI_Status *status);
