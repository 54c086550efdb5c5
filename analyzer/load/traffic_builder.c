#include "analyzer/load/traffic_builder.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

enum request_table { OF_SENDS, OF_RECEIVES, OF_COLLECTIVES };
enum { TABLE_BITS = 2, MAX_RECORDS = (1 << 30) - 1 };

void traffic_reject(struct traffic_builder *builder)
{
    problem_add(&builder->timeline->trace->problems, PROBLEM_BAD_REFERENCES, builder->timeline->rank);
    builder->lost_records = true;
}

static void open_request(struct traffic_builder *builder, uint64_t id, enum request_table table, size_t index)
{
    if (index >= MAX_RECORDS)
        abort_analysis("one process cannot hold this many messages: analyze with more processes");
    require_memory(id_map_put(&builder->requests, id, (uint32_t)index << TABLE_BITS | table));
}

/* Some recorders write MPI_PROC_NULL as it is, a small negative number. */
static bool is_null_peer(uint32_t peer)
{
    return peer >= UINT32_MAX - 2;
}

struct message traffic_message(struct traffic_builder *builder, const struct event *event, uint32_t start,
                               uint32_t done)
{
    const uint32_t peer = traffic_peer(builder, event->scope, event->peer);
    const bool is_void = peer == ID_NONE || (builder->timeline->trace->survey.is_survey &&
                                             !event_has(event, ATTRIBUTE_POSITION));
    if (peer == ID_NONE && !is_null_peer(event->peer))
        traffic_reject(builder);
    return (struct message){start,
                            done,
                            peer == ID_NONE ? 0 : event->scope,
                            is_void ? MESSAGE_VOID : MESSAGE,
                            peer,
                            channel_tag(event, event->tag)};
}

static void add_message(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    const struct message message =
        traffic_message(builder, event, call, event->kind == EVENT_ISEND ? 0 : call);
    if (event->kind == EVENT_ISEND)
        open_request(builder, event->value, OF_SENDS, traffic->sends.count);
    measures_add_bytes(&builder->timeline->trace->measures, call,
                       event->kind == EVENT_RECV ? event->received : event->sent, event->kind == EVENT_RECV);
    if (event->kind == EVENT_ISEND && event->sent >= LARGE_TRANSFER_BYTES)
        require_memory(
            id_map_put(&builder->large_sends, event->value, (uint32_t)min_u64(event->sent, INT32_MAX)));
    if (event->kind == EVENT_RECV) {
        TABLE_PUSH(&traffic->receives, message);
        traffic_counts(builder, call)->bytes_received += event->received;
    } else {
        TABLE_PUSH(&traffic->sends, message);
        if (message.peer != ID_NONE)
            measures_add_transfer(&builder->timeline->trace->measures, builder->timeline->rank, message.peer,
                                  1, event->sent);
        traffic_counts(builder, call)->bytes_sent += event->sent;
    }
}

/* A non-blocking neighbourhood collective keeps its range of receives in `number` and `bytes`. */
static void complete_collective(struct traffic_builder *builder, const struct event *event, uint32_t call,
                                struct collective *collective)
{
    collective->done = call;
    if (collective->kind != MATCH_NEIGHBOR) {
        describe_collective(builder, event, collective);
        return;
    }
    for (uint32_t i = 0; i < collective->bytes; i++)
        builder->timeline->trace->traffic.receives.at[collective->number + i].done = call;
}

static bool try_completion(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    const uint32_t request = id_map_take(&builder->requests, event->value);
    if (request == ID_NONE)
        return false;
    const enum request_table table = request & ((1 << TABLE_BITS) - 1);
    const uint32_t index = request >> TABLE_BITS;
    if (table == OF_COLLECTIVES) {
        if (event->kind == EVENT_COLLECTIVE_COMPLETE)
            complete_collective(builder, event, call, &traffic->collectives.at[index]);
        return true;
    }
    struct message *message = table == OF_SENDS ? &traffic->sends.at[index] : &traffic->receives.at[index];
    if (event->kind == EVENT_REQUEST_CANCELLED) {
        message->kind = MESSAGE_VOID;
    } else if (table == OF_SENDS && event->kind == EVENT_ISEND_COMPLETE) {
        message->done = call;
        const uint32_t bytes =
            builder->large_sends.count ? id_map_take(&builder->large_sends, event->value) : ID_NONE;
        measures_add_bytes(&builder->timeline->trace->measures, call, bytes == ID_NONE ? 0 : bytes, false);
    } else if (table == OF_RECEIVES && event->kind == EVENT_IRECV) {
        *message = traffic_message(builder, event, message->start, call);
        measures_add_bytes(&builder->timeline->trace->measures, call, event->received, true);
        traffic_counts(builder, call)->bytes_received += event->received;
    }
    return true;
}

/* The receive still takes a message, or all later ones on its channel would shift. */
static void complete_without_start(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    struct timeline_builder *timeline = builder->timeline;
    if (event->kind != EVENT_IRECV && event->kind != EVENT_COLLECTIVE_COMPLETE)
        return;
    if (!timeline->was_paused)
        traffic_reject(builder);
    if (event->kind == EVENT_IRECV && call)
        TABLE_PUSH(&timeline->trace->traffic.receives, traffic_message(builder, event, call - 1, 0));
}

void complete_request(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    if (try_completion(builder, event, call))
        return;
    if (is_threaded(builder->timeline->trace, builder->timeline->rank))
        TABLE_PUSH(&builder->early, (struct early_completion){*event, call});
    else
        complete_without_start(builder, event, call);
}

static bool names_neighbors(const struct event *event)
{
    return event_has(event, ATTRIBUTE_SOURCES) || event_has(event, ATTRIBUTE_DESTINATIONS);
}

static void add_neighbor_collective(struct traffic_builder *builder, const struct event *event,
                                    uint32_t scope)
{
    struct trace *trace = builder->timeline->trace;
    struct traffic *traffic = &trace->traffic;
    const uint32_t call = builder_segment(builder->timeline);
    const size_t first = traffic->receives.count;
    struct collective *request =
        builder->last_request ? &traffic->collectives.at[builder->last_request - 1] : NULL;
    if (request && request->start != call)
        request = NULL;
    add_neighbors(builder, event, MESSAGE, request ? 0 : call);
    if (request)
        *request = (struct collective){.start = call,
                                       .kind = MATCH_NEIGHBOR,
                                       .number = (uint32_t)first,
                                       .bytes = (uint32_t)(traffic->receives.count - first)};
    traffic->neighbor_collectives +=
        member_position(trace->membership, scope, 0, builder->timeline->rank) == 0;
}

static void add_collective(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    struct collective collective = {.start = call, .done = call};
    if (event->kind == EVENT_COLLECTIVE_REQUEST) {
        const uint32_t scope = event_attribute(event, ATTRIBUTE_COMM);
        collective.done = 0;
        collective.kind = scope == ID_NONE ? COLLECTIVE_VOID : COLLECTIVE_OPEN;
        collective.scope = scope == ID_NONE ? 0 : scope;
        open_request(builder, event->value, OF_COLLECTIVES, traffic->collectives.count);
        builder->last_request = traffic->collectives.count + 1;
    } else {
        describe_collective(builder, event, &collective);
    }
    TABLE_PUSH(&traffic->collectives, collective);
    /* One call may start several persistent ones, so each request names its own neighbours. */
    if (event->kind == EVENT_COLLECTIVE_REQUEST && collective.kind == COLLECTIVE_OPEN &&
        names_neighbors(event))
        add_neighbor_collective(builder, event, collective.scope);
}

static void add_file_operation(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    const struct trace *trace = builder->timeline->trace;
    if (event->kind == EVENT_IO_BEGIN) {
        if (builder->timeline->call && event->mode != OTF2_IO_OPERATION_MODE_FLUSH)
            require_memory(
                id_map_put(&builder->file_operations, event->value,
                           trace->activity_of.at[call] << 1 | (event->mode == OTF2_IO_OPERATION_MODE_READ)));
        return;
    }
    const uint32_t operation = id_map_take(&builder->file_operations, event->value);
    if (operation == ID_NONE || event->sent == OTF2_UNDEFINED_UINT64)
        return;
    struct activity_counts *counts = &trace->activities.counts.at[operation >> 1];
    *(operation & 1 ? &counts->bytes_received : &counts->bytes_sent) += event->sent;
}

__attribute__((flatten)) void traffic_add(struct traffic_builder *builder, const struct event *event)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    const uint32_t call = builder_segment(builder->timeline);
    switch (event->kind) {
    case EVENT_SEND:
    case EVENT_ISEND:
    case EVENT_RECV:
        add_message(builder, event, call);
        break;
    case EVENT_IRECV_REQUEST:
        open_request(builder, event->value, OF_RECEIVES, traffic->receives.count);
        TABLE_PUSH(&traffic->receives, (struct message){.start = call, .kind = MESSAGE_OPEN});
        break;
    case EVENT_ISEND_COMPLETE:
    case EVENT_IRECV:
    case EVENT_REQUEST_CANCELLED:
    case EVENT_COLLECTIVE_COMPLETE:
        complete_request(builder, event, call);
        break;
    case EVENT_PROBE:
    case EVENT_MRECV:
    case EVENT_IMRECV_REQUEST:
    case EVENT_IMRECV:
        add_probe_record(builder, event, call);
        break;
    case EVENT_RMA_COLLECTIVE_END:
        add_collective(builder, event, call);
        add_access(builder, event);
        break;
    case EVENT_COLLECTIVE_END:
    case EVENT_COLLECTIVE_REQUEST:
        add_collective(builder, event, call);
        break;
    case EVENT_IO_BEGIN:
    case EVENT_IO_COMPLETE:
        add_file_operation(builder, event, call);
        return;
    case EVENT_NOTE:
        add_note(builder, event);
        return;
    default:
        add_access(builder, event);
        return;
    }
    if (!builder->timeline->call && !builder->timeline->was_paused)
        problem_add(&builder->timeline->trace->problems, PROBLEM_UNBALANCED_REGIONS, builder->timeline->rank);
}

void traffic_add_finalize(struct traffic_builder *builder)
{
    const uint32_t call = builder->timeline->call;
    TABLE_PUSH(
        &builder->timeline->trace->traffic.collectives,
        (struct collective){.start = call, .done = call, .scope = FINALIZE_SCOPE, .kind = MATCH_FINALIZE});
}

void traffic_add_leave(struct traffic_builder *builder, const struct event *event)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    const uint32_t call = builder->timeline->call;
    const uint32_t scope = event_attribute(event, ATTRIBUTE_COMM);
    if (!call || !event_has(event, ATTRIBUTE_COMM) || event_has(event, ATTRIBUTE_UNFINISHED))
        return;
    if (scope == ID_NONE) {
        traffic_reject(builder);
    } else if (builder->timeline->role == ROLE_PROBE) {
        const uint32_t peer = traffic_peer(builder, scope, event_attribute(event, ATTRIBUTE_PEER));
        if (peer == ID_NONE)
            traffic_reject(builder);
        else
            TABLE_PUSH(&traffic->receives,
                       (struct message){call, call, scope, MESSAGE_PROBED, peer,
                                        channel_tag(event, event_attribute(event, ATTRIBUTE_TAG))});
    } else if (builder->timeline->role == ROLE_FILE) {
        TABLE_PUSH(&traffic->collectives,
                   (struct collective){.start = call, .done = call, .scope = scope, .kind = MATCH_FILE});
    } else if (names_neighbors(event)) {
        add_neighbor_collective(builder, event, scope);
    } else if (!event_has(event, ATTRIBUTE_PEER)) {
        const struct event creation = {
            .kind = EVENT_COLLECTIVE_END, .mode = OTF2_COLLECTIVE_OP_CREATE_HANDLE, .scope = scope};
        add_collective(builder, &creation, call);
    }
}

void traffic_begin_rank(struct traffic_builder *builder)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    TABLE_PUSH(&traffic->of_rank,
               (struct rank_traffic){traffic->sends.count, traffic->receives.count,
                                     traffic->collectives.count, traffic->accesses.count,
                                     traffic->thread_steps.count, traffic->device_dependences.count});
    builder->last_request = 0;
    builder->lost_records = false;
}

#define SORT_BY_TIME(trace, table, first) \
    SORT((table)->count ? (table)->at + (first) : NULL, (table)->count - (first), leading_segment_time, trace)

void traffic_end_rank(struct traffic_builder *builder)
{
    struct trace *trace = builder->timeline->trace;
    struct traffic *traffic = &trace->traffic;
    TABLE_EACH (early, &builder->early)
        if (!try_completion(builder, &early->event, early->call))
            complete_without_start(builder, &early->event, early->call);
    builder->early.count = 0;
    if (builder->requests.count)
        id_map_free(&builder->requests);
    id_map_free(&builder->claimed);
    id_map_free(&builder->claimed_requests);
    id_map_free(&builder->file_operations);
    id_map_free(&builder->large_sends);
    id_map_free(&builder->positions);
    builder->accessed_bytes = 0;
    builder->has_open_fetch = builder->has_open_put = false;

    /* Threads were read one after another. Their calls take places in the order of their Enter times. */
    const struct rank_traffic *first = TABLE_LAST(&traffic->of_rank);
    if (is_threaded(trace, builder->timeline->rank)) {
        SORT_BY_TIME(trace, &traffic->sends, first->sends);
        SORT_BY_TIME(trace, &traffic->receives, first->receives);
        SORT_BY_TIME(trace, &traffic->collectives, first->collectives);
        SORT_BY_TIME(trace, &traffic->accesses, first->accesses);
    }
    number_collectives(builder, first->collectives);
}

void traffic_builder_free(struct traffic_builder *builder)
{
    id_map_free(&builder->requests);
    id_map_free(&builder->claimed);
    id_map_free(&builder->claimed_requests);
    id_map_free(&builder->file_operations);
    id_map_free(&builder->large_sends);
    id_map_free(&builder->positions);
    TABLE_FREE(&builder->early);
    TABLE_FREE(&builder->per_scope);
    TABLE_FREE(&builder->unsorted);
}
