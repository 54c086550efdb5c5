/* Where the ranks of an unfinished run stood: cycles, near misses, and groups of ranks that are stuck alike.
 */
#include "analyzer/report/sections.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BRIEF_GROUPS = 6, BRIEF_FINDINGS = 3, BRIEF_ITEMS = 4, CYCLE_RANKS = 8 };

static struct phrase phrase_scope(const json_t *item)
{
    const char *name = field_text(item, field(item, "window") ? "window" : "comm");
    if (strncmp(name, "MPI_COMM_", strlen("MPI_COMM_")) == 0)
        return phrase("%s", name);
    return phrase("%s %zu%s", field(item, "window") ? "window" : "communicator",
                  count_of(field(item, "scope")), *name ? phrase(" (%s)", name).text : "");
}

static struct phrase phrase_or_any(const json_t *item, const char *key, const char *noun)
{
    return json_is_number(field(item, key)) ? phrase("%s %zu", noun, count_of(field(item, key)))
                                            : phrase("any %s", noun);
}

/* "rank 1, tag 5, on MPI_COMM_WORLD" */
static struct phrase phrase_envelope(const json_t *item)
{
    return phrase("%s, %s, on %s", phrase_or_any(item, "peer", "rank").text,
                  phrase_or_any(item, "tag", "tag").text, phrase_scope(item).text);
}

static struct phrase phrase_pending(const json_t *item)
{
    struct phrase words;
    if (field_is(item, "kind", "collective"))
        words = phrase("%s on %s", field_text(item, "function"), phrase_scope(item).text);
    else if (field_is(item, "kind", "one_sided"))
        words = phrase("an epoch with %s on %s", phrase_or_any(item, "peer", "rank").text,
                       phrase_scope(item).text);
    else
        words = phrase("%s %s", field_is(item, "kind", "send") ? "send to" : "receive from",
                       phrase_envelope(item).text);
    if (json_is_true(field(item, "matched")))
        phrase_append(&words, " (%s)",
                      field_is(item, "kind", "collective") ? "all have come" : "its partner has come");
    else if (!json_is_true(field(item, "awaited")))
        phrase_append(&words, " (not awaited here)");
    return words;
}

static size_t limit(const struct view *view, size_t brief)
{
    return view->brief ? brief : view->top;
}

static void put_cycles(const struct view *view, const json_t *cycles)
{
    EACH_ITEM (cycle, cycles) {
        if (cycle_index == limit(view, BRIEF_FINDINGS)) {
            document_line(view->document, TONE_PLAIN, "There are %s in all.",
                          phrase_count((double)json_array_size(cycles), "cycle").text);
            return;
        }
        const size_t length = json_array_size(cycle);
        struct phrase chain = {""};
        for (size_t i = 0; i < length; i++)
            if (i + 1 < CYCLE_RANKS || i + 1 == length)
                phrase_append(&chain, "%s%zu -> ", i >= CYCLE_RANKS ? "... -> " : "",
                              count_of(json_array_get(cycle, i)));
        document_line(view->document, TONE_ALERT, "Deadlock: a wait-for cycle of %s, %s%zu.",
                      phrase_count((double)length, "rank").text, chain.text,
                      count_of(json_array_get(cycle, 0)));
    }
}

static void put_near_miss(const struct view *view, const json_t *miss)
{
    const json_t *wanted = field(miss, "wanted");
    const json_t *found = field(miss, "found");
    const size_t rank = count_of(field(miss, "rank"));
    const size_t other = count_of(field(miss, "other_rank"));
    if (field_is(miss, "kind", "collective"))
        document_line(
            view->document, TONE_STRONG,
            "Near miss: members of %s are in different collectives, rank %zu in %s and rank %zu in %s.",
            phrase_scope(wanted).text, rank, field_text(wanted, "function"), other,
            field_text(found, "function"));
    else if (field_is(miss, "kind", "tag"))
        document_line(
            view->document, TONE_STRONG, "Near miss: rank %zu waits for %s, and rank %zu has sent it %s.",
            rank, phrase_or_any(wanted, "tag", "tag").text, other, phrase_or_any(found, "tag", "tag").text);
    else
        document_line(view->document, TONE_STRONG,
                      "Near miss: rank %zu waits for a message on %s, and rank %zu has sent it on %s.", rank,
                      phrase_scope(wanted).text, other, phrase_scope(found).text);
}

static void put_near_misses(const struct view *view, const json_t *hang)
{
    EACH_ITEM (miss, field(hang, "near_misses"))
        if (miss_index < limit(view, BRIEF_FINDINGS))
            put_near_miss(view, miss);
    if (field_number(hang, "near_miss_count") > (double)limit(view, BRIEF_FINDINGS))
        document_line(view->document, TONE_PLAIN, "There are %s near misses in all.",
                      phrase_number(field_number(hang, "near_miss_count")).text);
}

static struct phrase phrase_place(const json_t *entry)
{
    if (*field_text(entry, "call"))
        return phrase("in %s", phrase_site(entry).text);
    struct phrase place = phrase("outside MPI");
    if (*field_text(entry, "source"))
        phrase_append(&place, " at %s", field_text(entry, "source"));
    if (field(entry, "last_call"))
        phrase_append(&place, ", since %s", phrase_site(field(entry, "last_call")).text);
    return place;
}

static struct phrase phrase_awaited(const json_t *entry)
{
    struct rank_ranges ranges = {0};
    EACH_ITEM (rank, field(entry, "waits_for"))
        rank_ranges_add(&ranges, count_of(rank));
    const json_t *first = json_array_get(field(entry, "pending"), 0);
    const bool any =
        ranges.count > 1 && field_is(first, "kind", "receive") && !json_is_number(field(first, "peer"));
    struct phrase ranks = phrase("%s%s", any ? "any of " : "", phrase_ranges(&ranges).text);
    if (field(entry, "waits_for_more"))
        phrase_append(&ranks, ", and %s others", phrase_number(field_number(entry, "waits_for_more")).text);
    return ranks;
}

static void put_queues(const struct view *view, const json_t *entry)
{
    const size_t most = limit(view, BRIEF_ITEMS);
    EACH_ITEM (item, field(entry, "pending"))
        if (item_index < most)
            document_detail(view->document, "Pending", "%s", phrase_pending(item).text);
    if (field_number(entry, "pending_count") > (double)most)
        document_detail(view->document, "Pending", "%s in all",
                        phrase_number(field_number(entry, "pending_count")).text);
    EACH_ITEM (offer, field(entry, "unreceived"))
        if (offer_index < most)
            document_detail(view->document, "Unread", "%s from %s",
                            phrase_count(field_number(offer, "count"), "message").text,
                            phrase_envelope(offer).text);
    if (json_array_size(field(entry, "unreceived")) > most)
        document_detail(view->document, "Unread", "%s in all",
                        phrase_count(field_number(entry, "unreceived_count"), "message").text);
}

static void put_details(const struct view *view, const json_t *entry)
{
    if (json_array_size(field(entry, "path")) > (*field_text(entry, "call") ? 2U : 0))
        document_detail(view->document, "Path", "%s", phrase_path(entry).text);
    put_queues(view, entry);
}

static void put_group(const struct view *view, const json_t *members)
{
    const json_t *first = json_array_get(members, 0);
    struct rank_ranges ranges = {0};
    double shortest = INFINITY;
    bool same_peers = true;
    EACH_ITEM (entry, members) {
        if (!ranges.count || ranges.last != count_of(field(entry, "rank")))
            rank_ranges_add(&ranges, count_of(field(entry, "rank")));
        shortest = fmin(shortest, field_number(entry, "for_seconds"));
        same_peers &= json_equal(field(entry, "waits_for"), field(first, "waits_for"));
    }
    const size_t rank = count_of(field(first, "rank"));
    struct phrase line = phrase(
        "%s: %s", ranges.count > 1 ? phrase_ranges(&ranges).text : phrase_rank(view->result, rank).text,
        phrase_place(first).text);
    if (shortest > 0)
        phrase_append(&line, ", for %s%s", phrase_seconds(shortest).text, ranges.count > 1 ? " or more" : "");
    if (json_array_size(field(first, "waits_for")) && same_peers)
        phrase_append(&line, ", waiting for %s", phrase_awaited(first).text);
    document_item(view->document, 0, "%s", line.text);
    if (ranges.count > 1 && (!same_peers || field_number(first, "unreceived_count") > 0 ||
                             field(json_array_get(field(first, "pending"), 0), "peer")))
        document_detail(view->document, "Example", "rank %zu%s", rank,
                        same_peers ? "" : phrase(", waiting for %s", phrase_awaited(first).text).text);
    put_details(view, first);
}

/* Ranks outside MPI, and then the smallest groups, come first: the culprit is usually among them. */
static json_t *group_alike(const json_t *stuck)
{
    json_t *by_place = json_object();
    json_t *groups = json_array();
    EACH_ITEM (entry, stuck) {
        char *path = site_path_joined(entry, ">");
        char *key = format_text("%s %s", path, phrase_place(entry).text);
        if (!field(by_place, key)) {
            json_t *group =
                json_pack("{s:[], s:f}", "members", "order", *field_text(entry, "call") ? 0 : 1e9);
            json_array_append(groups, group);
            json_object_set_new_nocheck(by_place, key, group);
        }
        json_array_append(field(field(by_place, key), "members"), (json_t *)entry);
        field_add(field(by_place, key), "order", -1);
        free(key);
        free(path);
    }
    json_decref(by_place);
    list_sort(groups, "order");
    return groups;
}

void section_stuck(const struct view *view)
{
    const json_t *hang = field(view->result, "hang");
    json_t *groups = group_alike(field(view->result, "stuck"));
    if (json_array_size(groups))
        document_heading(view->document, "Where each rank was stuck");
    put_cycles(view, field(hang, "cycles"));
    put_near_misses(view, hang);
    EACH_ITEM (group, groups)
        if (group_index < limit(view, BRIEF_GROUPS) || group_index + 1 == json_array_size(groups))
            put_group(view, field(group, "members"));
    if (json_array_size(groups) > limit(view, BRIEF_GROUPS) + 1)
        document_line(view->document, TONE_FAINT,
                      "Of %zu places, these are the rarest and the most common; --top shows more.",
                      json_array_size(groups));
    json_decref(groups);
}

void stuck_of_rank(const struct view *view, size_t rank)
{
    EACH_ITEM (entry, field(view->result, "stuck")) {
        if (count_of(field(entry, "rank")) != rank)
            continue;
        json_t *alone = json_pack("[O]", entry);
        document_heading(view->document, "Where thread %zu was stuck", count_of(field(entry, "thread")));
        put_group(view, alone);
        json_decref(alone);
    }
}
