/* Reads the records of one-sided communication. */
#include "analyzer/load/traffic_builder.h"

#include <otf2/OTF2_Events.h>

enum { LARGEST_SIZE = (1 << 28) - 1 };

static uint32_t folded(uint64_t matching_id)
{
    return (uint32_t)(matching_id ^ hash_mix(matching_id >> 32));
}

static enum operation_kind operation_of(const struct event *event)
{
    if (event->kind != EVENT_RMA_ATOMIC)
        return event->kind == EVENT_RMA_PUT ? OPERATION_PUT : OPERATION_GET;
    if (event->mode == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP || event->mode == OTF2_RMA_ATOMIC_TYPE_SWAP)
        return OPERATION_SWAP;
    return !event->received ? OPERATION_ACCUMULATE : event->sent ? OPERATION_FETCH : OPERATION_READ;
}

static bool describe_operation(struct traffic_builder *builder, const struct event *event,
                               struct access *access)
{
    access->kind = ACCESS_OPERATION;
    access->peer = traffic_peer(builder, event->scope, event->peer);
    if (access->peer == ID_NONE)
        return false;
    access->id = folded(event->value);
    struct activity_counts *counts = traffic_counts(builder, access->call);
    counts->bytes_sent += event_bytes_put(event);
    counts->bytes_received += event_bytes_got(event);
    struct measures *measures = &builder->timeline->trace->measures;
    measures_add_transfer(measures, builder->timeline->rank, access->peer, 1, event_bytes_put(event));
    measures_add_transfer(measures, access->peer, builder->timeline->rank, 0, event_bytes_got(event));
    const uint64_t bytes = max_u64(event_bytes_put(event), event_bytes_got(event));
    access->operation = operation_of(event);
    access->is_in_kibibytes = bytes > LARGEST_SIZE;
    access->size = (uint32_t)min_u64(bytes > LARGEST_SIZE ? bytes >> 10 : bytes, LARGEST_SIZE);
    if (event_has(event, ATTRIBUTE_DISPLACEMENT))
        access->word = folded(event->attributes[ATTRIBUTE_DISPLACEMENT]) + 1;
    measures_add_bytes(measures, access->call, bytes, false);
    builder->accessed_bytes += bytes >= LARGE_TRANSFER_BYTES ? bytes : 0;
    *(event_bytes_got(event) ? &builder->has_open_fetch : &builder->has_open_put) |=
        access->peer != builder->timeline->rank;
    builder->timeline->trace->traffic.rma_operations++;
    return true;
}

static bool describe_lock(struct traffic_builder *builder, const struct event *event, struct access *access)
{
    access->kind = event->kind == EVENT_RMA_RELEASE_LOCK ? ACCESS_UNLOCK
                   : event->mode == OTF2_LOCK_EXCLUSIVE  ? ACCESS_LOCK_EXCLUSIVE
                                                         : ACCESS_LOCK_SHARED;
    access->peer = traffic_peer(builder, event->scope, event->peer);
    return access->peer != ID_NONE || event->peer == OTF2_UNDEFINED_UINT32;
}

static bool describe_group_sync(enum call_role role, const struct event *event, struct access *access)
{
    access->kind = role == ROLE_WIN_POST       ? ACCESS_POST
                   : role == ROLE_WIN_START    ? ACCESS_START
                   : role == ROLE_WIN_COMPLETE ? ACCESS_COMPLETE
                                               : ACCESS_WAIT;
    access->peer = event->subject;
    return event->subject != ID_NONE || access->kind == ACCESS_COMPLETE || access->kind == ACCESS_WAIT;
}

/* A put is complete at its origin without an answer. An active epoch ends with a synchronization of its own.
 */
static void complete_operations(struct traffic_builder *builder, const struct access *access)
{
    struct measures *measures = &builder->timeline->trace->measures;
    measures_add_bytes(measures, access->call, builder->accessed_bytes, false);
    const bool is_local = access->kind == ACCESS_OPERATION_DONE;
    const bool is_passive =
        is_local || access->kind == ACCESS_OPERATION_GONE || access->kind == ACCESS_UNLOCK;
    if (is_passive && (builder->has_open_fetch || (builder->has_open_put && !is_local)) &&
        (!measures->round_trips.count || *TABLE_LAST(&measures->round_trips) < access->call))
        TABLE_PUSH(&measures->round_trips, access->call);
    builder->accessed_bytes = 0;
    builder->has_open_fetch = false;
    builder->has_open_put &= is_local;
}

/* An operation that is done at its target is done at its origin too. */
static void push_access(struct traffic *traffic, struct access access)
{
    if (traffic->accesses.count && access.kind == ACCESS_OPERATION_GONE) {
        const struct access *last = TABLE_LAST(&traffic->accesses);
        traffic->accesses.count -= last->kind == ACCESS_OPERATION_DONE && last->call == access.call &&
                                   last->scope == access.scope && last->id == access.id;
    }
    TABLE_PUSH(&traffic->accesses, access);
}

void add_access(struct traffic_builder *builder, const struct event *event)
{
    const enum call_role role = builder->timeline->role;
    struct access access = {.call = builder_segment(builder->timeline)};
    bool valid = true;
    switch (event->kind) {
    case EVENT_RMA_PUT:
    case EVENT_RMA_GET:
    case EVENT_RMA_ATOMIC:
        valid = describe_operation(builder, event, &access);
        break;
    case EVENT_RMA_COMPLETE_BLOCKING:
    case EVENT_RMA_COMPLETE_LOCAL:
    case EVENT_RMA_COMPLETE_REMOTE:
        if (role != ROLE_WIN_FLUSH && role != ROLE_WAIT)
            return;
        access.kind =
            event->kind == EVENT_RMA_COMPLETE_REMOTE ? ACCESS_OPERATION_GONE : ACCESS_OPERATION_DONE;
        access.id = folded(event->value);
        break;
    case EVENT_RMA_REQUEST_LOCK:
    case EVENT_RMA_ACQUIRE_LOCK:
    case EVENT_RMA_RELEASE_LOCK:
        valid = describe_lock(builder, event, &access);
        break;
    case EVENT_RMA_GROUP_SYNC:
        if (role < ROLE_WIN_POST || role > ROLE_WIN_TEST)
            return;
        valid = describe_group_sync(role, event, &access);
        break;
    case EVENT_RMA_COLLECTIVE_END:
        access.kind = ACCESS_COLLECTIVES;
        access.id = 1;
        break;
    default:
        return;
    }
    if (!valid || event->scope == ID_NONE) {
        traffic_reject(builder);
        return;
    }
    if (access.kind != ACCESS_OPERATION && access.kind != ACCESS_LOCK_SHARED &&
        access.kind != ACCESS_LOCK_EXCLUSIVE)
        complete_operations(builder, &access);
    access.scope = event->scope;
    push_access(&builder->timeline->trace->traffic, access);
    if (event->kind == EVENT_RMA_COLLECTIVE_END && event->mode != OTF2_COLLECTIVE_OP_BARRIER) {
        access.kind = event->mode == OTF2_COLLECTIVE_OP_CREATE_HANDLE ||
                              event->mode == OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE
                          ? ACCESS_CREATE
                          : ACCESS_FREE;
        push_access(&builder->timeline->trace->traffic, access);
    }
}

void add_window_attributes(struct traffic_builder *builder, const struct event *event)
{
    const uint32_t scope = event_attribute(event, ATTRIBUTE_WINDOW);
    const bool has_target = event_has(event, ATTRIBUTE_PEER);
    struct access access = {.call = builder_segment(builder->timeline),
                            .kind = event->kind == EVENT_NOTE                   ? ACCESS_NAME
                                    : builder->timeline->role == ROLE_WIN_FLUSH ? ACCESS_EMPTY_FLUSH
                                                                                : ACCESS_SYNC,
                            .peer = ID_NONE,
                            .id = event_attribute(event, ATTRIBUTE_NAME)};
    const bool is_known = scope < builder->timeline->trace->definitions.scopes.count;
    if (is_known && has_target)
        access.peer = traffic_peer(builder, scope, event_attribute(event, ATTRIBUTE_PEER));
    if (!is_known || (has_target && access.peer == ID_NONE) ||
        (access.kind == ACCESS_NAME && access.id == ID_NONE)) {
        traffic_reject(builder);
        return;
    }
    access.scope = scope;
    push_access(&builder->timeline->trace->traffic, access);
}
