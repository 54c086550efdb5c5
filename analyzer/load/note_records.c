/* Reads what Tarry's recorder notes about pauses, partitions and unfinished runs; see
 * docs/archive-format.md. */
#include "analyzer/load/traffic_builder.h"
#include "common/min_max.h"

#define MAX_SKIPPED (UINT64_C(1) << 40)

static void add_neighbor_ends(struct traffic_builder *builder, uint32_t group_id, struct message message,
                              bool sends)
{
    struct trace *trace = builder->timeline->trace;
    if (group_id == ID_NONE)
        return;
    const struct group *group = &trace->definitions.groups.at[group_id];
    for (uint32_t i = 0; i < group->size; i++) {
        message.peer =
            group->self ? builder->timeline->rank : trace->definitions.members.at[group->first + i];
        TABLE_PUSH(sends ? &trace->traffic.sends : &trace->traffic.receives, message);
    }
}

void add_neighbors(struct traffic_builder *builder, const struct event *event, enum message_kind kind,
                   uint32_t done)
{
    for (int side = ATTRIBUTE_SOURCES; side <= ATTRIBUTE_DESTINATIONS; side++)
        if (event_has(event, side) && event_attribute(event, side) == ID_NONE)
            traffic_reject(builder);
    struct message message = {.start = builder_segment(builder->timeline),
                              .done = done,
                              .scope = event_attribute(event, ATTRIBUTE_COMM),
                              .kind = kind,
                              .tag = NEIGHBOR_TAG};
    add_neighbor_ends(builder, event_attribute(event, ATTRIBUTE_SOURCES), message, false);
    message.done = kind == MESSAGE_SKIPPED ? done : 0;
    add_neighbor_ends(builder, event_attribute(event, ATTRIBUTE_DESTINATIONS), message, true);
}

/* Gives an open receive its channel, though no call that completed it. */
static void settle_receive(struct traffic_builder *builder, const struct event *note, uint64_t request)
{
    const bool known = event_has(note, ATTRIBUTE_PEER) && event_has(note, ATTRIBUTE_TAG);
    const struct event completion = {.kind = known ? EVENT_IRECV : EVENT_REQUEST_CANCELLED,
                                     .scope = event_attribute(note, ATTRIBUTE_COMM),
                                     .peer = event_attribute(note, ATTRIBUTE_PEER),
                                     .tag = event_attribute(note, ATTRIBUTE_TAG),
                                     .value = request};
    complete_request(builder, &completion, 0);
}

static void add_pending(struct traffic_builder *builder, const struct event *event, uint32_t scope,
                        uint32_t peer)
{
    struct timeline_builder *timeline = builder->timeline;
    const uint32_t function = event_attribute(event, ATTRIBUTE_FUNCTION);
    const uint32_t context = event_attribute(event, ATTRIBUTE_CALLPATH);
    const bool is_request = event->subject == NOTE_PENDING_RECEIVE && event_has(event, ATTRIBUTE_REQUEST);
    const bool posted = is_request && peer != ID_NONE && event_has(event, ATTRIBUTE_TAG) &&
                        id_map_get(&builder->requests, event->attributes[ATTRIBUTE_REQUEST]) != ID_NONE;
    TABLE_PUSH(&timeline->trace->traffic.pending,
               (struct pending){
                   .location = timeline->location,
                   .segment = builder_segment(timeline),
                   .note = event->subject,
                   .awaited = event->value != 0,
                   .posted = posted,
                   .scope = scope,
                   .peer = peer,
                   .tag = event_attribute(event, ATTRIBUTE_TAG),
                   .function =
                       function == ID_NONE ? ID_NONE : timeline->trace->definitions.regions.at[function].name,
                   .activity = context == ID_NONE
                                   ? ID_NONE
                                   : context_activity(&timeline->frames, timeline->enclosing, context)});
    if (is_request)
        settle_receive(builder, event, event->attributes[ATTRIBUTE_REQUEST]);
}

static bool add_skipped(struct traffic_builder *builder, const struct event *event, uint32_t scope,
                        uint32_t peer, uint32_t count)
{
    struct trace *trace = builder->timeline->trace;
    struct traffic *traffic = &trace->traffic;
    const uint32_t segment = builder_segment(builder->timeline);

    const bool collective =
        event->subject == NOTE_SKIPPED_COLLECTIVES || event->subject == NOTE_SKIPPED_NEIGHBOR_COLLECTIVES;
    if (scope == ID_NONE || event->value > MAX_SKIPPED ||
        (collective ? member_side(trace->membership, scope, builder->timeline->rank) < 0 : peer == ID_NONE))
        return false;

    if (event->subject == NOTE_SKIPPED_COLLECTIVES) {
        TABLE_PUSH(&traffic->collectives,
                   (struct collective){
                       .start = segment, .scope = scope, .kind = COLLECTIVE_SKIPPED, .bytes = count});
        if (trace->definitions.scopes.at[scope].is_window)
            TABLE_PUSH(&traffic->accesses, (struct access){segment, scope, ACCESS_COLLECTIVES, .id = count});
    } else if (collective) {
        if (event_attribute(event, ATTRIBUTE_COMM) != scope)
            return false;
        add_neighbors(builder, event, MESSAGE_SKIPPED, count);
    } else if (event->subject == NOTE_SKIPPED_SENDS || event->subject == NOTE_SKIPPED_RECEIVES) {
        const uint32_t tags = event_has(event, ATTRIBUTE_TAGS) ? event_attribute(event, ATTRIBUTE_TAGS) : 1;
        if (tags > MAX_TAGS_IN_A_NOTE || (tags > 1 && event->value > INT32_MAX))
            return false;
        for (uint32_t i = 0; i < tags; i++)
            TABLE_PUSH(event->subject == NOTE_SKIPPED_SENDS ? &traffic->sends : &traffic->receives,
                       (struct message){segment, count, scope, MESSAGE_SKIPPED, peer,
                                        event_attribute(event, ATTRIBUTE_TAG) + i});
    } else {
        const enum access_kind kind =
            event->subject == NOTE_SKIPPED_POSTS ? ACCESS_SKIPPED_POSTS : ACCESS_SKIPPED_STARTS;
        TABLE_PUSH(&traffic->accesses, (struct access){segment, scope, kind, peer, .id = count});
    }
    return true;
}

static void add_part(struct traffic_builder *builder, const struct event *event, uint32_t scope,
                     uint32_t peer)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    const uint32_t call = builder->timeline->call;
    if (!call || peer == ID_NONE)
        traffic_reject(builder);
    else
        TABLE_PUSH(
            event->subject == NOTE_PARTITIONS_READY ? &traffic->sends : &traffic->receives,
            (struct message){call, call, scope, MESSAGE_PART, peer, event_attribute(event, ATTRIBUTE_TAG)});
}

/* A survey's note counts from the start of the run, and one operation follows it. */
static uint64_t skipped_before(struct traffic_builder *builder, const struct event *note, uint32_t scope,
                               uint32_t peer)
{
    if (!builder->timeline->trace->survey.is_survey)
        return note->value;
    const uint64_t key = hash_mix(id_pair(scope, peer)) + note->subject;
    const uint32_t next = id_map_get(&builder->positions, key);
    require_memory(id_map_put(&builder->positions, key, (uint32_t)min_u64(note->value, INT32_MAX) + 1));
    return note->value - (next == ID_NONE ? 0 : min_u64(next, note->value));
}

void add_note(struct traffic_builder *builder, const struct event *event)
{
    const uint32_t scope =
        event_attribute(event, event_has(event, ATTRIBUTE_WINDOW) ? ATTRIBUTE_WINDOW : ATTRIBUTE_COMM);
    const uint32_t peer = traffic_peer(builder, scope, event_attribute(event, ATTRIBUTE_PEER));
    switch (event->subject) {
    case NOTE_SKIPPED_SENDS:
    case NOTE_SKIPPED_RECEIVES:
    case NOTE_SKIPPED_COLLECTIVES:
    case NOTE_SKIPPED_NEIGHBOR_COLLECTIVES:
    case NOTE_SKIPPED_STARTS:
    case NOTE_SKIPPED_POSTS:
        /* A record holds 31 bits of the count. */
        for (uint64_t left = skipped_before(builder, event, scope, peer); left;
             left -= min_u64(left, INT32_MAX))
            if (!add_skipped(builder, event, scope, peer, (uint32_t)min_u64(left, INT32_MAX))) {
                traffic_reject(builder);
                break;
            }
        break;
    case NOTE_PARTITIONS_READY:
    case NOTE_PARTITION_ARRIVED:
        add_part(builder, event, scope, peer);
        break;
    case NOTE_UNSEEN_RECEIVE:
        settle_receive(builder, event, event->value);
        break;
    case NOTE_PENDING_SEND:
    case NOTE_PENDING_RECEIVE:
    case NOTE_PENDING_COLLECTIVE:
    case NOTE_PENDING_EPOCH:
    case NOTE_OUTSIDE_MPI:
        add_pending(builder, event, scope, peer);
        break;
    default:
        break;
    }
}
