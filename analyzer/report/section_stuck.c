/* Where the ranks of an unfinished run stood: cycles, near misses, and groups of ranks that are stuck alike.
 */
#include "analyzer/report/sections.h"
#include "analyzer/support/allocate.h"
#include "common/string_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BRIEF_GROUPS = 6, BRIEF_FINDINGS = 3, BRIEF_ITEMS = 4, CYCLE_RANKS = 8 };

static struct phrase phrase_scope(const struct saved_open_item *item)
{
    const char *name = item->has_window ? item->window : item->comm;
    if (strncmp(name, "MPI_COMM_", strlen("MPI_COMM_")) == 0)
        return phrase("%s", name);
    return phrase("%s %zu%s", item->has_window ? "window" : "communicator", item->scope,
                  *name ? phrase(" (%s)", name).text : "");
}

static struct phrase phrase_or_any(bool is_given, size_t number, const char *noun)
{
    return is_given ? phrase("%s %zu", noun, number) : phrase("any %s", noun);
}

/* "rank 1, tag 5, on MPI_COMM_WORLD" */
static struct phrase phrase_envelope(const struct saved_open_item *item)
{
    return phrase("%s, %s, on %s", phrase_or_any(item->has_peer, item->peer, "rank").text,
                  phrase_or_any(item->has_tag, item->tag, "tag").text, phrase_scope(item).text);
}

static struct phrase phrase_pending(const struct saved_open_item *item)
{
    struct phrase words;
    if (text_is(item->kind, "collective"))
        words = phrase("%s on %s", item->function, phrase_scope(item).text);
    else if (text_is(item->kind, "one_sided"))
        words = phrase("an epoch with %s on %s", phrase_or_any(item->has_peer, item->peer, "rank").text,
                       phrase_scope(item).text);
    else
        words = phrase("%s %s", text_is(item->kind, "send") ? "send to" : "receive from",
                       phrase_envelope(item).text);
    if (item->matched)
        phrase_append(&words, " (%s)",
                      text_is(item->kind, "collective") ? "all have come" : "its partner has come");
    else if (!item->awaited)
        phrase_append(&words, " (not awaited here)");
    return words;
}

static size_t limit(const struct view *view, size_t brief)
{
    return view->brief ? brief : view->top;
}

static void put_cycles(const struct view *view, const struct saved_numbers_list *cycles)
{
    EACH (cycle, cycles) {
        if (cycle_index == limit(view, BRIEF_FINDINGS)) {
            document_line(view->document, TONE_PLAIN, "There are %s in all.",
                          phrase_count((double)cycles->count, "cycle").text);
            return;
        }
        const size_t length = cycle->count;
        struct phrase chain = {""};
        for (size_t i = 0; i < length; i++)
            if (i + 1 < CYCLE_RANKS || i + 1 == length)
                phrase_append(&chain, "%s%zu -> ", i >= CYCLE_RANKS ? "... -> " : "",
                              (size_t)fmin(cycle->at[i], INT32_MAX));
        document_line(view->document, TONE_ALERT, "Deadlock: a wait-for cycle of %s, %s%zu.",
                      phrase_count((double)length, "rank").text, chain.text,
                      (size_t)fmin(number_at(cycle, 0), INT32_MAX));
    }
}

static void put_near_miss(const struct view *view, const struct saved_near_miss *miss)
{
    const struct saved_open_item *wanted = &miss->wanted;
    const struct saved_open_item *found = &miss->found;
    const size_t rank = miss->rank;
    const size_t other = miss->other_rank;
    if (text_is(miss->kind, "collective"))
        document_line(
            view->document, TONE_STRONG,
            "Near miss: members of %s are in different collectives, rank %zu in %s and rank %zu in %s.",
            phrase_scope(wanted).text, rank, wanted->function, other, found->function);
    else if (text_is(miss->kind, "tag"))
        document_line(view->document, TONE_STRONG,
                      "Near miss: rank %zu waits for %s, and rank %zu has sent it %s.", rank,
                      phrase_or_any(wanted->has_tag, wanted->tag, "tag").text, other,
                      phrase_or_any(found->has_tag, found->tag, "tag").text);
    else
        document_line(view->document, TONE_STRONG,
                      "Near miss: rank %zu waits for a message on %s, and rank %zu has sent it on %s.", rank,
                      phrase_scope(wanted).text, other, phrase_scope(found).text);
}

static void put_near_misses(const struct view *view, const struct saved_hang *hang)
{
    EACH (miss, &hang->near_misses)
        if (miss_index < limit(view, BRIEF_FINDINGS))
            put_near_miss(view, miss);
    if (hang->near_miss_count > (double)limit(view, BRIEF_FINDINGS))
        document_line(view->document, TONE_PLAIN, "There are %s near misses in all.",
                      phrase_number(hang->near_miss_count).text);
}

struct phrase phrase_stuck_place(const struct saved_position *entry)
{
    if (*entry->call)
        return phrase("in %s", phrase_site(&entry->site).text);
    struct phrase place = phrase("outside MPI");
    if (text_is(entry->site.kind, "device_call"))
        place = phrase("in the device call %s, and outside MPI", phrase_site(&entry->site).text);
    else if (*entry->site.source)
        phrase_append(&place, " at %s", entry->site.source);
    if (entry->has_last_call)
        phrase_append(&place, ", since %s", phrase_site(&entry->last_call).text);
    return place;
}

static struct phrase phrase_awaited(const struct saved_position *entry)
{
    struct rank_ranges ranges = {0};
    EACH (rank, &entry->waits_for)
        rank_ranges_add(&ranges, (size_t)fmin(*rank, INT32_MAX));
    const struct saved_open_item *first = entry->pending.at;
    const bool any = ranges.count > 1 && first && text_is(first->kind, "receive") && !first->has_peer;
    struct phrase ranks = phrase("%s%s", any ? "any of " : "", phrase_ranges(&ranges).text);
    if (entry->has_waits_for_more)
        phrase_append(&ranks, ", and %s others", phrase_number(entry->waits_for_more).text);
    return ranks;
}

static void put_queues(const struct view *view, const struct saved_position *entry)
{
    const size_t most = limit(view, BRIEF_ITEMS);
    EACH (item, &entry->pending)
        if (item_index < most)
            document_detail(view->document, "Pending", "%s", phrase_pending(item).text);
    if (entry->pending_count > (double)most)
        document_detail(view->document, "Pending", "%s in all", phrase_number(entry->pending_count).text);
    EACH (offer, &entry->unreceived)
        if (offer_index < most)
            document_detail(view->document, "Unread", "%s from %s",
                            phrase_count(offer->count, "message").text, phrase_envelope(offer).text);
    if (entry->unreceived.count > most)
        document_detail(view->document, "Unread", "%s in all",
                        phrase_count(entry->unreceived_count, "message").text);
}

static void put_details(const struct view *view, const struct saved_position *entry)
{
    if (entry->site.path.count > (*entry->call ? 2U : 0))
        document_detail(view->document, "Path", "%s", phrase_path(&entry->site).text);
    put_queues(view, entry);
}

typedef TABLE(struct saved_position) position_table;

static bool are_equal(const struct saved_numbers *one, const struct saved_numbers *other)
{
    return one->count == other->count &&
           (!one->count || memcmp(one->at, other->at, one->count * sizeof *one->at) == 0);
}

static void put_last_calls(const struct view *view, const struct saved_position *entry, bool is_example)
{
    enum { BRIEF_CALLS = 4 };
    const struct saved_slice_list *calls = &entry->last_calls;
    struct phrase names = {""};
    EACH (call, calls)
        if (!view->brief || call_index + BRIEF_CALLS >= calls->count)
            phrase_append(&names, "%s%s", *names.text ? ", " : "", phrase_function(call->name).text);
    if (calls->count)
        document_detail(view->document, "Before", "%s%s, which returned at %s",
                        is_example ? phrase("rank %zu: ", entry->rank).text : "", names.text,
                        phrase_seconds(calls->at[calls->count - 1].end).text);
}

static void put_group(const struct view *view, const struct saved_position_list *members)
{
    const struct saved_position *first = members->at;
    struct rank_ranges ranges = {0};
    double shortest = INFINITY;
    bool same_peers = true;
    EACH (entry, members) {
        if (!ranges.count || ranges.last != entry->rank)
            rank_ranges_add(&ranges, entry->rank);
        shortest = fmin(shortest, entry->for_seconds);
        same_peers &= are_equal(&entry->waits_for, &first->waits_for);
    }
    const size_t rank = first->rank;
    struct phrase line = phrase(
        "%s: %s", ranges.count > 1 ? phrase_ranges(&ranges).text : phrase_rank(view->result, rank).text,
        phrase_stuck_place(first).text);
    if (shortest > 0)
        phrase_append(&line, ", for %s%s", phrase_seconds(shortest).text, ranges.count > 1 ? " or more" : "");
    if (first->waits_for.count && same_peers)
        phrase_append(&line, ", waiting for %s", phrase_awaited(first).text);
    document_item(view->document, 0, "%s", line.text);
    if (ranges.count > 1 && (!same_peers || first->unreceived_count > 0 ||
                             (first->pending.count && !text_is(first->pending.at->kind, "collective"))))
        document_detail(view->document, "Example", "rank %zu%s", rank,
                        same_peers ? "" : phrase(", waiting for %s", phrase_awaited(first).text).text);
    put_details(view, first);
    put_last_calls(view, first, ranges.count > 1);
}

/* Ranks outside MPI, and then the smallest groups, come first: the culprit is usually among them. Each item
 * is a position_table, for the caller to free. */
static ranking group_alike(const struct saved_position_list *stuck)
{
    struct string_table places = {0};
    ranking groups = {0};
    EACH (entry, stuck) {
        char *path = site_path_joined(&entry->site, ">");
        char *key = format_text("%s %s", path, phrase_stuck_place(entry).text);
        const uint32_t id = string_table_add(&places, key);
        require_memory(id != ID_NONE);
        while (id >= groups.count)
            ranking_add(&groups, allocate(1, sizeof(position_table)), *entry->call ? 0 : 1e9);
        TABLE_PUSH((position_table *)groups.at[id].item, *entry);
        groups.at[id].value--;
        free(key);
        free(path);
    }
    string_table_free(&places);
    ranking_sort(&groups);
    return groups;
}

void section_stuck(const struct view *view)
{
    const struct saved_hang *hang = &view->result->hang;
    ranking groups = group_alike(&view->result->stuck);
    if (groups.count)
        document_heading(view->document, "Where each rank was stuck");
    put_cycles(view, &hang->cycles);
    put_near_misses(view, hang);
    EACH (group, &groups) {
        position_table *members = (position_table *)group->item;
        if (group_index < limit(view, BRIEF_GROUPS) || group_index + 1 == groups.count)
            put_group(view, &(struct saved_position_list){.at = members->at, .count = members->count});
        TABLE_FREE(members);
        free(members);
    }
    if (groups.count > limit(view, BRIEF_GROUPS) + 1)
        document_line(view->document, TONE_FAINT,
                      "Of %zu places, these are the rarest and the most common; --top shows more.",
                      groups.count);
    TABLE_FREE(&groups);
}

void stuck_of_rank(const struct view *view, size_t rank)
{
    EACH (entry, &view->result->stuck) {
        if (entry->rank != rank)
            continue;
        document_heading(view->document, "Where thread %zu was stuck", entry->thread);
        put_group(view, &(struct saved_position_list){.at = (struct saved_position *)entry, .count = 1});
    }
}
