#include "common/journal/totals_block.h"

#include "common/journal/records.h"

/* One walk over the members serves both directions. */
struct walk {
    byte_vector *content;
    bool reads, sound;
    size_t at;
};

static uint64_t pass(struct walk *walk, uint64_t number)
{
    if (!walk->reads) {
        walk->sound &= append_number(walk->content, number);
        return number;
    }
    walk->sound &= walk->at < walk->content->count;
    if (!walk->sound)
        return 0;
    walk->at = (size_t)(decode_number(walk->content->at + walk->at, &number) - walk->content->at);
    return number;
}

#define PASS(member) ((member) = pass(walk, member))

/* Passes a vector's length. An item takes at least a byte, which bounds what a damaged one allocates. */
#define PASS_LENGTH(vector) \
    ((vector)->count = pass_length(walk, &(vector)->at, (vector)->count, sizeof *(vector)->at))

static size_t pass_length(struct walk *walk, void *address_of_items, size_t count, size_t item_size)
{
    count = pass(walk, count);
    if (!walk->reads)
        return count;
    void *items = count <= walk->content->count ? calloc(count + 1, item_size) : NULL;
    memcpy(address_of_items, &items, sizeof items);
    walk->sound &= items != NULL;
    return items ? count : 0;
}

static void pass_total(struct walk *walk, struct total *total, uint32_t counters)
{
    PASS(total->ticks), PASS(total->calls), PASS(total->failed_polls), PASS(total->poll_ticks);
    PASS(total->bytes_sent), PASS(total->bytes_received);
    for (size_t i = 0; i < counters; i++)
        PASS(total->counters[i]);
}

static bool pass_totals(struct walk *walk, struct thread_totals *totals)
{
    PASS(totals->begin), PASS(totals->end), PASS(totals->is_final), PASS(totals->trace_bytes);
    const uint32_t counters = PASS(totals->counter_count);
    if (counters > MAX_RECORDED_COUNTERS)
        return false;
    for (size_t i = 0; i < counters; i++)
        PASS(totals->metrics[i]), PASS(totals->first_values[i]);
    pass_total(walk, &totals->flushing, counters);
    pass_total(walk, &totals->unrecorded, counters);
    PASS_LENGTH(&totals->places), PASS_LENGTH(&totals->gaps), PASS_LENGTH(&totals->peers),
        PASS_LENGTH(&totals->throttled);
    for (size_t i = 0; i < totals->places.count; i++) {
        struct place *place = &totals->places.at[i];
        PASS(place->enclosing), PASS(place->region), PASS(place->callpath);
        pass_total(walk, &place->own, counters);
    }
    for (size_t i = 0; i < totals->gaps.count; i++) {
        PASS(totals->gaps.at[i].previous), PASS(totals->gaps.at[i].next);
        pass_total(walk, &totals->gaps.at[i].total, counters);
    }
    for (size_t i = 0; i < totals->peers.count; i++) {
        struct peer_total *peer = &totals->peers.at[i];
        PASS(peer->scope), PASS(peer->peer), PASS(peer->in_window);
        PASS(peer->messages), PASS(peer->bytes_to), PASS(peer->bytes_from);
    }
    for (size_t i = 0; i < totals->throttled.count; i++)
        PASS(totals->throttled.at[i]);
    return walk->sound;
}

bool totals_encode(struct thread_totals *totals, byte_vector *content)
{
    return pass_totals(&(struct walk){.content = content, .sound = true}, totals);
}

bool totals_decode(struct thread_totals *totals, byte_vector *content)
{
    return pad_records(content) &&
           pass_totals(&(struct walk){.content = content, .reads = true, .sound = true}, totals);
}
