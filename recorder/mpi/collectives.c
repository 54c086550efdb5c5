/* Collectives on communicators, the making of communicators among them. */
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/starts.h"

static const struct collective creation = {.operation = OTF2_COLLECTIVE_OP_CREATE_HANDLE};

static uint32_t root_field(const struct collective *collective)
{
    uint32_t root = (uint32_t)collective->root;
    if (!has_root(collective->operation))
        root = OTF2_COLLECTIVE_ROOT_NONE;
    else if (collective->root == MPI_ROOT)
        root = OTF2_COLLECTIVE_ROOT_SELF;
    else if (collective->root == MPI_PROC_NULL)
        root = OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    return root + ROOT_BIAS;
}

static struct request request_for(const struct call *call, const struct collective *collective,
                                  struct traffic traffic)
{
    return (struct request){.kind = REQUEST_COLLECTIVE,
                            .operation = collective->operation,
                            .scope = call->comm.id,
                            .peer = root_field(collective),
                            .tag = call_region(call),
                            .sent = traffic.sent,
                            .received = traffic.received};
}

static void start_request(const struct call *call, const struct collective *collective,
                          struct traffic traffic, const MPI_Request *handle)
{
    struct request request = request_for(call, collective, traffic);
    activate(call, &request);
    requests_add(call->thread, HANDLE_KEY(*handle), handle, &request);
    if (call->recorded) {
        record_attribute(call->thread, ATTRIBUTE_COMM, call->comm.id);
        RECORD_EARLY(call, EVENT_COLLECTIVE_REQUEST, request.id);
    }
}

/* As attributes of the next record; in a pause, as a count. */
static void note_neighbors(const struct call *call, uint32_t scope, uint32_t sources, uint32_t destinations)
{
    if (!takes_place(
            call, (struct channel){NOTE_SKIPPED_NEIGHBOR_COLLECTIVES, scope, false, sources, destinations}))
        return;
    record_attribute(call->thread, ATTRIBUTE_COMM, scope);
    record_attribute(call->thread, ATTRIBUTE_SOURCES, sources);
    record_attribute(call->thread, ATTRIBUTE_DESTINATIONS, destinations);
}

void record_collective(struct call *call, const struct collective *collective, const MPI_Request *request)
{
    const struct comm *comm = &call->comm;
    if (!call_is_traced(call, comm->id))
        return;
    struct traffic traffic = {0};
    if (takes_place(call, (struct channel){.note = NOTE_SKIPPED_COLLECTIVES, .scope = comm->id}))
        traffic = collective_traffic(collective, comm->rank, comm->size, comm->remote_size);
    if (!settings.survey && (uint32_t)comm->size == recording.rank_count)
        thread_note_collective(call->thread);
    if (request) {
        start_request(call, collective, traffic, request);
    } else if (call->recorded && collective == &creation) {
        /* For the Leave, since Scalasca 2.6 aborts at a collective record of this kind. */
        record_attribute(call->thread, ATTRIBUTE_COMM, comm->id);
    } else if (call->recorded) {
        thread_record(call->thread, EVENT_COLLECTIVE_BEGIN, 0, NULL, 0);
        if (collective->in_place && !has_root(collective->operation))
            record_attribute(call->thread, ATTRIBUTE_IN_PLACE, 1);
        RECORD_LATE(call, EVENT_COLLECTIVE_END, collective->operation, comm->id, root_field(collective),
                    traffic.sent, traffic.received);
    }
}

void record_neighbor_collective(struct call *call, MPI_Comm comm, const struct collective *collective,
                                const MPI_Request *request)
{
    if (!call_is_traced(call, call->comm.id))
        return;
    const struct neighbors neighbors = comm_neighbors(call->thread, comm);
    if (request)
        start_request(call, collective,
                      neighbor_traffic(collective, neighbors.in_degree, neighbors.out_degree), request);
    note_neighbors(call, call->comm.id, neighbors.sources, neighbors.destinations);
}

/* Members make persistent collectives in the same order, but may start them in any. So each gets a
 * communicator of its own, on which the starts are in order. */
static void keep_persistent(struct call *call, struct request request, const MPI_Request *handle)
{
    request.persistent = true;
    request.scope = define_comm_like(call->comm, call->function->name);
    if (request.scope != ID_NONE)
        requests_add(call->thread, HANDLE_KEY(*handle), handle, &request);
    record_collective(call, &creation, NULL);
}

void record_collective_init(struct call *call, const struct collective *collective,
                            const MPI_Request *request)
{
    const struct comm *comm = &call->comm;
    if (!call_is_traced(call, comm->id))
        return;
    const struct traffic traffic = collective_traffic(collective, comm->rank, comm->size, comm->remote_size);
    keep_persistent(call, request_for(call, collective, traffic), request);
}

void record_neighbor_init(struct call *call, MPI_Comm comm, const struct collective *collective,
                          const MPI_Request *request)
{
    if (!call_is_traced(call, call->comm.id))
        return;
    const struct neighbors neighbors = comm_neighbors(call->thread, comm);
    struct request kept = request_for(
        call, collective, neighbor_traffic(collective, neighbors.in_degree, neighbors.out_degree));
    kept.kind = REQUEST_NEIGHBORS;
    kept.peer = neighbors.sources;
    kept.destinations = neighbors.destinations;
    keep_persistent(call, kept, request);
}

void record_collective_start(const struct call *call, const struct request *request)
{
    if (request->kind == REQUEST_NEIGHBORS)
        note_neighbors(call, request->scope, request->peer, request->destinations);
    else if (takes_place(call, (struct channel){.note = NOTE_SKIPPED_COLLECTIVES, .scope = request->scope}))
        record_attribute(call->thread, ATTRIBUTE_COMM, request->scope);
    if (call->recorded)
        RECORD_EARLY(call, EVENT_COLLECTIVE_REQUEST, request->id);
}

void record_new_comm(struct call *call, MPI_Comm made)
{
    if (made != MPI_COMM_NULL)
        comm_add(made, call->function->name, call->comm.id, 0);
    record_collective(call, &creation, NULL);
}

void record_comm_copy(struct call *call, MPI_Comm made, const MPI_Request *request)
{
    comm_add_copy(made, call->function->name, call->comm);
    record_collective(call, &creation, request);
}

void record_group_comm(struct call *call, MPI_Comm parent, int tag, MPI_Comm made)
{
    if (made == MPI_COMM_NULL)
        return;
    call->comm = comm_add(made, call->function->name, comm_of(call->thread, parent).id, tag);
    record_collective(call, &creation, NULL);
}

/* Threads may make those with different tags in any order. */
void record_named_comm(struct call *call, const char *tag, MPI_Comm made)
{
    uint64_t hash = 0;
    for (; tag && *tag; tag++)
        hash = hash_mix(hash + (unsigned char)*tag);
    record_group_comm(call, MPI_COMM_NULL, (int)(hash & INT_MAX), made);
}

/* The two sides share no parent, and may have called different functions. */
void record_joined_comm(struct call *call, MPI_Comm made)
{
    if (made == MPI_COMM_NULL)
        return;
    call->comm = comm_add(made, "inter-communicator", ID_NONE, 0);
    record_collective(call, &creation, NULL);
}
