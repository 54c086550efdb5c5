#include "analyzer/replay/tally.h"
#include "analyzer/support/parallel.h"
#include "common/min_max.h"

void tally_start(struct tally *tally, const struct trace *trace, const struct selection *selection)
{
    *tally = (struct tally){
        .trace = trace,
        .selection = selection,
        .map_ranks = (uint32_t)((trace->definitions.ranks.count + MAP_ROWS - 1) / MAP_ROWS),
        .column_ticks = max_u64((selection->end - selection->begin + MAP_COLUMNS - 1) / MAP_COLUMNS, 1)};
    TABLE_ZEROS(&tally->heat_map, (size_t)MAP_ROWS * MAP_COLUMNS);
    TABLE_ZEROS(&tally->wait_matrix, (size_t)MAP_ROWS * MAP_ROWS);
}

static bool is_worse(const struct worst_wait *one, const struct worst_wait *other)
{
    if (one->ticks != other->ticks)
        return one->ticks > other->ticks;
    if (one->wait.from != other->wait.from)
        return one->wait.from < other->wait.from;
    return one->location < other->location;
}

void rank_among_worst(struct worst_wait worst[WORST_INSTANCES], const struct worst_wait *candidate)
{
    for (size_t place = WORST_INSTANCES; place && is_worse(candidate, &worst[place - 1]); place--) {
        if (place < WORST_INSTANCES)
            worst[place] = worst[place - 1];
        worst[place - 1] = *candidate;
    }
}

static void add_to_maps(struct tally *tally, uint32_t rank, const struct wait *wait, tick ticks)
{
    const struct selection *selection = tally->selection;
    const size_t row = rank / tally->map_ranks;
    tally->wait_matrix.at[row * MAP_ROWS + rank_of(tally->trace, wait->late_location) / tally->map_ranks] +=
        ticks;
    const tick to = earlier(wait->to, selection->end);
    for (tick from = later(wait->from, selection->begin); from < to;) {
        const tick column = (from - selection->begin) / tally->column_ticks;
        const tick stop = min_u64(to, selection->begin + (column + 1) * tally->column_ticks);
        tally->heat_map.at[row * MAP_COLUMNS + column] += stop - from;
        from = stop;
    }
}

void tally_add(struct tally *tally, uint32_t location, const struct wait *wait)
{
    const struct trace *trace = tally->trace;
    const uint32_t rank = rank_of(trace, location);
    const tick ticks = selected_ticks(tally->selection, rank, wait->from, wait->to);
    if (!ticks)
        return;
    struct pattern_tally *pattern = &tally->patterns[wait->pattern];
    if (!pattern->by_rank.count) {
        TABLE_ZEROS(&pattern->by_rank, trace->definitions.ranks.count);
        TABLE_ZEROS(&pattern->by_late_rank, trace->definitions.ranks.count);
    }
    pattern->by_rank.at[rank] += ticks;
    sums_add(&tally->sites, site_row(wait->pattern, trace->activity_of.at[wait->segment]),
             rank / tally->selection->bin_ranks, whole_ticks(ticks), 1);
    if (!wait->late_segment)
        return;
    pattern->by_late_rank.at[rank_of(trace, wait->late_location)] += ticks;
    if (ticks >= pattern->worst[WORST_INSTANCES - 1].ticks)
        rank_among_worst(pattern->worst, &(struct worst_wait){ticks, location, *wait});
    if (!patterns[wait->pattern]->parent && !patterns[wait->pattern]->between_threads &&
        !patterns[wait->pattern]->of_device)
        add_to_maps(tally, rank, wait, ticks);
}

void tally_gather(struct tally *tally)
{
    const size_t ranks = tally->trace->definitions.ranks.count;
    sums_gather(&tally->sites);
    all_reduce(REDUCE_SUM, tally->heat_map.at, tally->heat_map.count);
    all_reduce(REDUCE_SUM, tally->wait_matrix.at, tally->wait_matrix.count);
    uint64_t occurs[PATTERN_COUNT];
    for (size_t id = 0; id < PATTERN_COUNT; id++)
        occurs[id] = tally->patterns[id].by_rank.count;
    all_reduce(REDUCE_OR, occurs, PATTERN_COUNT);
    for (size_t id = 0; id < PATTERN_COUNT; id++) {
        struct pattern_tally *pattern = &tally->patterns[id];
        if (!occurs[id])
            continue;
        if (!pattern->by_rank.count) {
            TABLE_ZEROS(&pattern->by_rank, ranks);
            TABLE_ZEROS(&pattern->by_late_rank, ranks);
        }
        all_reduce(REDUCE_SUM, pattern->by_rank.at, ranks);
        all_reduce(REDUCE_SUM, pattern->by_late_rank.at, ranks);
    }
}

void tally_free(struct tally *tally)
{
    for (size_t pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        TABLE_FREE(&tally->patterns[pattern].by_rank);
        TABLE_FREE(&tally->patterns[pattern].by_late_rank);
    }
    sums_free(&tally->sites);
    TABLE_FREE(&tally->heat_map);
    TABLE_FREE(&tally->wait_matrix);
}
