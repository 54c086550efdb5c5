/* Finds the times at which all ranks recorded. */
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "analyzer/support/tree.h"
#include "analyzer/survey/survey.h"

typedef TABLE(struct burst) burst_table;

/* A lone call that was kept for its partner's sake is no burst. Nothing is known of a rank after its damage,
 * so it must not cut the others short. */
static void list_recorded(const struct trace *trace, uint32_t rank, burst_table *recorded)
{
    const struct timeline *timeline = timeline_of(trace, trace->definitions.ranks.at[rank].first_location);
    const tick *times = trace->times.at;
    recorded->count = 0;
    for (uint32_t first = timeline->first, end; first < timeline->last; first = end + 1) {
        bool computes = false;
        for (end = first;
             end < timeline->last && (trace->activity_of.at[end] != UNRECORDED || !length_of(trace, end));
             end++)
            computes |= is_computation_at(trace, end) && length_of(trace, end);
        if (computes)
            TABLE_PUSH(recorded, (struct burst){.from = times[first], .to = times[end]});
    }
    if (trace->rank_states.at[rank] & RANK_DAMAGED || timeline->finalize) {
        const tick from = timeline->first < timeline->last ? times[timeline->last] : 0;
        if (recorded->count && TABLE_LAST(recorded)->to >= from)
            TABLE_LAST(recorded)->to = UINT64_MAX;
        else
            TABLE_PUSH(recorded, (struct burst){.from = from, .to = UINT64_MAX});
    }
}

static void intersect(burst_table *common, const struct burst *others, size_t count)
{
    burst_table both = {0};
    for (size_t i = 0, j = 0; i < common->count && j < count;) {
        const struct burst shared = {.from = later(common->at[i].from, others[j].from),
                                     .to = earlier(common->at[i].to, others[j].to)};
        if (shared.from < shared.to)
            TABLE_PUSH(&both, shared);
        *(common->at[i].to < others[j].to ? &i : &j) += 1;
    }
    TABLE_FREE(common);
    *common = both;
}

void find_bursts(struct trace *trace, tick begin, tick end)
{
    burst_table common = {0}, recorded = {0};
    TABLE_PUSH(&common, (struct burst){.from = begin, .to = end});
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        list_recorded(trace, rank, &recorded);
        intersect(&common, recorded.at, recorded.count);
    }
    byte_table others = {0};
    for (uint32_t child = 0; receive_from_child(&child, &others); others.count = 0)
        intersect(&common, (const struct burst *)others.at, others.count / sizeof(struct burst));
    send_to_parent(common.at, common.count * sizeof *common.at);
    TABLE_EACH (burst, &common)
        TABLE_PUSH(&trace->survey.bursts, *burst);
    TABLE_BROADCAST(&trace->survey.bursts);
    TABLE_FREE(&others);
    TABLE_FREE(&common);
    TABLE_FREE(&recorded);
}

static uint64_t end_of(const void *burst, const void *context)
{
    (void)context;
    return ((const struct burst *)burst)->to;
}

const struct burst *burst_after(const struct survey_facts *facts, tick time)
{
    return facts->bursts.at + COUNT_UP_TO(facts->bursts.at, facts->bursts.count, time, end_of, NULL);
}
