#include "recorder/measure/totals.h"

#include "common/archive_names.h"

#include <otf2/OTF2_Events.h>
#include <stdlib.h>
#include <string.h>

/* The index for the key, which is `count` if it is new. */
ALWAYS_INLINE uint32_t index_of(struct totals *totals, struct id_map *map, uint64_t key, size_t count)
{
    const uint32_t known = id_map_get(map, key);
    if (known != ID_NONE)
        return known;
    totals->out_of_memory |= !id_map_put(map, key, (uint32_t)count);
    return (uint32_t)count;
}

static uint32_t place_entered(struct totals *totals, uint32_t region, uint32_t callpath)
{
    const uint32_t site = index_of(totals, &totals->sites, id_pair(region, callpath), totals->sites.count);
    const uint32_t place =
        index_of(totals, &totals->place_ids, id_pair(totals->current, site), totals->sums.places.count);
    if (place == totals->sums.places.count)
        totals->out_of_memory |=
            !VECTOR_PUSH(&totals->sums.places, (struct place){totals->current, region, callpath, {0}});
    return totals->out_of_memory ? 0 : place;
}

static struct total *gap_before(struct totals *totals, uint32_t next)
{
    if (totals->paused)
        return &totals->sums.unrecorded;
    if (!totals->previous && !next && totals->current)
        return &totals->sums.places.at[totals->current].own;
    const uint32_t gap =
        index_of(totals, &totals->gap_ids, id_pair(totals->previous, next), totals->sums.gaps.count);
    if (gap == totals->sums.gaps.count)
        totals->out_of_memory |= !VECTOR_PUSH(&totals->sums.gaps, (struct gap){totals->previous, next, {0}});
    return totals->out_of_memory ? &totals->sums.unrecorded : &totals->sums.gaps.at[gap].total;
}

static uint64_t ticks_until(struct totals *totals, uint64_t time)
{
    const uint64_t ticks = time > totals->sums.end ? time - totals->sums.end : 0;
    totals->sums.end += ticks;
    return ticks;
}

/* Gives `total` all that was measured since the last Enter or Leave. */
ALWAYS_INLINE void settle(struct totals *totals, struct total *total, uint64_t time)
{
    total->ticks += totals->unplaced.ticks + ticks_until(totals, time);
    totals->unplaced.ticks = 0;
    for (size_t i = 0; COUNTING && i < counter_count; i++) {
        total->counters[i] += totals->unplaced.counters[i];
        totals->unplaced.counters[i] = 0;
    }
}

static void end_gap(struct totals *totals, uint32_t next, uint64_t time)
{
    struct total *total = gap_before(totals, next);
    settle(totals, total, time);
    /* At a region's edge, the time is that region's own, whose calls are its entries. */
    total->calls += !totals->paused && totals->previous && next;
}

static struct known_entry *entry_for(struct totals *totals, uint32_t region, uint32_t callpath)
{
    const uint64_t key = (id_pair(region, callpath) * HASH_FACTOR + totals->previous) * HASH_FACTOR;
    return &totals->entries[(key >> 32) % KNOWN_ENTRIES];
}

static __attribute__((noinline)) void enter_in_general(struct totals *totals, uint64_t time, uint32_t region,
                                                       uint32_t callpath)
{
    const uint32_t place = place_entered(totals, region, callpath);
    end_gap(totals, place, time);
    if (totals->previous && !totals->paused && !totals->out_of_memory)
        *entry_for(totals, region, callpath) =
            (struct known_entry){totals->previous, region, callpath, place,
                                 id_map_get(&totals->gap_ids, id_pair(totals->previous, place))};
    totals->current = place;
    totals->previous = 0;
}

/* The previous place tells the current one, which encloses it. */
ALWAYS_INLINE void enter(struct totals *totals, uint64_t time, uint32_t region, uint32_t callpath)
{
    const struct known_entry *known = entry_for(totals, region, callpath);
    if (UNLIKELY(!totals->previous || known->previous != totals->previous || known->region != region ||
                 known->callpath != callpath || totals->paused)) {
        enter_in_general(totals, time, region, callpath);
        return;
    }
    struct total *gap = &totals->sums.gaps.at[known->gap].total;
    settle(totals, gap, time);
    gap->calls++;
    totals->current = known->place;
    totals->previous = 0;
}

ALWAYS_INLINE void leave(struct totals *totals, uint64_t time)
{
    struct place *place = &totals->sums.places.at[totals->current];
    if (LIKELY(!totals->previous && totals->current && !totals->paused))
        settle(totals, &place->own, time);
    else
        end_gap(totals, 0, time);
    totals->previous = totals->current;
    totals->current = place->enclosing;
}

void totals_begin(struct totals *totals, uint64_t time)
{
    totals->time = totals->sums.begin = totals->sums.end = time;
    totals->out_of_memory = !VECTOR_PUSH(&totals->sums.places, (struct place){0});
}

void totals_free(struct totals *totals)
{
    thread_totals_free(&totals->sums);
    struct id_map *maps[] = {&totals->sites,
                             &totals->place_ids,
                             &totals->gap_ids,
                             &totals->peer_ids,
                             &totals->collectives,
                             &totals->file_operations,
                             NULL};
    for (size_t i = 0; maps[i]; i++)
        id_map_free(maps[i]);
    totals->out_of_memory = true;
}

void totals_pass(struct totals *totals, uint64_t time, uint32_t region, uint32_t callpath)
{
    if (totals->out_of_memory)
        return;
    const uint32_t place = place_entered(totals, region, callpath);
    if (time > totals->sums.end)
        end_gap(totals, place, time);
    totals->previous = place;
}

/* Gives `total` the run of polls up to this time, and its part of the run's counters. */
static void settle_polls(struct totals *totals, struct total *total, uint64_t time)
{
    const uint64_t left = totals->polls.time + totals->polls.fields[0] - totals->sums.end;
    const uint64_t ticks = ticks_until(totals, time);
    total->ticks += ticks;
    for (size_t i = 0; i < counter_count; i++) {
        uint64_t *rest = &totals->polls.counters[i];
        const uint64_t part = ticks < left ? (uint64_t)((double)*rest * (double)ticks / (double)left) : *rest;
        total->counters[i] += part;
        *rest -= part;
    }
}

/* Divides the run among its sites as the archive of a trace would. */
static void add_polls(struct totals *totals)
{
    enum { REGION, CALLPATH, COUNT, TICKS };
    const uint64_t *fields = totals->polls.fields, *end = fields + totals->polls.count;
    double all = 0, done = 0;
    for (const uint64_t *site = fields + 1; site < end; site += POLL_SITE_FIELDS)
        all += (double)site[TICKS] + 1;
    uint64_t from = totals->polls.time;
    for (const uint64_t *site = fields + 1; site < end; site += POLL_SITE_FIELDS) {
        done += (double)site[TICKS] + 1;
        const uint64_t until = totals->polls.time + (uint64_t)((double)fields[0] * (done / all));
        const uint64_t inside_until = site[TICKS] < until - from ? from + site[TICKS] : until;
        enter(totals, from, (uint32_t)site[REGION], (uint32_t)site[CALLPATH] - 1);
        totals->sums.places.at[totals->current].own.failed_polls += site[COUNT];
        totals->sums.places.at[totals->current].own.poll_ticks += inside_until - from;
        settle_polls(totals, &totals->sums.places.at[totals->current].own, inside_until);
        leave(totals, inside_until);
        settle_polls(totals, gap_before(totals, totals->previous), until);
        from = until;
    }
    totals->polls.count = 0;
}

static void add_peer(struct totals *totals, struct peer_total part)
{
    const uint32_t id =
        index_of(totals, &totals->peer_ids, id_pair(part.scope, part.peer), totals->sums.peers.count);
    if (id == totals->sums.peers.count) {
        totals->out_of_memory |= !VECTOR_PUSH(&totals->sums.peers, part);
    } else {
        totals->sums.peers.at[id].messages += part.messages;
        totals->sums.peers.at[id].bytes_to += part.bytes_to;
        totals->sums.peers.at[id].bytes_from += part.bytes_from;
    }
}

static void add_bytes(struct totals *totals, uint32_t place, uint64_t sent, uint64_t received)
{
    if (place == ID_NONE)
        return;
    totals->sums.places.at[place].own.bytes_sent += sent;
    totals->sums.places.at[place].own.bytes_received += received;
}

static void add_transfer(struct totals *totals, const struct event *event, bool in_window, uint64_t sent,
                         uint64_t received)
{
    add_bytes(totals, totals->current, sent, received);
    add_peer(totals, (struct peer_total){event->scope, event->peer, in_window, 1, sent, received});
}

static void finish_file_operation(struct totals *totals, uint64_t id, uint64_t bytes)
{
    const uint32_t start = id_map_take(&totals->file_operations, id);
    if (start != ID_NONE && bytes != OTF2_UNDEFINED_UINT64)
        add_bytes(totals, start >> 1, start & 1 ? 0 : bytes, start & 1 ? bytes : 0);
}

static void add_traffic(struct totals *totals, const struct event *event)
{
    switch (event->kind) {
    case EVENT_SEND:
    case EVENT_ISEND:
        add_transfer(totals, event, false, event->sent, 0);
        break;
    case EVENT_RECV:
    case EVENT_IRECV:
        add_bytes(totals, totals->current, 0, event->received);
        break;
    case EVENT_COLLECTIVE_END:
        add_bytes(totals, totals->current, event->sent, event->received);
        break;
    case EVENT_COLLECTIVE_REQUEST:
        totals->out_of_memory |= !id_map_put(&totals->collectives, event->value, totals->current);
        break;
    case EVENT_COLLECTIVE_COMPLETE:
        add_bytes(totals, id_map_take(&totals->collectives, event->value), event->sent, event->received);
        break;
    case EVENT_RMA_PUT:
    case EVENT_RMA_GET:
    case EVENT_RMA_ATOMIC:
        add_transfer(totals, event, true, event_bytes_put(event), event_bytes_got(event));
        break;
    case EVENT_IO_BEGIN:
        if (event->mode != OTF2_IO_OPERATION_MODE_FLUSH)
            totals->out_of_memory |=
                !id_map_put(&totals->file_operations, event->value,
                            totals->current << 1 | (event->mode == OTF2_IO_OPERATION_MODE_READ));
        break;
    case EVENT_IO_COMPLETE:
        finish_file_operation(totals, event->value, event->sent);
        break;
    default:
        break;
    }
}

/* Counters are always recorded together, in order. */
static void add_counter(struct totals *totals, uint64_t value)
{
    const size_t counter = totals->next_counter;
    uint64_t *increases = totals->polls.count ? totals->polls.counters : totals->unplaced.counters;
    if (totals->has_counter_values)
        increases[counter] += value - totals->counter_values[counter];
    totals->counter_values[counter] = value;
    totals->next_counter = (counter + 1) % counter_count;
    totals->has_counter_values |= !totals->next_counter;
    if (totals->polls.count && !totals->next_counter)
        add_polls(totals);
}

static void add_record(struct totals *totals, enum event_kind kind, const uint64_t *fields, size_t count)
{
    switch (kind) {
    case EVENT_POLLS:
        totals->polls.time = totals->time;
        totals->polls.count = count;
        memcpy(totals->polls.fields, fields, count * sizeof *fields);
        if (!counter_count)
            add_polls(totals);
        break;
    case EVENT_FLUSH:
        totals->unplaced.ticks += ticks_until(totals, totals->time);
        totals->sums.flushing.ticks += ticks_until(totals, totals->time + fields[0]);
        break;
    case EVENT_MEASUREMENT:
        settle(totals, gap_before(totals, 0), totals->time);
        totals->paused = fields[0] == OTF2_MEASUREMENT_OFF;
        totals->previous = 0;
        break;
    case EVENT_COUNTER:
        add_counter(totals, fields[1]);
        break;
    case EVENT_ATTRIBUTE:
        totals->named_region = (uint32_t)fields[1];
        break;
    case EVENT_NOTE:
        if (fields[0] == NOTE_THROTTLED)
            totals->out_of_memory |= !VECTOR_PUSH(&totals->sums.throttled, totals->named_region);
        break;
    case EVENT_IRECV_REQUEST:
    case EVENT_ISEND_COMPLETE:
    case EVENT_COLLECTIVE_BEGIN:
        break;
    default:
        if (fields_to_event(kind, fields, count, &totals->event, NULL, NULL))
            add_traffic(totals, &totals->event);
    }
}

/* OTF2 spends 9 bytes on each new time, 2 on a record's kind and length, and on a number its bytes and one.
 */
static uint64_t size_in_otf2(enum event_kind kind, uint64_t ticks, const uint64_t *fields, size_t count)
{
    enum { TIME = 9, HEAD = 2, ATTRIBUTE_LIST = 6, POLL_SITE = 50 };
    if (kind == EVENT_POLLS)
        return count / POLL_SITE_FIELDS * POLL_SITE;
    uint64_t size = (ticks ? TIME : 0) + (kind == EVENT_ENTER || kind == EVENT_LEAVE ? 1 : HEAD);
    for (size_t i = 0; i < count; i++)
        size += 1 + (fields[i] ? (71 - (unsigned)__builtin_clzll(fields[i])) / 8 : 0);
    return size + (kind == EVENT_ENTER && fields[1] ? ATTRIBUTE_LIST : 0);
}

/* What the first few would take in OTF2 stands for all. */
static uint64_t estimate_trace_bytes(const unsigned char *start, const unsigned char *end)
{
    enum { SAMPLE = 2048 };
    uint64_t size = 0;
    const unsigned char *at = start;
    for (struct record record = {0}; at < end && at - start < SAMPLE;) {
        at = decode_record(at, at[1], &record);
        /* In a trace, the recorder would write far less often than it adds up here. */
        if (record.kind != EVENT_FLUSH)
            size += size_in_otf2(record.kind, record.time, record.fields, record.count);
    }
    return at > start ? size * (uint64_t)(end - start) / (uint64_t)(at - start) : 0;
}

void totals_add_records(struct totals *totals, const unsigned char *bytes, const unsigned char *end)
{
    uint64_t fields[MAX_RECORD_FIELDS] = {0};
    totals->sums.trace_bytes += estimate_trace_bytes(bytes, end);
    while (bytes < end && !totals->out_of_memory) {
        const enum event_kind kind = bytes[0];
        const size_t count = bytes[1];
        uint64_t ticks, region, callpath;
        bytes = decode_number(bytes + 2, &ticks);
        totals->time += ticks;
        if (kind == EVENT_ENTER) {
            bytes = decode_number(decode_number(bytes, &region), &callpath);
            enter(totals, totals->time, (uint32_t)region, (uint32_t)callpath - 1);
            totals->sums.places.at[totals->current].own.calls++;
        } else if (kind == EVENT_LEAVE) {
            bytes = decode_number(bytes, &region);
            leave(totals, totals->time);
        } else {
            for (size_t i = 0; i < count; i++)
                bytes = decode_number(bytes, &fields[i]);
            add_record(totals, kind, fields, count);
        }
    }
}
