/* Runs every emulation and every split beside the collective that it stands for, and compares the results.
 * Prints each pair of names. */
#include "analyzer/guidelines/operations.h"
#include "tests/programs/program.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0x3f };

static bool is(const struct operation *operation, const char *name)
{
    return operation == operation_find(name);
}

/* The bytes of this rank's result. */
static size_t result_bytes(const struct operation *operation, const struct exchange *x)
{
    const size_t block = (size_t)x->count * (size_t)x->width;
    if (((is(operation, "Gather") || is(operation, "Reduce")) && x->rank != ROOT) ||
        (is(operation, "Exscan") && x->rank == 0))
        return 0;
    const bool from_each = is(operation, "Gather") || is(operation, "Allgather") || is(operation, "Alltoall");
    return from_each ? block * (size_t)x->ranks : block;
}

/* Small whole numbers, whose sums are exact in any order. */
static void fill(char *buffer, size_t span, int width, unsigned seed)
{
    for (size_t i = 0; i < span / (size_t)width; i++) {
        const int value = rand_r(&seed) % 40 + 1;
        if (width == sizeof(double))
            ((double *)buffer)[i] = value;
        else if (width == sizeof(int))
            ((int *)buffer)[i] = value;
        else
            buffer[i] = (char)value;
    }
}

static void fill_all(const struct exchange *x, size_t span)
{
    fill(x->send, span, x->width, 100 + (unsigned)x->rank);
    fill(x->receive, span, x->width, 200 + (unsigned)x->rank);
    fill(x->scratch, span, x->width, 300 + (unsigned)x->rank);
}

static void require_guards(const struct exchange *x, size_t span)
{
    for (size_t i = span; i < span + GUARD_BYTES; i++)
        REQUIRE(x->send[i] == GUARD && x->receive[i] == GUARD && x->scratch[i] == GUARD);
}

static void compare_forms(const struct operation *operation, int width, size_t count)
{
    const size_t span = operation_span(operation, count * (size_t)width, world_size());
    struct exchange native = exchange_make(span, world_size());
    struct exchange other = exchange_make(span + GUARD_BYTES, world_size());
    exchange_shape(&native, MPI_COMM_WORLD, count * (size_t)width, width);
    exchange_shape(&other, MPI_COMM_WORLD, count * (size_t)width, width);
    fill_all(&native, span);
    operation->native.run(&native);
    const size_t bytes = result_bytes(operation, &native);
    for (const struct form *emulation = operation->emulations; emulation->name; emulation++) {
        fill_all(&other, span);
        emulation->run(&other);
        require_that(memcmp(native.receive, other.receive, bytes) == 0, emulation->name,
                     operation->native.name, (int)count);
    }
    if (!operation->irregular && count > 1) {
        fill_all(&other, span);
        operation_run_split(operation, &other, 2);
        /* Split blocks arrive in another order. */
        REQUIRE(operation->has_blocks || memcmp(native.receive, other.receive, bytes) == 0);
    }
    require_guards(&other, span);
    exchange_free(&native);
    exchange_free(&other);
}

int main(int argc, char **argv)
{
    static const struct {
        int width;
        size_t count;
    } shapes[] = {{8, 1}, {1, 7}, {4, 12}, {8, 1001}};
    MPI_Init(&argc, &argv);
    for (const struct operation *operation = operations; operation < operations + OPERATION_COUNT;
         operation++) {
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
            compare_forms(operation, shapes[i].width, shapes[i].count);
        for (const struct form *emulation = operation->emulations; emulation->name; emulation++)
            if (world_rank() == 0)
                printf("%s %s\n", operation->native.name, emulation->name);
    }
    MPI_Finalize();
    return 0;
}
