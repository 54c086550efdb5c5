#include "analyzer/report/page_chains.h"

#include "analyzer/report/sections.h"

enum { MOST_SLICES = 100, MOST_STUCK = 1 << 16 };

static json_t *text(struct phrase words)
{
    return json_string_nocheck(words.text);
}

static json_t *thread_of(bool has_rank, size_t rank, size_t thread)
{
    return has_rank ? json_pack("{sfsf}", "rank", (double)rank, "thread", (double)thread) : json_null();
}

static json_t *page_hop(const struct saved_result *result, const struct saved_hop *hop, struct quotes *quotes)
{
    const struct saved_instance *wait = &hop->wait;
    return json_pack("{sosososfsfsfsfsfsoso}", "sentence", text(phrase_instance(result, wait)), "waiter",
                     thread_of(true, wait->rank, wait->thread), "late",
                     thread_of(wait->has_late_rank, wait->late_rank, wait->late_thread), "time", wait->time,
                     "seconds", wait->site.seconds, "lateTime", wait->late_time, "passedOn", hop->passed_on,
                     "skipped", hop->skipped, "pattern", json_string_nocheck(hop->pattern), "code",
                     json_pack("[oo]", quote_of(quotes, &wait->site), quote_of(quotes, &wait->late_site)));
}

static json_t *page_origin(const struct saved_result *result, const struct saved_chain *chain,
                           struct quotes *quotes)
{
    const struct saved_origin *origin = &chain->origin;
    const bool has_function = origin->function.path.count;
    const struct saved_site *place = has_function ? &origin->function : &origin->site;
    return json_pack("{sosososososfsfsoso}", "sentence", text(phrase_origin(result, chain)), "evidence",
                     text(phrase_origin_evidence(chain)), "path", text(phrase_path(place)), "source",
                     json_string_nocheck(place->source), "thread",
                     thread_of(true, origin->rank, origin->thread), "begin", origin->begin, "end",
                     origin->end, "code", quote_of(quotes, place), "finding",
                     json_real(origin->has_finding ? (double)origin->finding + 1 : 0));
}

json_t *page_chain(const struct saved_result *result, const struct saved_chain *chain, struct quotes *quotes)
{
    json_t *origin = chain->has_origin ? page_origin(result, chain, quotes) : json_null();
    json_t *hops = json_array();
    EACH (hop, &chain->hops)
        json_array_append_new(hops, page_hop(result, hop, quotes));
    return json_pack("{sososo}", "hops", hops, "origin", origin, "picture",
                     record_write(&shape_picture, &chain->picture));
}

static void add_track(struct pool *pool, struct saved_picture *picture, const struct saved_timeline *row,
                      const struct saved_hop *hop)
{
    struct saved_track track = {.rank = row->rank};
    COPY(&track, row, thread);
    const struct saved_instance *wait = &hop->wait;
    const bool waits = row->rank == wait->rank && row->thread == wait->thread;
    for (size_t i = 0; i < row->slices.count + waits; i++) {
        const bool is_wait = i == row->slices.count;
        const struct saved_slice slice = is_wait
                                             ? (struct saved_slice){.name = site_function(&wait->site, 0),
                                                                    .begin = wait->time,
                                                                    .end = wait->time + wait->site.seconds}
                                             : row->slices.at[i];
        if (i >= MOST_SLICES && !is_wait)
            continue;
        APPEND(pool, PUT(&track, slices), slice.begin - picture->begin);
        APPEND(pool, &track.slices, slice.end - picture->begin);
        APPEND(pool, &track.slices, (double)picture->labels.count);
        APPEND(pool, &picture->labels,
               (struct saved_label){.kind = is_wait     ? "wait"
                                            : slice.mpi ? "call"
                                                        : "computing",
                                    .name = slice.name,
                                    .pattern = hop->pattern,
                                    .has_pattern = is_wait});
    }
    APPEND(pool, &picture->tracks, track);
}

json_t *page_chain_of_instance(const struct saved_result *result, const struct saved_pattern *pattern,
                               const struct saved_instance *worst, struct quotes *quotes)
{
    struct pool pool = {0};
    struct saved_hop hop = {.wait = *worst, .pattern = pattern->id};
    struct saved_chain chain = {
        .hops = {&hop, 1, 1},
        .picture = {.begin = worst->time - worst->site.seconds / 3, .seconds = 1.5 * worst->site.seconds}};
    for (size_t row = worst->timeline.count; row-- > 0;)
        if (row < 2)
            add_track(&pool, &chain.picture, &worst->timeline.at[row], &hop);
    json_t *tree = page_chain(result, &chain, quotes);
    pool_free(&pool);
    return tree;
}

json_t *page_stuck(const struct saved_result *result, struct quotes *quotes)
{
    json_t *places = json_array(), *threads = json_array(), *place_ids = json_object();
    EACH (entry, &result->stuck) {
        if (entry_index == MOST_STUCK)
            break;
        const struct phrase place = phrase_stuck_place(entry);
        if (!json_object_get(place_ids, place.text)) {
            json_object_set_new_nocheck(place_ids, place.text,
                                        json_integer((json_int_t)json_array_size(places)));
            json_array_append_new(
                places, json_pack("{soso}", "text", text(place), "code",
                                  quote_of(quotes, *entry->site.source ? &entry->site : &entry->last_call)));
        }
        json_array_append_new(threads, json_pack("[ffOff]", (double)entry->rank, (double)entry->thread,
                                                 json_object_get(place_ids, place.text),
                                                 entry->waits_for.count ? entry->waits_for.at[0] : -1,
                                                 (double)entry->waits_for.count + entry->waits_for_more));
    }
    json_decref(place_ids);
    return json_pack("{soso}", "places", places, "threads", threads);
}
