/* The records that stand for an attribute, for several events, or for a profile's totals. */
#include "common/journal/thread_events.h"
#include "common/journal/totals_block.h"

static uint64_t attribute_value(const struct traced_rank *rank, OTF2_Type type, uint64_t number, bool *sound)
{
    switch (type) {
    case OTF2_TYPE_CALLING_CONTEXT:
        return rank_lookup(rank, FIELD_CONTEXT, number, sound);
    case OTF2_TYPE_COMM:
        return rank_lookup(rank, FIELD_COMM, number, sound);
    case OTF2_TYPE_RMA_WIN:
        return rank_lookup(rank, FIELD_WINDOW, number, sound);
    case OTF2_TYPE_GROUP:
        return rank_lookup(rank, FIELD_GROUP, number, sound);
    case OTF2_TYPE_REGION:
        return rank_lookup(rank, FIELD_REGION, number, sound);
    case OTF2_TYPE_STRING:
        return rank_lookup(rank, FIELD_STRING, number, sound);
    case OTF2_TYPE_UINT8:
        return (uint8_t)number;
    case OTF2_TYPE_UINT32:
        return (uint32_t)number;
    default:
        return number;
    }
}

bool add_attribute(struct thread_events *events, uint64_t attribute, uint64_t value)
{
    bool sound = attribute < ATTRIBUTE_COUNT && !event_has(&events->next, attribute);
    value = sound ? attribute_value(events->rank, attribute_type(attribute), value, &sound) : 0;
    if (sound)
        event_set(&events->next, attribute, value);
    return sound;
}

/* ID_NONE when the world rank is no member. */
static uint32_t place_in_group(const struct definition_table *table, uint32_t group, uint32_t world_rank)
{
    size_t size;
    const struct rank_run *runs = definitions_bytes(table, group, &size);
    uint32_t before = 0;
    for (size_t i = 0; i < size / sizeof *runs; before += runs[i++].count) {
        const int64_t distance = (int64_t)world_rank - runs[i].first;
        const int64_t stride = (int32_t)runs[i].stride;
        const int64_t steps = stride ? distance / stride : 0;
        if (steps * stride == distance && steps >= 0 && steps < runs[i].count)
            return before + (uint32_t)steps;
    }
    return ID_NONE;
}

bool add_group_note(struct thread_events *events, const uint64_t *fields)
{
    const struct definition_table *table = events->rank->table;
    const uint32_t window = rank_definition(events->rank, fields[2], DEFINE_WINDOW);
    const uint32_t group = rank_definition(events->rank, fields[3], DEFINE_GROUP);
    if (window == ID_NONE || group == ID_NONE)
        return false;
    const uint32_t members =
        definitions_get(table, definitions_get(table, window)->references[1])->references[1];
    size_t size;
    const struct rank_run *runs = definitions_bytes(table, group, &size);
    for (size_t i = 0; i < size / sizeof *runs; i++)
        for (uint32_t step = 0; step < runs[i].count; step++) {
            const uint32_t peer = place_in_group(table, members, runs[i].first + step * runs[i].stride);
            if (peer == ID_NONE || !add_attribute(events, ATTRIBUTE_WINDOW, fields[2]) ||
                !add_attribute(events, ATTRIBUTE_PEER, peer) ||
                !IMPLY(events, EVENT_NOTE, 0, fields[0], fields[1]))
                return false;
        }
    return true;
}

/* Each site gets a part of the run's span in proportion to the time inside its polls. */
bool add_polls(struct thread_events *events, const uint64_t *fields, size_t count)
{
    enum { REGION, CALLPATH, COUNT, TICKS };
    const uint64_t start = events->time, span = fields[0];
    if (span > INT64_MAX - start || count % POLL_SITE_FIELDS != 1)
        return false;
    double total = 0, done = 0;
    for (size_t at = 1; at < count; at += POLL_SITE_FIELDS)
        total += (double)fields[at + TICKS] + 1;
    for (size_t at = 1; at < count; at += POLL_SITE_FIELDS) {
        const uint64_t *site = &fields[at];
        done += (double)site[TICKS] + 1;
        const uint64_t part = (uint64_t)((double)span * (done / total));
        if (!IMPLY(events, EVENT_ENTER, 0, site[REGION], site[CALLPATH]))
            return false;
        add_attribute(events, ATTRIBUTE_POLLS, site[COUNT]);
        add_attribute(events, ATTRIBUTE_POLL_TICKS, site[TICKS]);
        IMPLY(events, EVENT_LEAVE, start + (part < span ? part : span), site[REGION]);
    }
    return true;
}

static bool look_up_totals(const struct traced_rank *rank, struct thread_totals *totals)
{
    bool sound = true;
    for (size_t i = 0; i < totals->counter_count; i++)
        totals->metrics[i] = rank_lookup(rank, FIELD_METRIC, totals->metrics[i], &sound);
    for (size_t i = 1; i < totals->places.count; i++) {
        struct place *place = &totals->places.at[i];
        place->region = rank_lookup(rank, FIELD_REGION, place->region, &sound);
        place->callpath = rank_lookup(rank, FIELD_CONTEXT, place->callpath, &(bool){true});
    }
    for (size_t i = 0; i < totals->peers.count; i++) {
        struct peer_total *peer = &totals->peers.at[i];
        peer->scope = rank_lookup(rank, peer->in_window ? FIELD_WINDOW : FIELD_COMM, peer->scope, &sound);
    }
    for (size_t i = 0; i < totals->throttled.count; i++)
        totals->throttled.at[i] = rank_lookup(rank, FIELD_REGION, totals->throttled.at[i], &sound);
    return sound;
}

bool add_totals(struct thread_events *events)
{
    struct thread_totals *totals = &events->totals;
    if (totals->places.at || !blocks_find_totals(&events->reader.blocks) ||
        !totals_decode(totals, &events->reader.blocks.totals) || !look_up_totals(events->rank, totals) ||
        totals->begin != events->time || totals->end < totals->begin || totals->end > INT64_MAX)
        return false;
    events->time = totals->end;
    return true;
}
