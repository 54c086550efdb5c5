/* The records of each MPI function. */
#include "tests/builder/state.h"

#include <string.h>

enum { BYTES = 8 };

enum shape {
    PLAIN,
    SEND,
    ISEND,
    RECEIVE,
    IRECEIVE,
    SENDRECV,
    PROBE,
    COLLECTIVE,
    ICOLLECTIVE,
    NEIGHBOR,
    INEIGHBOR,
    FILE_COLLECTIVE,
    WINDOW_COLLECTIVE,
    POST,
    START,
    COMPLETE,
    WAIT,
    LOCK,
    LOCK_ALL,
    UNLOCK,
    UNLOCK_ALL,
    PUT,
    GET,
    ATOMIC,
};

#define OP(name) OTF2_COLLECTIVE_OP_##name

/* Functions not listed have Enter and Leave, and the completions of their `requests`. */
static const struct function {
    const char *name;
    enum shape shape;
    OTF2_CollectiveOp op;
} functions[] = {
    {"Send", SEND, 0},
    {"Ssend", SEND, 0},
    {"Bsend", SEND, 0},
    {"Rsend", SEND, 0},
    {"Isend", ISEND, 0},
    {"Issend", ISEND, 0},
    {"Recv", RECEIVE, 0},
    {"Irecv", IRECEIVE, 0},
    {"Mprobe", IRECEIVE, 0},
    {"Improbe", IRECEIVE, 0},
    {"Probe", PROBE, 0},
    {"Sendrecv", SENDRECV, 0},
    {"Sendrecv_replace", SENDRECV, 0},
    {"Barrier", COLLECTIVE, OP(BARRIER)},
    {"Bcast", COLLECTIVE, OP(BCAST)},
    {"Scatter", COLLECTIVE, OP(SCATTER)},
    {"Scatterv", COLLECTIVE, OP(SCATTERV)},
    {"Reduce", COLLECTIVE, OP(REDUCE)},
    {"Gather", COLLECTIVE, OP(GATHER)},
    {"Gatherv", COLLECTIVE, OP(GATHERV)},
    {"Allreduce", COLLECTIVE, OP(ALLREDUCE)},
    {"Allgather", COLLECTIVE, OP(ALLGATHER)},
    {"Allgatherv", COLLECTIVE, OP(ALLGATHERV)},
    {"Alltoall", COLLECTIVE, OP(ALLTOALL)},
    {"Alltoallv", COLLECTIVE, OP(ALLTOALLV)},
    {"Alltoallw", COLLECTIVE, OP(ALLTOALLW)},
    {"Reduce_scatter", COLLECTIVE, OP(REDUCE_SCATTER)},
    {"Reduce_scatter_block", COLLECTIVE, OP(REDUCE_SCATTER_BLOCK)},
    {"Scan", COLLECTIVE, OP(SCAN)},
    {"Exscan", COLLECTIVE, OP(EXSCAN)},
    {"Comm_dup", COLLECTIVE, OP(CREATE_HANDLE)},
    {"Comm_split", COLLECTIVE, OP(CREATE_HANDLE)},
    {"Cart_create", COLLECTIVE, OP(CREATE_HANDLE)},
    {"Comm_create_group", COLLECTIVE, OP(CREATE_HANDLE)},
    {"Comm_free", COLLECTIVE, OP(DESTROY_HANDLE)},
    {"Ibarrier", ICOLLECTIVE, OP(BARRIER)},
    {"Ibcast", ICOLLECTIVE, OP(BCAST)},
    {"Ireduce", ICOLLECTIVE, OP(REDUCE)},
    {"Iallreduce", ICOLLECTIVE, OP(ALLREDUCE)},
    {"Iscan", ICOLLECTIVE, OP(SCAN)},
    {"Comm_idup", ICOLLECTIVE, OP(CREATE_HANDLE)},
    {"Neighbor_alltoall", NEIGHBOR, 0},
    {"Neighbor_allgather", NEIGHBOR, 0},
    {"Ineighbor_alltoall", INEIGHBOR, OP(ALLTOALL)},
    {"File_open", FILE_COLLECTIVE, 0},
    {"File_close", FILE_COLLECTIVE, 0},
    {"File_write_all", FILE_COLLECTIVE, 0},
    {"File_read_at_all", FILE_COLLECTIVE, 0},
    {"Win_create", WINDOW_COLLECTIVE, OP(CREATE_HANDLE)},
    {"Win_allocate", WINDOW_COLLECTIVE, OP(CREATE_HANDLE_AND_ALLOCATE)},
    {"Win_free", WINDOW_COLLECTIVE, OP(DESTROY_HANDLE)},
    {"Win_fence", WINDOW_COLLECTIVE, OP(BARRIER)},
    {"Win_post", POST, 0},
    {"Win_start", START, 0},
    {"Win_complete", COMPLETE, 0},
    {"Win_wait", WAIT, 0},
    {"Win_test", WAIT, 0},
    {"Win_lock", LOCK, 0},
    {"Win_lock_all", LOCK_ALL, 0},
    {"Win_unlock", UNLOCK, 0},
    {"Win_unlock_all", UNLOCK_ALL, 0},
    {"Put", PUT, 0},
    {"Rput", PUT, 0},
    {"Get", GET, 0},
    {"Rget", GET, 0},
    {"Accumulate", ATOMIC, 0},
    {"Get_accumulate", ATOMIC, 0},
    {"Fetch_and_op", ATOMIC, 0},
    {"Compare_and_swap", ATOMIC, 0},
};

static struct function function_of(const struct call *call)
{
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(call->name + strlen("MPI_"), functions[i].name) == 0)
            return functions[i];
    return (struct function){call->name, PLAIN, 0};
}

/* The current rank's place in an intra-communicator; else a value that no root has. */
static int own_place(uint32_t comm)
{
    if (comm >= builder.comms.count || builder.comms.at[comm].remote_group)
        return ANY;
    const struct built_group *group = &builder.groups.at[builder.comms.at[comm].group];
    for (uint32_t place = 0; place < group->count; place++)
        if (group->members[place] == (uint64_t)current_location()->rank)
            return (int)place;
    return ANY;
}

struct role {
    uint32_t root;
    uint64_t sent, received;
};

static struct role role_in(const struct call *call, OTF2_CollectiveOp op)
{
    const bool spreads = op == OP(BCAST) || op == OP(SCATTER) || op == OP(SCATTERV);
    const bool collects = op == OP(REDUCE) || op == OP(GATHER) || op == OP(GATHERV);
    bool sends = op != OP(BARRIER) && op != OP(CREATE_HANDLE) && op != OP(DESTROY_HANDLE), receives = sends;
    if (spreads || collects) {
        const bool is_root = call->root == ROOT_HERE || call->root == own_place(call->comm);
        const bool is_leaf = call->root >= 0;
        sends = spreads ? is_root : is_leaf;
        receives = spreads ? is_leaf : is_root;
    }
    /* ROOT_HERE and ROOT_NEAR convert to OTF2's own constants. */
    return (struct role){spreads || collects ? (uint32_t)call->root : OTF2_COLLECTIVE_ROOT_NONE,
                         sends && !call->sends_nothing ? BYTES : 0,
                         receives && !call->receives_nothing ? BYTES : 0};
}

static struct built_epochs *epochs_on(uint32_t window)
{
    struct built_rank *rank = &builder.ranks[current_location()->rank];
    for (size_t i = 0; i < rank->epochs.count; i++)
        if (rank->epochs.at[i].window == window)
            return &rank->epochs.at[i];
    MUST(VECTOR_PUSH(&rank->epochs, (struct built_epochs){.window = window}));
    return &rank->epochs.at[rank->epochs.count - 1];
}

static uint64_t new_request(const struct call *call)
{
    MUST(VECTOR_PUSH(&builder.requests, *call));
    return builder.requests.count;
}

static void write_operation(const struct call *call, enum shape shape, OTF2_TimeStamp time, uint64_t request)
{
    const uint32_t window = call->window, peer = (uint32_t)call->peer;
    const uint64_t bytes = call->bytes ? call->bytes : BYTES;
    const OTF2_RmaAtomicType type = strstr(call->name, "swap") ? OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                                    : strstr(call->name, "Accumulate")
                                        ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
                                        : OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
    if (call->displacement)
        OTF2_AttributeList_AddUint64(builder.attributes, ATTRIBUTE_DISPLACEMENT, call->displacement);
    if (shape == PUT)
        WRITE_EVENT(RmaPut, builder.attributes, time, window, peer, bytes, request);
    else if (shape == GET)
        WRITE_EVENT(RmaGet, builder.attributes, time, window, peer, bytes, request);
    else
        WRITE_EVENT(RmaAtomic, builder.attributes, time, window, peer, type, bytes,
                    type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE ? 0 : bytes, request);
}

static uint64_t write_one_sided_start(const struct call *call, enum shape shape, OTF2_TimeStamp time)
{
    const uint32_t window = call->window, peer = (uint32_t)call->peer;
    const uint64_t request = shape == PUT || shape == GET || shape == ATOMIC ? new_request(call) : 0;
    if (shape == WINDOW_COLLECTIVE)
        WRITE_EVENT(RmaCollectiveBegin, NULL, time);
    if (shape == POST || shape == START) {
        *(shape == POST ? &epochs_on(window)->posted : &epochs_on(window)->started) = call->group;
        WRITE_EVENT(RmaGroupSync, NULL, time, OTF2_RMA_SYNC_LEVEL_PROCESS, window, group_id(call->group));
    }
    if (shape == LOCK)
        WRITE_EVENT(RmaRequestLock, NULL, time, window, peer, 0,
                    call->shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
    if (shape == LOCK_ALL)
        WRITE_EVENT(RmaRequestLock, NULL, time, window, OTF2_UNDEFINED_UINT32, 0, OTF2_LOCK_SHARED);
    if (request)
        write_operation(call, shape, time, request);
    if (call->window_name) {
        OTF2_AttributeList_AddRmaWinRef(builder.attributes, ATTRIBUTE_WINDOW, window);
        OTF2_AttributeList_AddStringRef(builder.attributes, ATTRIBUTE_NAME, define_string(call->window_name));
        WRITE_EVENT(ParameterUnsignedInt, builder.attributes, time, NOTE_WINDOW_NAME, 0);
    }
    return request;
}

static uint64_t write_start(const struct call *call, enum shape shape)
{
    const OTF2_TimeStamp time = ticks(call->enter);
    const uint32_t peer = (uint32_t)call->peer, tag = (uint32_t)call->tag;
    uint64_t request = 0;
    switch (shape) {
    case SEND:
    case SENDRECV:
        WRITE_EVENT(MpiSend, NULL, time, peer, call->comm, tag, call->bytes ? call->bytes : BYTES);
        break;
    case ISEND:
        request = new_request(call);
        WRITE_EVENT(MpiIsend, NULL, time, peer, call->comm, tag, BYTES, request);
        break;
    case IRECEIVE:
        request = new_request(call);
        WRITE_EVENT(MpiIrecvRequest, NULL, time, request);
        break;
    case COLLECTIVE:
        WRITE_EVENT(MpiCollectiveBegin, NULL, time);
        break;
    case ICOLLECTIVE:
    case INEIGHBOR:
        request = new_request(call);
        if (!builder.options.foreign)
            OTF2_AttributeList_AddCommRef(builder.attributes, ATTRIBUTE_COMM, call->comm);
        WRITE_EVENT(NonBlockingCollectiveRequest, builder.attributes, time, request);
        break;
    default:
        request = write_one_sided_start(call, shape, time);
    }
    return request;
}

static void write_completion(uint64_t request, OTF2_TimeStamp time)
{
    const struct call *start = &builder.requests.at[request - 1];
    const struct function function = function_of(start);
    if (start->cancelled) {
        WRITE_EVENT(MpiRequestCancelled, NULL, time, request);
    } else if (function.shape == ISEND) {
        WRITE_EVENT(MpiIsendComplete, NULL, time, request);
    } else if (function.shape == IRECEIVE) {
        WRITE_EVENT(MpiIrecv, NULL, time, (uint32_t)start->peer, start->comm, (uint32_t)start->tag, BYTES,
                    request);
    } else if (function.shape == ICOLLECTIVE || function.shape == INEIGHBOR) {
        const struct role role = role_in(start, function.op);
        WRITE_EVENT(NonBlockingCollectiveComplete, NULL, time, function.op, start->comm, role.root, role.sent,
                    role.received, request);
    } else {
        WRITE_EVENT(RmaOpCompleteNonBlocking, NULL, time, start->window, request);
        WRITE_EVENT(RmaOpCompleteRemote, NULL, time, start->window, request);
    }
}

static void write_end(const struct call *call, struct function function)
{
    const OTF2_TimeStamp time = ticks(call->leave);
    const enum shape shape = function.shape;
    for (int i = 0; i < MAX_REQUESTS && call->requests[i]; i++)
        write_completion(call->requests[i], time);
    if (shape == RECEIVE || shape == SENDRECV)
        WRITE_EVENT(MpiRecv, NULL, time, (uint32_t)(shape == RECEIVE ? call->peer : call->source), call->comm,
                    (uint32_t)call->tag, call->bytes ? call->bytes : BYTES);
    if (shape == COLLECTIVE) {
        const struct role role = role_in(call, function.op);
        WRITE_EVENT(MpiCollectiveEnd, NULL, time, function.op, call->comm, role.root, role.sent,
                    role.received);
    }
    if (shape == WINDOW_COLLECTIVE)
        WRITE_EVENT(RmaCollectiveEnd, NULL, time, function.op, OTF2_RMA_SYNC_LEVEL_PROCESS, call->window,
                    OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    if (shape == COMPLETE || shape == WAIT)
        WRITE_EVENT(
            RmaGroupSync, NULL, time, OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, call->window,
            group_id(shape == WAIT ? epochs_on(call->window)->posted : epochs_on(call->window)->started));
    if (shape == UNLOCK || shape == UNLOCK_ALL)
        WRITE_EVENT(RmaReleaseLock, NULL, time, call->window,
                    shape == UNLOCK ? (uint32_t)call->peer : OTF2_UNDEFINED_UINT32, 0);
}

static void add_leave_attributes(const struct call *call, enum shape shape)
{
    OTF2_AttributeList *list = builder.attributes;
    if (shape == PROBE || shape == NEIGHBOR || shape == INEIGHBOR || shape == FILE_COLLECTIVE)
        OTF2_AttributeList_AddCommRef(list, ATTRIBUTE_COMM, call->comm);
    if (shape == PROBE) {
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_PEER, (uint32_t)call->peer);
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_TAG, (uint32_t)call->tag);
    }
    if (shape == NEIGHBOR || shape == INEIGHBOR) {
        OTF2_AttributeList_AddGroupRef(list, ATTRIBUTE_SOURCES, group_id(call->group));
        OTF2_AttributeList_AddGroupRef(list, ATTRIBUTE_DESTINATIONS, group_id(call->destinations));
    }
    const bool is_empty_flush = strstr(call->name, "Win_flush") && !call->requests[0];
    if (is_empty_flush || strcmp(call->name, "MPI_Win_sync") == 0)
        OTF2_AttributeList_AddRmaWinRef(list, ATTRIBUTE_WINDOW, call->window);
    if (is_empty_flush && !strstr(call->name, "_all"))
        OTF2_AttributeList_AddUint32(list, ATTRIBUTE_PEER, (uint32_t)call->peer);
    if (call->polls) {
        OTF2_AttributeList_AddUint64(list, ATTRIBUTE_POLLS, call->polls);
        OTF2_AttributeList_AddUint64(list, ATTRIBUTE_POLL_TICKS,
                                     call->poll_time * (uint64_t)builder.options.unit_ns);
    }
}

uint64_t write_call(const struct call *call)
{
    struct function function = function_of(call);
    if (call->empty || call->polls)
        function.shape = PLAIN;
    const OTF2_RegionRef id = define_region(call->name);
    if (call->at)
        OTF2_AttributeList_AddCallingContextRef(builder.attributes, ATTRIBUTE_CALLPATH,
                                                define_callpath(call->at));
    WRITE_EVENT(Enter, builder.attributes, ticks(call->enter), id);
    const uint64_t request = write_start(call, function.shape);
    if (call->unfinished) {
        current_location()->open_call = call->name;
        return request;
    }
    write_end(call, function);
    if (!builder.options.foreign)
        add_leave_attributes(call, function.shape);
    WRITE_EVENT(Leave, builder.attributes, ticks(call->leave), id);
    if (strcmp(call->name, "MPI_Finalize") == 0)
        stop_at(call->leave, builder.options.foreign ? NULL : "finalized");
    return request;
}

uint64_t open_receive(int64_t time, int peer, int tag)
{
    return write_start(&(struct call){.name = "MPI_Irecv", .enter = time, .peer = peer, .tag = tag},
                       IRECEIVE);
}
