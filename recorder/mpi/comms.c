#include "recorder/mpi/comms.h"

#include "recorder/define.h"

#include <stdlib.h>

struct known_comm {
    struct comm comm;
    atomic_bool has_neighbors;
    struct neighbors neighbors;
};

static const struct comm unknown_comm = {.id = ID_NONE, .groups = {ID_NONE, ID_NONE}};

struct comm world_comm;
static MPI_Group world_group;

enum { MEMBERS_AT_ONCE = 16 };

/* Whether the members with these ranks go on at the stride of the two before `members`, which it fills in. */
static bool continues_stride(MPI_Group group, const int *ranks, int count, int *members)
{
    int size, places[MEMBERS_AT_ONCE];
    PMPI_Group_size(world_group, &size);
    const int64_t stride = (int64_t)members[-1] - members[-2], last = members[-1] + stride * count;
    if (members[-2] == MPI_UNDEFINED || members[-1] == MPI_UNDEFINED || !stride || last < 0 || last >= size)
        return false;
    for (int i = 0; i < count; i++)
        members[i] = members[i - 1] + (int)stride;
    MPI_Group guessed;
    if (PMPI_Group_incl(world_group, count, members, &guessed) != MPI_SUCCESS)
        return false;
    bool is_right = PMPI_Group_translate_ranks(group, count, ranks, guessed, places) == MPI_SUCCESS;
    for (int i = 0; is_right && i < count; i++)
        is_right = places[i] == i;
    PMPI_Group_free(&guessed);
    return is_right;
}

/* Open MPI searches the whole target group for each member. Most groups have long runs at one stride, which a
 * small target confirms. */
static bool find_in_world(MPI_Group group, const int *ranks, int count, int *members)
{
    for (int at = 0; at < count; at += MEMBERS_AT_ONCE) {
        const int part = count - at < MEMBERS_AT_ONCE ? count - at : MEMBERS_AT_ONCE;
        if ((!at || !continues_stride(group, ranks + at, part, members + at)) &&
            PMPI_Group_translate_ranks(group, part, ranks + at, world_group, members + at) != MPI_SUCCESS)
            return false;
    }
    return true;
}

/* Defines the members with these ranks in the group. `first` gets the first one's rank in MPI_COMM_WORLD. */
static uint32_t define_members(MPI_Group group, const int *ranks, int count, int *first)
{
    int *members = calloc((size_t)count + 1, sizeof *members);
    if (!members) {
        recording_had_memory(false);
        return ID_NONE;
    }
    bool inside = find_in_world(group, ranks, count, members);
    for (int i = 0; i < count; i++)
        inside &= members[i] != MPI_UNDEFINED;
    const uint32_t id = inside ? define_group(members, (size_t)count) : ID_NONE;
    *first = members[0];
    free(members);
    return id;
}

static int *counting_to(int count)
{
    int *ranks = calloc((size_t)count + 1, sizeof *ranks);
    for (int i = 0; ranks && i < count; i++)
        ranks[i] = i;
    recording_had_memory(ranks);
    return ranks;
}

static uint32_t define_whole_group(MPI_Group group, int *size, int *first)
{
    PMPI_Group_size(group, size);
    int *ranks = counting_to(*size);
    const uint32_t id = ranks ? define_members(group, ranks, *size, first) : ID_NONE;
    free(ranks);
    return id;
}

uint32_t group_definition(MPI_Group group)
{
    int size, first;
    /* MPI is left to report a null group, to the error handler of the call that got it. */
    return group == MPI_GROUP_NULL || !group ? ID_NONE : define_whole_group(group, &size, &first);
}

static struct definition definition_of(const struct comm *comm, const char *name, uint32_t parent, int tag)
{
    return (struct definition){
        DEFINE_COMM, {define_string(name), comm->groups[0], comm->groups[1], parent}, {0, (uint32_t)tag}};
}

static uint32_t define_comm(const struct comm *comm, const char *name, uint32_t parent, int tag)
{
    return define_next(definition_of(comm, name, parent, tag), parent);
}

uint32_t define_nth_comm(struct comm original, const char *name, const void *key, size_t size)
{
    if (original.id == ID_NONE)
        return ID_NONE;
    return define_next_for(definition_of(&original, name, original.id, 0), original.id, key, size);
}

uint32_t define_comm_like(struct comm original, const char *name)
{
    return define_nth_comm(original, name, NULL, 0);
}

void comms_use(MPI_Group world)
{
    world_group = world;
}

void comms_start(void)
{
    world_comm = unknown_comm;
    world_comm.rank = (int)recording.rank;
    world_comm.size = (int)recording.rank_count;
    const struct rank_run all = {0, 1, recording.rank_count};
    world_comm.groups[0] = define((struct definition){.kind = DEFINE_GROUP}, &all, sizeof all);
    world_comm.id = define_comm(&world_comm, "MPI_COMM_WORLD", ID_NONE, 0);
}

static struct comm keep(MPI_Comm handle, struct comm comm)
{
    struct known_comm *known = calloc(1, sizeof *known);
    if (known) {
        known->comm = comm;
        free(handles_put(HANDLE_COMM, HANDLE_KEY(handle), known));
    }
    recording_had_memory(known);
    return comm;
}

/* False when a member is outside MPI_COMM_WORLD. Both sides of an inter-communicator order its groups alike.
 */
static bool find_groups(MPI_Comm handle, struct comm *comm)
{
    MPI_Group group;
    int is_inter = 0, first = 0, remote_first = 0;
    PMPI_Comm_rank(handle, &comm->rank);
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_group(handle, &group);
    const uint32_t local = comm->groups[0] = define_whole_group(group, &comm->size, &first);
    PMPI_Group_free(&group);
    if (!is_inter)
        return local != ID_NONE;
    PMPI_Comm_remote_group(handle, &group);
    const uint32_t remote = define_whole_group(group, &comm->remote_size, &remote_first);
    PMPI_Group_free(&group);
    comm->groups[first > remote_first] = local;
    comm->groups[first <= remote_first] = remote;
    return local != ID_NONE && remote != ID_NONE;
}

struct comm comm_add(MPI_Comm handle, const char *name, uint32_t parent, int tag)
{
    struct comm comm = unknown_comm;
    if (find_groups(handle, &comm))
        comm.id = define_comm(&comm, name, parent, tag);
    return keep(handle, comm);
}

struct comm comm_add_copy(MPI_Comm handle, const char *name, struct comm original)
{
    original.id = define_comm_like(original, name);
    return keep(handle, original);
}

void comm_forget(MPI_Comm handle)
{
    struct known_comm *known = handle == MPI_COMM_SELF ? NULL : handles_take(HANDLE_COMM, HANDLE_KEY(handle));
    if (known)
        define_release(known->comm.id);
    free(known);
}

/* Defined on first use only, since a large job would otherwise have one for every rank. */
static void add_self(void)
{
    comm_add(MPI_COMM_SELF, "MPI_COMM_SELF", ID_NONE, 0);
}

static struct known_comm *known_comm_of(struct thread *thread, MPI_Comm handle)
{
    static pthread_once_t self_added = PTHREAD_ONCE_INIT;
    if (handle == MPI_COMM_SELF)
        pthread_once(&self_added, add_self);
    return handles_get(&mpi_of(thread)->handles, HANDLE_COMM, HANDLE_KEY(handle));
}

struct comm comm_look_up(struct thread *thread, MPI_Comm handle)
{
    const struct known_comm *known = known_comm_of(thread, handle);
    return known ? known->comm : unknown_comm;
}

static int by_value(const void *one, const void *other)
{
    const int a = *(const int *)one, b = *(const int *)other;
    return (a > b) - (a < b);
}

static uint32_t define_neighbor_group(MPI_Comm handle, int *ranks, int count)
{
    int kept = 0, first;
    qsort(ranks, (size_t)count, sizeof *ranks, by_value);
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL && (!kept || ranks[i] != ranks[kept - 1]))
            ranks[kept++] = ranks[i];
    MPI_Group group;
    PMPI_Comm_group(handle, &group);
    const uint32_t id = define_members(group, ranks, kept, &first);
    PMPI_Group_free(&group);
    return id;
}

static void count_neighbors(MPI_Comm handle, int topology, int rank, struct neighbors *neighbors)
{
    int weighted;
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(handle, &neighbors->in_degree, &neighbors->out_degree, &weighted);
        return;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(handle, rank, &neighbors->in_degree);
    if (topology == MPI_CART && PMPI_Cartdim_get(handle, &neighbors->in_degree) == MPI_SUCCESS)
        neighbors->in_degree *= 2;
    neighbors->out_degree = neighbors->in_degree;
}

static struct neighbors find_neighbors(MPI_Comm handle, int rank)
{
    struct neighbors neighbors = {0};
    int topology = MPI_UNDEFINED;
    PMPI_Topo_test(handle, &topology);
    count_neighbors(handle, topology, rank, &neighbors);
    const int in = neighbors.in_degree, out = neighbors.out_degree;
    int *sources = calloc(2 * ((size_t)in + (size_t)out) + 1, sizeof *sources);
    if (!sources) {
        recording_had_memory(false);
        return neighbors;
    }
    int *destinations = sources + in, *weights = destinations + out;
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(handle, in, sources, weights, out, destinations, weights + in);
    else if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(handle, rank, in, sources);
    for (int i = 0; topology == MPI_CART && i < in; i += 2)
        PMPI_Cart_shift(handle, i / 2, 1, &sources[i], &sources[i + 1]);
    neighbors.destinations = neighbors.sources = define_neighbor_group(handle, sources, in);
    if (topology == MPI_DIST_GRAPH)
        neighbors.destinations = define_neighbor_group(handle, destinations, out);
    free(sources);
    return neighbors;
}

struct neighbors comm_neighbors(struct thread *thread, MPI_Comm handle)
{
    struct known_comm *known = known_comm_of(thread, handle);
    if (!known)
        return find_neighbors(handle, world_comm.rank);
    if (!known->has_neighbors) {
        known->neighbors = find_neighbors(handle, known->comm.rank);
        known->has_neighbors = true;
    }
    return known->neighbors;
}
