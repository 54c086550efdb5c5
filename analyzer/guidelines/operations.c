/* Every call here has its MPI_ name, so that a library in front of MPI is measured too. An emulation
 * includes the copies that a program would need in order to use it. */
#include "analyzer/guidelines/operations.h"

#include <string.h>
#include <strings.h>

static size_t block_bytes(const struct exchange *x)
{
    return (size_t)x->count * (size_t)x->width;
}

static char *own_block(const struct exchange *x, char *buffer)
{
    return buffer + (size_t)x->rank * block_bytes(x);
}

static struct exchange into_scratch(const struct exchange *x)
{
    struct exchange step = *x;
    step.receive = x->scratch;
    return step;
}

static struct exchange from_scratch(const struct exchange *x)
{
    struct exchange step = *x;
    step.send = x->scratch;
    return step;
}

/* The blocks of all ranks as one vector. */
static struct exchange joined(struct exchange x)
{
    x.count *= x.ranks;
    return x;
}

/* One vector as a block for each rank. The last ones may reach into the buffers' padding. */
static struct exchange divided(struct exchange x)
{
    x.count = (x.count - 1) / x.ranks + 1;
    return x;
}

static void then(void (*run)(const struct exchange *), struct exchange step)
{
    run(&step);
}

static void bcast(const struct exchange *x)
{
    MPI_Bcast(x->receive, x->count, x->type, ROOT, x->comm);
}

static void gather(const struct exchange *x)
{
    MPI_Gather(x->send, x->count, x->type, x->receive, x->count, x->type, ROOT, x->comm);
}

static void gatherv(const struct exchange *x)
{
    MPI_Gatherv(x->send, x->count, x->type, x->receive, x->counts, x->offsets, x->type, ROOT, x->comm);
}

static void scatter(const struct exchange *x)
{
    MPI_Scatter(x->send, x->count, x->type, x->receive, x->count, x->type, ROOT, x->comm);
}

static void scatterv(const struct exchange *x)
{
    MPI_Scatterv(x->send, x->counts, x->offsets, x->type, x->receive, x->count, x->type, ROOT, x->comm);
}

static void allgather(const struct exchange *x)
{
    MPI_Allgather(x->send, x->count, x->type, x->receive, x->count, x->type, x->comm);
}

static void allgatherv(const struct exchange *x)
{
    MPI_Allgatherv(x->send, x->count, x->type, x->receive, x->counts, x->offsets, x->type, x->comm);
}

static void alltoall(const struct exchange *x)
{
    MPI_Alltoall(x->send, x->count, x->type, x->receive, x->count, x->type, x->comm);
}

static void alltoallv(const struct exchange *x)
{
    MPI_Alltoallv(x->send, x->counts, x->offsets, x->type, x->receive, x->counts, x->offsets, x->type,
                  x->comm);
}

static void reduce(const struct exchange *x)
{
    MPI_Reduce(x->send, x->receive, x->count, x->type, MPI_SUM, ROOT, x->comm);
}

static void allreduce(const struct exchange *x)
{
    MPI_Allreduce(x->send, x->receive, x->count, x->type, MPI_SUM, x->comm);
}

static void reduce_scatter(const struct exchange *x)
{
    MPI_Reduce_scatter(x->send, x->receive, x->counts, x->type, MPI_SUM, x->comm);
}

static void reduce_scatter_block(const struct exchange *x)
{
    MPI_Reduce_scatter_block(x->send, x->receive, x->count, x->type, MPI_SUM, x->comm);
}

static void scan(const struct exchange *x)
{
    MPI_Scan(x->send, x->receive, x->count, x->type, MPI_SUM, x->comm);
}

static void exscan(const struct exchange *x)
{
    MPI_Exscan(x->send, x->receive, x->count, x->type, MPI_SUM, x->comm);
}

/* Puts this rank's block among zeros, so that a bitwise or over the ranks gathers. Returns all bytes. */
static int pad_with_zeros(const struct exchange *x)
{
    const size_t bytes = (size_t)x->ranks * block_bytes(x);
    memset(x->scratch, 0, bytes);
    memcpy(own_block(x, x->scratch), x->send, block_bytes(x));
    return (int)bytes;
}

static void gather_by_reduce(const struct exchange *x)
{
    MPI_Reduce(x->scratch, x->receive, pad_with_zeros(x), MPI_BYTE, MPI_BOR, ROOT, x->comm);
}

static void allgather_by_allreduce(const struct exchange *x)
{
    MPI_Allreduce(x->scratch, x->receive, pad_with_zeros(x), MPI_BYTE, MPI_BOR, x->comm);
}

static void allgather_by_alltoall(const struct exchange *x)
{
    for (size_t rank = 0; rank < (size_t)x->ranks; rank++)
        memcpy(x->scratch + rank * block_bytes(x), x->send, block_bytes(x));
    then(alltoall, from_scratch(x));
}

static void allgather_by_gather_bcast(const struct exchange *x)
{
    gather(x);
    then(bcast, joined(*x));
}

static void scatter_by_bcast(const struct exchange *x)
{
    struct exchange all = joined(*x);
    all.receive = x->rank == ROOT ? x->send : x->scratch;
    bcast(&all);
    memcpy(x->receive, own_block(x, all.receive), block_bytes(x));
}

static void bcast_by_scatter_allgather(const struct exchange *x)
{
    struct exchange down = divided(into_scratch(x));
    down.send = x->receive;
    scatter(&down);
    then(allgather, divided(from_scratch(x)));
}

static void reduce_by_reduce_scatter_gather(const struct exchange *x)
{
    then(reduce_scatter_block, divided(into_scratch(x)));
    then(gather, divided(from_scratch(x)));
}

static void allreduce_by_reduce_bcast(const struct exchange *x)
{
    reduce(x);
    bcast(x);
}

static void allreduce_by_reduce_scatter_allgather(const struct exchange *x)
{
    then(reduce_scatter_block, divided(into_scratch(x)));
    then(allgather, divided(from_scratch(x)));
}

static void reduce_scatter_by_allreduce(const struct exchange *x)
{
    then(allreduce, joined(into_scratch(x)));
    memcpy(x->receive, own_block(x, x->scratch), block_bytes(x));
}

static void reduce_scatter_by_reduce_scatterv(const struct exchange *x)
{
    then(reduce, joined(into_scratch(x)));
    then(scatterv, from_scratch(x));
}

static void block_by_reduce_scatter(const struct exchange *x)
{
    then(reduce, joined(into_scratch(x)));
    then(scatter, from_scratch(x));
}

static void scan_by_exscan(const struct exchange *x)
{
    exscan(x);
    if (x->rank == 0)
        memcpy(x->receive, x->send, block_bytes(x));
    else
        MPI_Reduce_local(x->send, x->receive, x->count, x->type, MPI_SUM);
}

/* The guidelines: no operation is slower than any of its emulations. */
const struct operation operations[OPERATION_COUNT] = {
    {{"MPI_Bcast", bcast}, .emulations = {{"MPI_Scatter+MPI_Allgather", bcast_by_scatter_allgather}}},
    {{"MPI_Gather", gather},
     .has_blocks = true,
     .emulations = {{"MPI_Allgather", allgather},
                    {"MPI_Reduce", gather_by_reduce},
                    {"MPI_Gatherv", gatherv}}},
    {{"MPI_Scatter", scatter},
     .has_blocks = true,
     .emulations = {{"MPI_Bcast", scatter_by_bcast}, {"MPI_Scatterv", scatterv}}},
    {{"MPI_Allgather", allgather},
     .has_blocks = true,
     .emulations = {{"MPI_Alltoall", allgather_by_alltoall},
                    {"MPI_Allreduce", allgather_by_allreduce},
                    {"MPI_Gather+MPI_Bcast", allgather_by_gather_bcast},
                    {"MPI_Allgatherv", allgatherv}}},
    {{"MPI_Alltoall", alltoall}, .has_blocks = true, .emulations = {{"MPI_Alltoallv", alltoallv}}},
    {{"MPI_Reduce", reduce},
     .emulations = {{"MPI_Allreduce", allreduce},
                    {"MPI_Reduce_scatter_block+MPI_Gather", reduce_by_reduce_scatter_gather}}},
    {{"MPI_Allreduce", allreduce},
     .emulations = {{"MPI_Reduce+MPI_Bcast", allreduce_by_reduce_bcast},
                    {"MPI_Reduce_scatter_block+MPI_Allgather", allreduce_by_reduce_scatter_allgather}}},
    {{"MPI_Reduce_scatter", reduce_scatter},
     .has_blocks = true,
     .irregular = true,
     .emulations = {{"MPI_Allreduce", reduce_scatter_by_allreduce},
                    {"MPI_Reduce+MPI_Scatterv", reduce_scatter_by_reduce_scatterv}}},
    {{"MPI_Reduce_scatter_block", reduce_scatter_block},
     .has_blocks = true,
     .emulations = {{"MPI_Reduce+MPI_Scatter", block_by_reduce_scatter},
                    {"MPI_Reduce_scatter", reduce_scatter}}},
    {{"MPI_Scan", scan}, .emulations = {{"MPI_Exscan+MPI_Reduce_local", scan_by_exscan}}},
    {{"MPI_Exscan", exscan}, .emulations = {{0}}},
};

static const char *without_prefix(const char *name)
{
    return strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? name + strlen("MPI_") : name;
}

const struct operation *operation_find(const char *name)
{
    name = without_prefix(name);
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const char *known = without_prefix(operations[i].native.name);
        if (strncasecmp(name, known, strlen(known)) != 0)
            continue;
        /* Fortran's names end in an underscore, and those with large counts in "_c". */
        const char *suffix = name + strlen(known);
        if (!*suffix || strcmp(suffix, "_") == 0 || strcmp(suffix, "_c") == 0)
            return &operations[i];
    }
    return NULL;
}

size_t operation_span(const struct operation *operation, size_t bytes, int ranks)
{
    return operation->has_blocks ? bytes * (size_t)ranks : bytes + (size_t)ranks * WIDEST_ELEMENT;
}

void operation_run_split(const struct operation *operation, const struct exchange *whole, int calls)
{
    struct exchange piece = *whole;
    for (int call = 0; call < calls; call++) {
        piece.count = whole->count / calls + (call < whole->count % calls);
        operation->native.run(&piece);
        /* Each call has memory of its own, or the pieces would gain from the cache what no program can. */
        const size_t used = block_bytes(&piece) * (operation->has_blocks ? (size_t)whole->ranks : 1);
        piece.send += used;
        piece.receive += used;
    }
}
