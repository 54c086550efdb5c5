/* `stuck` and `hang`: where the ranks of an unfinished run stood. */
#include "analyzer/hang/hang.h"
#include "analyzer/result/values.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { MAX_NEAR_MISSES = 256, NUMBERS_PER_ITEM = 32, FEWEST_ITEMS = 4 };

struct listing {
    struct result *result;
    const struct hang *hang;
    size_t most_ranks, most_items; /* in one entry's lists */
    id_table awaited;
    id_table rank_marks, crowd_marks; /* the entry that took each last, counted from 1 */
    uint32_t mark;
};

static void set_scope(struct result *result, struct saved_open_item *entry, uint32_t id)
{
    const struct scope *scope = &result->trace->definitions.scopes.at[id];
    if (scope->is_window)
        SET(entry, window, name_value(result, scope->name));
    else
        SET(entry, comm, name_value(result, scope->name));
    SET(entry, scope, id);
}

static struct saved_open_item item_value(struct result *result, const struct open_item *item)
{
    static const char *const kinds[NOTE_COUNT] = {[NOTE_PENDING_SEND] = "send",
                                                  [NOTE_PENDING_RECEIVE] = "receive",
                                                  [NOTE_PENDING_COLLECTIVE] = "collective",
                                                  [NOTE_PENDING_EPOCH] = "one_sided"};
    struct saved_open_item entry = {0};
    SET(&entry, kind, kinds[item->note]);
    SET(&entry, awaited, item->awaited);
    SET(&entry, matched, item->matched);
    set_scope(result, &entry, item->scope);
    if (item->note == NOTE_PENDING_COLLECTIVE)
        SET(&entry, function, name_value(result, item->function == ID_NONE ? NO_TEXT : item->function));
    else
        SET_OR_NULL(&entry, peer, item->peer != ID_NONE, item->peer);
    if (item->note == NOTE_PENDING_SEND || item->note == NOTE_PENDING_RECEIVE)
        SET_OR_NULL(&entry, tag, item->tag != ID_NONE, item->tag);
    return entry;
}

static struct saved_open_item offer_value(struct result *result, const struct loose_end *offer)
{
    struct saved_open_item entry = {0};
    SET_OR_NULL(&entry, peer, offer->sender != ID_NONE, offer->sender);
    SET_OR_NULL(&entry, tag, offer->tag != ID_NONE, offer->tag);
    SET(&entry, count, (double)offer->count);
    set_scope(result, &entry, offer->scope);
    return entry;
}

static void take_rank(struct listing *listing, uint32_t rank)
{
    if (listing->rank_marks.at[rank] != listing->mark)
        TABLE_PUSH(&listing->awaited, rank);
    listing->rank_marks.at[rank] = listing->mark;
}

/* Returns how many more ranks the crowd has. */
static size_t take_partners(struct listing *listing, const struct open_item *item)
{
    if (item->crowd == ID_NONE) {
        take_rank(listing, item->peer);
        return 0;
    }
    if (listing->crowd_marks.at[item->crowd] == listing->mark)
        return 0;
    listing->crowd_marks.at[item->crowd] = listing->mark;
    const struct crowd *crowd = &listing->hang->crowds.at[item->crowd];
    const uint32_t *ranks = listing->hang->crowd_ranks.at;
    size_t i = crowd->first;
    for (; i < crowd->end && listing->awaited.count < listing->most_ranks; i++)
        if (ranks[i] != item->rank)
            take_rank(listing, ranks[i]);
    if (i == crowd->end)
        return 0;
    const size_t up_to_self = COUNT_UP_TO(ranks + i, crowd->end - i, item->rank, leading_u32, NULL);
    return crowd->end - i - (up_to_self && ranks[i + up_to_self - 1] == item->rank);
}

/* Where every partner has come, a transfer may still need them to call MPI. */
static void add_awaited(struct listing *listing, struct saved_position *entry, const struct open_item *first,
                        const struct open_item *end)
{
    bool any_unmet = false;
    for (const struct open_item *item = first; item != end; item++)
        any_unmet |= is_unmet(item);
    listing->mark++;
    listing->awaited.count = 0;
    size_t unlisted = 0;
    for (const struct open_item *item = first; item != end; item++)
        if (item->awaited && (any_unmet ? !item->matched : item->peer != ID_NONE))
            unlisted = max_u64(unlisted, take_partners(listing, item));
    SORT(listing->awaited.at, listing->awaited.count, leading_u32, NULL);
    struct saved_numbers ranks = {0};
    RESERVE(listing->result->pool, &ranks, listing->awaited.count);
    TABLE_EACH (rank, &listing->awaited)
        ranks.at[ranks.count++] = *rank;
    SET(entry, waits_for, ranks);
    if (unlisted)
        SET(entry, waits_for_more, (double)unlisted);
}

/* What holds the call up comes first. */
static void add_pending(struct listing *listing, struct saved_position *entry, const struct open_item *first,
                        const struct open_item *end)
{
    struct saved_open_item_list list = {0};
    for (int urgency = 2; urgency >= 0; urgency--)
        for (const struct open_item *item = first; item != end; item++)
            if (item->awaited + is_unmet(item) == urgency && list.count < listing->most_items)
                APPEND(listing->result->pool, &list, item_value(listing->result, item));
    SET(entry, pending, list);
    SET(entry, pending_count, (double)(end - first));
}

static void add_unreceived(struct listing *listing, struct saved_position *entry, uint32_t rank)
{
    const loose_table *offers = &listing->hang->unreceived;
    struct saved_open_item_list list = {0};
    uint64_t count = 0;
    for (size_t i = first_end_to(offers, rank); i < offers->count && offers->at[i].receiver == rank; i++) {
        count += offers->at[i].count;
        if (offers->at[i].count && list.count < listing->most_items)
            APPEND(listing->result->pool, &list, offer_value(listing->result, &offers->at[i]));
    }
    SET(entry, unreceived, list);
    SET(entry, unreceived_count, (double)count);
}

static struct saved_position position_value(struct result *result, const struct position *position)
{
    const uint32_t activity = position->call != ID_NONE ? position->call : position->outside;
    struct saved_position entry = {.site = {.has_path = true, .null_source = true}};
    if (activity != ID_NONE)
        entry.site = result->trace->activities.all.at[activity].kind == ACTIVITY_DEVICE_CALL
                         ? activity_value(result, activity)
                         : site_value(result, activity);
    SET(&entry, rank, position->rank);
    SET(&entry, thread, position->thread);
    SET_OR_NULL(&entry, call, position->call != ID_NONE, activity_name(result, activity));
    if (position->last_call != ID_NONE)
        SET(&entry, last_call, site_value(result, position->last_call));
    if (position->call != ID_NONE || position->last_call != ID_NONE)
        SET(&entry, for_seconds, seconds_value(result, (double)position->since));
    return entry;
}

static void add_positions(struct listing *listing)
{
    const struct hang *hang = listing->hang;
    struct saved_position_list *stuck = &listing->result->saved->stuck;
    RESERVE(listing->result->pool, stuck, hang->positions.count);
    TABLE_EACH (position, &hang->positions) {
        /* The first of a rank's entries also has what its other threads left open. */
        const bool opens_rank = position == hang->positions.at || position[-1].rank != position->rank;
        const bool closes_rank =
            position == TABLE_LAST(&hang->positions) || position[1].rank != position->rank;
        const uint64_t from = id_pair(position->rank, opens_rank ? 0 : position->thread);
        const uint64_t to =
            closes_rank ? id_pair(position->rank, UINT32_MAX) : thread_order(position + 1, NULL) - 1;
        const struct open_item *first =
            hang->items.at + COUNT_BELOW(hang->items.at, hang->items.count, from, thread_order, NULL);
        const struct open_item *end =
            hang->items.at + COUNT_UP_TO(hang->items.at, hang->items.count, to, thread_order, NULL);
        struct saved_position entry = position_value(listing->result, position);
        add_awaited(listing, &entry, first, end);
        add_pending(listing, &entry, first, end);
        if (opens_rank)
            add_unreceived(listing, &entry, position->rank);
        APPEND(listing->result->pool, stuck, entry);
    }
}

static struct saved_near_miss near_miss_value(struct result *result, const struct hang *hang,
                                              const struct near_miss *miss)
{
    static const char *const kinds[] = {
        [MISS_TAG] = "tag", [MISS_COMM] = "comm", [MISS_COLLECTIVE] = "collective"};
    const struct open_item *item = &hang->items.at[miss->item];
    const bool of_items = miss->kind == MISS_COLLECTIVE;
    struct saved_near_miss saved = {0};
    SET(&saved, kind, kinds[miss->kind]);
    SET(&saved, rank, item->rank);
    SET(&saved, wanted, item_value(result, item));
    SET(&saved, other_rank,
        of_items ? hang->items.at[miss->other].rank : hang->unreceived.at[miss->other].sender);
    SET(&saved, found,
        of_items ? item_value(result, &hang->items.at[miss->other])
                 : offer_value(result, &hang->unreceived.at[miss->other]));
    return saved;
}

static void add_hang(struct result *result, const struct hang *hang)
{
    struct saved_hang *saved = PUT(result->saved, hang);
    saved->has_cycles = saved->has_near_misses = true;
    for (size_t i = 0; i < hang->cycles.count; i++) {
        struct saved_numbers cycle = {0};
        for (; hang->cycles.at[i] != ID_NONE; i++)
            APPEND(result->pool, &cycle, hang->cycles.at[i]);
        APPEND(result->pool, &saved->cycles, cycle);
    }
    for (size_t i = 0; i < hang->near_misses.count && i < MAX_NEAR_MISSES; i++)
        APPEND(result->pool, &saved->near_misses, near_miss_value(result, hang, &hang->near_misses.at[i]));
    SET(saved, near_miss_count, (double)hang->near_misses.count);
}

void add_stuck(struct result *result)
{
    const struct hang *hang = result->hang;
    if (!hang->positions.count)
        return;
    const size_t share = LIST_NUMBERS / hang->positions.count;
    struct listing listing = {.result = result,
                              .hang = hang,
                              .most_ranks = max_u64(share, SHORTEST_LIST),
                              .most_items = max_u64(share / NUMBERS_PER_ITEM, FEWEST_ITEMS)};
    TABLE_ZEROS(&listing.rank_marks, result->trace->definitions.ranks.count);
    TABLE_ZEROS(&listing.crowd_marks, hang->crowds.count);
    add_positions(&listing);
    add_hang(result, hang);
    TABLE_FREE(&listing.awaited);
    TABLE_FREE(&listing.rank_marks);
    TABLE_FREE(&listing.crowd_marks);
}
