/* A fixed number of waits is drawn, each by its length, and followed back. Of those that a finding explains
 * well, the typical one has the median length. So the work does not grow with the trace, but for one pass
 * over the waits. */
#include "analyzer/pipeline/typical_waits.h"

#include "analyzer/model/queries.h"
#include "analyzer/pipeline/chain_list.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <math.h>

#define WELL_EXPLAINED 0.7 /* of the best share that any wait has */
enum { DRAWN_WAITS = 512, HOPS_OF_DRAWN = 16, SEGMENTS_OF_DRAWN = 1024, MOST_HOPS = 1024, DRAWS = 2 };

typedef TABLE(bool) rank_set;

/* Takes the wait at every `step` ticks of a thread's waiting for one of the late ranks, from an offset of its
 * own. Returns those ticks. */
static tick draw_waits(const struct result *parts, const rank_set *late, tick step, hop_table *starts)
{
    const struct trace *trace = parts->trace;
    const struct graph *graph = parts->graph;
    tick all = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const uint32_t rank = rank_of(trace, location);
        tick next = all + hash_mix(hash_mix(location + 1)) % step;
        for (size_t i = span_of(graph, location)->first_wait; i < span_of(graph, location)->end_wait; i++) {
            const struct wait *wait = &graph->waits.at[i];
            if (counts_as_waiting(wait) && (!late->count || late->at[rank_of(trace, wait->late_location)]))
                all += selected_ticks(parts->selection, rank, wait->from, wait->to);
            if (all <= next || !starts)
                continue;
            next += ((all - next - 1) / step + 1) * step;
            TABLE_PUSH(starts, first_hop(graph, (uint32_t)(starts->count * process_count() + process_index()),
                                         location, i));
        }
    }
    return all;
}

struct candidate {
    tick length;
    double share;
    const struct hop *first;
};

static uint64_t place_of(const void *candidate, const void *context)
{
    (void)context;
    const struct hop *first = ((const struct candidate *)candidate)->first;
    return id_pair(first->location, first->index);
}

/* NULL if the finding explains none of them. */
static const struct hop *typical_wait(const struct origins *origins, size_t finding, const hop_table *hops,
                                      tick step)
{
    TABLE(struct candidate) all = {0};
    double best = 0;
    TABLE_EACH (hop, hops) {
        if (!all.count || !hop->number)
            TABLE_PUSH(&all, (struct candidate){hop->wait.to - hop->wait.from, 0, hop});
        TABLE_LAST(&all)->share = fmax(TABLE_LAST(&all)->share, explained_share(origins, finding, hop));
        best = fmax(best, TABLE_LAST(&all)->share);
    }
    /* Ties go the same way for any number of processes. */
    SORT(all.at, all.count, place_of, NULL);
    SORT(all.at, all.count, leading_u64, NULL);
    double whole = 0, below = 0;
    TABLE_EACH (candidate, &all)
        whole += candidate->share > WELL_EXPLAINED * best ? (double)max_u64(candidate->length, step) : 0;
    const struct hop *typical = NULL;
    TABLE_EACH (candidate, &all)
        if (candidate->share > WELL_EXPLAINED * best && 2 * below < whole) {
            typical = candidate->first;
            below += (double)max_u64(candidate->length, step);
        }
    TABLE_FREE(&all);
    return typical;
}

static uint32_t costliest_activity(const struct result *parts, const struct saved_finding *finding)
{
    const enum flaw flaw = flaw_named(finding->id);
    if (flaw == NO_FLAW)
        return finding->causes.count && !text_is(finding->reason, "preempted")
                   ? parts->cause_activities.at[(size_t)finding->causes.at[0]]
                   : ID_NONE;
    const struct sums_row sites = sums_find_row(&parts->windows->flaws, flaw_row(flaw, FACET_SITE));
    const struct cell *largest = sites.cells;
    for (const struct cell *cell = sites.cells; cell != sites.end; cell++)
        largest = cell->sum > largest->sum ? cell : largest;
    return sites.cells != sites.end ? cell_column(largest) : ID_NONE;
}

/* A finding that makes nobody wait is shown where it happens, near the middle of the run. */
static struct chain_request place_request(const struct result *parts, const struct saved_finding *finding)
{
    const struct selection *selection = parts->selection;
    return (struct chain_request){
        parts->trace->definitions.ranks.at[(size_t)number_at(&finding->ranks, 0)].first_location,
        ID_NONE,
        selection->begin + (selection->end - selection->begin) / 2,
        true,
        costliest_activity(parts, finding),
        REASON_PREEMPTED};
}

/* Half of a flaw's time must be waiting, for a wait to be typical of it. */
static bool costs_waiting(const struct saved_result *saved, const struct saved_finding *finding)
{
    EACH (flaw, &saved->flaws)
        if (text_is(flaw->id, finding->id))
            return 2 * flaw->waiting_seconds >= flaw->seconds;
    return true;
}

/* Replaces the places of the findings that explain one of the waits, and leaves the late ranks of the others.
 */
static void request_typical(const struct origins *origins, const hop_table *hops, tick step,
                            chain_request_table *requests, rank_set *late)
{
    const struct saved_result *saved = origins->saved;
    late->count = 0;
    for (uint32_t index = 0; index < requests->count; index++) {
        const struct saved_finding *finding = &saved->findings.at[index];
        if (!requests->at[index].is_place || !costs_waiting(saved, finding))
            continue;
        const struct hop *typical = typical_wait(origins, index, hops, step);
        if (typical) {
            requests->at[index] =
                (struct chain_request){typical->location, index, .time = typical->wait.from};
            continue;
        }
        if (!late->count)
            TABLE_ZEROS(late, saved->ranks);
        EACH (rank, &finding->ranks)
            late->at[(size_t)*rank] = true;
    }
}

/* Collective. A second draw, among the waits for their own ranks, serves the findings that the first missed.
 */
static void request_findings(const struct result *parts, struct saved_result *saved,
                             const struct origins *origins, chain_request_table *requests)
{
    for (size_t index = 0; saved && index < saved->findings.count; index++) {
        SET(&saved->findings.at[index], chain, index);
        TABLE_PUSH(requests, place_request(parts, &saved->findings.at[index]));
    }
    rank_set late = {0};
    for (int draw = 0; draw < DRAWS && all_reduce_one(REDUCE_OR, draw ? late.count : requests->count);
         draw++) {
        TABLE_BROADCAST(&late);
        const tick step = all_reduce_one(REDUCE_SUM, draw_waits(parts, &late, 1, NULL)) / DRAWN_WAITS + 1;
        hop_table starts = {0}, hops = {0};
        draw_waits(parts, &late, step, &starts);
        follow_chains(parts->graph, &starts, (struct chain_limits){HOPS_OF_DRAWN, SEGMENTS_OF_DRAWN}, &hops);
        gather_hops(&hops);
        if (saved)
            request_typical(origins, &hops, step, requests, &late);
        TABLE_FREE(&hops);
    }
    TABLE_FREE(&late);
}

static void request_longest(const struct result *parts, struct saved_result *saved,
                            chain_request_table *requests)
{
    const struct trace *trace = parts->trace;
    EACH (pattern, &saved->patterns)
        for (struct saved_instance *worst = pattern->worst.at;
             worst < pattern->worst.at + pattern->worst.count; worst++) {
            const double middle =
                (worst->time + worst->site.seconds / 2) * (double)trace->definitions.ticks_per_second;
            SET(worst, chain, requests->count);
            TABLE_PUSH(requests,
                       (struct chain_request){
                           trace->definitions.ranks.at[worst->rank].first_location + (uint32_t)worst->thread,
                           ID_NONE, .time = parts->selection->begin + (tick)(int64_t)middle});
        }
}

void add_chains(struct result *parts, struct saved_result *saved)
{
    /* A survey's waits have been stretched to stand for others. */
    if (parts->trace->measures.is_profile || parts->survey->factors.count)
        return;
    progress_phase("following typical waits");
    struct origins origins;
    chain_request_table requests = {0};
    origins_start(&origins, parts->trace, saved, &parts->cause_activities);
    request_findings(parts, saved, &origins, &requests);
    if (saved) {
        start_names(parts);
        request_longest(parts, saved, &requests);
    }
    const struct saved_chain_list chains = chain_list(parts, &origins, &requests, MOST_HOPS);
    if (saved)
        SET(saved, chains, chains);
    free_names(parts);
    origins_free(&origins);
    TABLE_FREE(&requests);
}
