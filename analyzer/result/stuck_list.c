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

static json_t *id_value(uint32_t id)
{
    return id == ID_NONE ? json_null() : json_integer(id);
}

static void set_scope(struct result *result, json_t *entry, uint32_t id)
{
    const struct scope *scope = &result->trace->definitions.scopes.at[id];
    set_field(entry, scope->is_window ? "window" : "comm", name_value(result, scope->name));
    set_field(entry, "scope", json_integer(id));
}

static json_t *item_value(struct result *result, const struct open_item *item)
{
    static const char *const kinds[NOTE_COUNT] = {[NOTE_PENDING_SEND] = "send",
                                                  [NOTE_PENDING_RECEIVE] = "receive",
                                                  [NOTE_PENDING_COLLECTIVE] = "collective",
                                                  [NOTE_PENDING_EPOCH] = "one_sided"};
    json_t *entry = json_pack("{s:s, s:b, s:b}", "kind", kinds[item->note], "awaited", item->awaited,
                              "matched", item->matched);
    set_scope(result, entry, item->scope);
    if (item->note == NOTE_PENDING_COLLECTIVE)
        set_field(entry, "function",
                  name_value(result, item->function == ID_NONE ? NO_TEXT : item->function));
    else
        set_field(entry, "peer", id_value(item->peer));
    if (item->note == NOTE_PENDING_SEND || item->note == NOTE_PENDING_RECEIVE)
        set_field(entry, "tag", id_value(item->tag));
    return entry;
}

static json_t *offer_value(struct result *result, const struct loose_end *offer)
{
    json_t *entry = json_pack("{s:o, s:o, s:I}", "peer", id_value(offer->sender), "tag", id_value(offer->tag),
                              "count", (json_int_t)offer->count);
    set_scope(result, entry, offer->scope);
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
static void add_awaited(struct listing *listing, json_t *entry, const struct open_item *first,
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
    json_t *ranks = json_array();
    TABLE_EACH (rank, &listing->awaited)
        append_item(ranks, json_integer(*rank));
    set_field(entry, "waits_for", ranks);
    if (unlisted)
        set_field(entry, "waits_for_more", json_integer((json_int_t)unlisted));
}

/* What holds the call up comes first. */
static void add_pending(struct listing *listing, json_t *entry, const struct open_item *first,
                        const struct open_item *end)
{
    json_t *list = json_array();
    for (int urgency = 2; urgency >= 0; urgency--)
        for (const struct open_item *item = first; item != end; item++)
            if (item->awaited + is_unmet(item) == urgency && json_array_size(list) < listing->most_items)
                append_item(list, item_value(listing->result, item));
    set_field(entry, "pending", list);
    set_field(entry, "pending_count", json_integer(end - first));
}

static void add_unreceived(struct listing *listing, json_t *entry, uint32_t rank)
{
    const loose_table *offers = &listing->hang->unreceived;
    json_t *list = json_array();
    json_int_t count = 0;
    for (size_t i = first_end_to(offers, rank); i < offers->count && offers->at[i].receiver == rank; i++) {
        count += offers->at[i].count;
        if (offers->at[i].count && json_array_size(list) < listing->most_items)
            append_item(list, offer_value(listing->result, &offers->at[i]));
    }
    set_field(entry, "unreceived", list);
    set_field(entry, "unreceived_count", json_integer(count));
}

static json_t *position_value(struct result *result, const struct position *position)
{
    const uint32_t activity = position->call != ID_NONE ? position->call : position->outside;
    json_t *entry =
        json_pack("{s:i, s:i, s:o}", "rank", (int)position->rank, "thread", (int)position->thread, "call",
                  position->call != ID_NONE ? activity_name(result, activity) : json_null());
    require_memory(json_object_update_new(entry, activity != ID_NONE
                                                     ? site_value(result, activity)
                                                     : json_pack("{s:[], s:n}", "path", "source")) == 0);
    if (position->last_call != ID_NONE)
        set_field(entry, "last_call", site_value(result, position->last_call));
    if (position->call != ID_NONE || position->last_call != ID_NONE)
        set_field(entry, "for_seconds", seconds_value(result, (double)position->since));
    return entry;
}

static void add_positions(struct listing *listing)
{
    const struct hang *hang = listing->hang;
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
        json_t *entry = position_value(listing->result, position);
        add_awaited(listing, entry, first, end);
        add_pending(listing, entry, first, end);
        if (opens_rank)
            add_unreceived(listing, entry, position->rank);
        append_item(json_object_get(listing->result->root, "stuck"), entry);
    }
}

static json_t *near_miss_value(struct result *result, const struct hang *hang, const struct near_miss *miss)
{
    static const char *const kinds[] = {
        [MISS_TAG] = "tag", [MISS_COMM] = "comm", [MISS_COLLECTIVE] = "collective"};
    const struct open_item *item = &hang->items.at[miss->item];
    const bool of_items = miss->kind == MISS_COLLECTIVE;
    return json_pack(
        "{s:s, s:i, s:o, s:i, s:o}", "kind", kinds[miss->kind], "rank", (int)item->rank, "wanted",
        item_value(result, item), "other_rank",
        (int)(of_items ? hang->items.at[miss->other].rank : hang->unreceived.at[miss->other].sender), "found",
        of_items ? item_value(result, &hang->items.at[miss->other])
                 : offer_value(result, &hang->unreceived.at[miss->other]));
}

static void add_findings(struct result *result, const struct hang *hang)
{
    json_t *cycles = json_array();
    for (size_t i = 0; i < hang->cycles.count; i++) {
        json_t *cycle = json_array();
        for (; hang->cycles.at[i] != ID_NONE; i++)
            append_item(cycle, json_integer(hang->cycles.at[i]));
        append_item(cycles, cycle);
    }
    json_t *misses = json_array();
    for (size_t i = 0; i < hang->near_misses.count && i < MAX_NEAR_MISSES; i++)
        append_item(misses, near_miss_value(result, hang, &hang->near_misses.at[i]));
    set_field(result->root, "hang",
              json_pack("{s:o, s:o, s:I}", "cycles", cycles, "near_misses", misses, "near_miss_count",
                        (json_int_t)hang->near_misses.count));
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
    add_findings(result, hang);
    TABLE_FREE(&listing.awaited);
    TABLE_FREE(&listing.rank_marks);
    TABLE_FREE(&listing.crowd_marks);
}
