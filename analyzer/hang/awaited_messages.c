/* Tells the open sends and receives that have a partner from those that still need one. */
#include "analyzer/hang/hang.h"
#include "analyzer/support/sort.h"

#include <stdlib.h>

static int compare_channels(const void *one, const void *other)
{
    const struct loose_end *a = one;
    const struct loose_end *b = other;
    const uint64_t left[] = {id_pair(a->receiver, a->sender), id_pair(a->scope, a->tag)};
    const uint64_t right[] = {id_pair(b->receiver, b->sender), id_pair(b->scope, b->tag)};
    const size_t part = left[0] == right[0];
    return (left[part] > right[part]) - (left[part] < right[part]);
}

/* Leaves one entry for each channel, sorted by receiver. */
static void merge_channels(loose_table *ends)
{
    if (ends->count)
        qsort(ends->at, ends->count, sizeof *ends->at, compare_channels);
    size_t kept = 0;
    TABLE_EACH (end, ends)
        if (kept && compare_channels(&ends->at[kept - 1], end) == 0)
            ends->at[kept - 1].count += end->count;
        else
            ends->at[kept++] = *end;
    ends->count = kept;
}

static struct loose_end *find_channel(const loose_table *ends, struct loose_end key)
{
    return ends->count ? bsearch(&key, ends->at, ends->count, sizeof key, compare_channels) : NULL;
}

size_t first_end_to(const loose_table *ends, uint32_t receiver)
{
    return COUNT_BELOW(ends->at, ends->count, receiver, leading_u32, NULL);
}

static bool is_replayed(const struct hang *hang, uint32_t one, uint32_t other)
{
    return is_recorded_to_end(hang, one) && is_recorded_to_end(hang, other);
}

/* Where a record ends early, the replay's leftovers mean nothing, and only the open sends are known. */
static void list_offers(struct hang *hang)
{
    size_t kept = 0;
    TABLE_EACH (end, &hang->unreceived)
        if (is_replayed(hang, end->sender, end->receiver))
            hang->unreceived.at[kept++] = *end;
    hang->unreceived.count = kept;
    TABLE_EACH (item, &hang->items)
        if (item->note == NOTE_PENDING_SEND && !is_replayed(hang, item->rank, item->peer))
            TABLE_PUSH(&hang->unreceived,
                       (struct loose_end){item->peer, item->rank, item->scope, item->tag, 1, 0});
    merge_channels(&hang->unreceived);
    merge_channels(&hang->unanswered);
}

static bool fits(uint32_t wanted, uint32_t offered)
{
    return wanted == ID_NONE || wanted == offered;
}

static bool take_offer(struct hang *hang, const struct open_item *receive)
{
    for (size_t i = first_end_to(&hang->unreceived, receive->rank);
         i < hang->unreceived.count && hang->unreceived.at[i].receiver == receive->rank; i++) {
        struct loose_end *offer = &hang->unreceived.at[i];
        if (offer->count && offer->scope == receive->scope && fits(receive->peer, offer->sender) &&
            fits(receive->tag, offer->tag)) {
            offer->count--;
            return true;
        }
    }
    return false;
}

/* Whether the channel has an end without a partner that no other item has claimed. */
static bool claim(const loose_table *ends, struct loose_end channel)
{
    struct loose_end *end = find_channel(ends, channel);
    return end && end->claimed < end->count && ++end->claimed;
}

static uint32_t possible_senders(struct hang *hang, struct id_map *known, const struct open_item *receive)
{
    const struct definitions *definitions = &hang->trace->definitions;
    const int side = scope_is_inter(definitions, receive->scope) &&
                     member_side(hang->trace->membership, receive->scope, receive->rank) == 0;
    const uint64_t key = id_pair(receive->scope, (uint32_t)side);
    if (id_map_get(known, key) == ID_NONE) {
        const struct group *group = scope_group(definitions, receive->scope, side);
        for (uint32_t i = 0; i < group->size && !group->self; i++)
            TABLE_PUSH(&hang->crowd_ranks, definitions->members.at[group->first + i]);
        require_memory(id_map_put(known, key, close_crowd(hang)));
    }
    return id_map_get(known, key);
}

static void match_receive(struct hang *hang, struct id_map *crowds, struct open_item *item)
{
    if (item->posted && is_replayed(hang, item->rank, item->peer))
        item->matched = !claim(&hang->unanswered,
                               (struct loose_end){item->rank, item->peer, item->scope, item->tag, 0, 0});
    else
        item->matched = take_offer(hang, item);
    item->certain = item->peer != ID_NONE;
    if (item->peer != ID_NONE)
        return;
    item->crowd = possible_senders(hang, crowds, item);
    /* With one other member, a wildcard is no choice. */
    const struct crowd *crowd = &hang->crowds.at[item->crowd];
    item->certain =
        crowd->end - crowd->first <= (scope_is_inter(&hang->trace->definitions, item->scope) ? 1U : 2U);
}

static void find_near_miss(struct hang *hang, uint32_t index)
{
    const struct open_item *receive = &hang->items.at[index];
    for (size_t i = first_end_to(&hang->unreceived, receive->rank);
         i < hang->unreceived.count && hang->unreceived.at[i].receiver == receive->rank; i++) {
        const struct loose_end *offer = &hang->unreceived.at[i];
        const bool same_scope = offer->scope == receive->scope;
        if (offer->count && fits(receive->peer, offer->sender) &&
            same_scope != fits(receive->tag, offer->tag)) {
            TABLE_PUSH(&hang->near_misses,
                       (struct near_miss){same_scope ? MISS_TAG : MISS_COMM, index, (uint32_t)i});
            return;
        }
    }
}

void find_awaited_messages(struct hang *hang)
{
    list_offers(hang);
    struct id_map crowds = {0};
    /* Where several could be the one without a partner, it is taken to be one that a call waits for. */
    for (int awaited = 1; awaited >= 0; awaited--)
        TABLE_EACH (item, &hang->items)
            if (item->note == NOTE_PENDING_RECEIVE && item->awaited == awaited)
                match_receive(hang, &crowds, item);
    for (int awaited = 1; awaited >= 0; awaited--)
        TABLE_EACH (item, &hang->items)
            if (item->note == NOTE_PENDING_SEND && item->awaited == awaited) {
                item->matched = !claim(&hang->unreceived, (struct loose_end){item->peer, item->rank,
                                                                             item->scope, item->tag, 0, 0});
                item->certain = true;
            }
    id_map_free(&crowds);
    for (uint32_t i = 0; i < hang->items.count; i++)
        if (hang->items.at[i].note == NOTE_PENDING_RECEIVE && hang->items.at[i].awaited &&
            !hang->items.at[i].matched)
            find_near_miss(hang, i);
}
