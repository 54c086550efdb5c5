#include "recorder/mpi/bytes.h"

#include "recorder/mpi/handles.h"

enum { KNOWN_TYPES = 128 };

/* The usual predefined ones, whose handles last. */
static struct known_type {
    MPI_Datatype type;
    uint64_t size;
} known[KNOWN_TYPES];

static struct known_type *place_of(MPI_Datatype type)
{
    return &known[hash_mix(HANDLE_KEY(type)) % KNOWN_TYPES];
}

static __attribute__((noinline)) uint64_t ask_for_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (type == MPI_DATATYPE_NULL || !type || PMPI_Type_size_x(type, &size) != MPI_SUCCESS)
        return 0;
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

void datatypes_start(void)
{
    /* Of two that share a place, the later one keeps it. */
    const MPI_Datatype types[] = {MPI_PACKED,         MPI_UNSIGNED,
                                  MPI_UNSIGNED_LONG,  MPI_LONG,
                                  MPI_LONG_LONG,      MPI_INT64_T,
                                  MPI_DOUBLE_COMPLEX, MPI_REAL,
                                  MPI_INTEGER,        MPI_DOUBLE_PRECISION,
                                  MPI_CHAR,           MPI_FLOAT,
                                  MPI_BYTE,           MPI_INT,
                                  MPI_DOUBLE,         0};
    for (const MPI_Datatype *type = types; *type; type++)
        *place_of(*type) = (struct known_type){*type, ask_for_bytes(1, *type)};
}

uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    const struct known_type *place = place_of(type);
    if (count <= 0)
        return 0;
    return place->type == type ? (uint64_t)count * place->size : ask_for_bytes(count, type);
}

uint64_t bytes_in_status(const MPI_Status *status)
{
    int count = 0;
    MPI_Count large_count = 0;
    PMPI_Get_count(status, MPI_BYTE, &count);
    if (count >= 0)
        return (uint64_t)count;
    PMPI_Get_elements_x(status, MPI_BYTE, &large_count);
    return large_count > 0 ? (uint64_t)large_count : 0;
}
