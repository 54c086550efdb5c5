/* Adds the weighted samples up twice: by node, to choose the functions, and then by those. */
#include "analyzer/causes/weights.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

#include <math.h>

typedef TABLE(struct sides) sides_table;

/* The root gets the sums, by the places of nodes. */
static void sum_by_node(const struct trace *trace, const weighted_table *weighted, sides_table *own)
{
    struct sparse_sums sums = {0};
    TABLE_EACH (each, weighted) {
        const struct placed_sample *sample = &trace->samples.all.at[each->sample];
        sums_add(&sums,
                 place_of(node_of_context(&trace->functions, sample_context(trace, sample)), sample->reason),
                 side_of(each), fractional_ticks(fabs(each->ticks)), 0);
    }
    sums_gather(&sums);
    TABLE_ZEROS(own, is_root_process() ? place_of((uint32_t)trace->functions.nodes.count, 0) : 0);
    TABLE_EACH (cell, &sums.cells)
        *(cell_column(cell) == LATE ? &own->at[cell_row(cell)].late : &own->at[cell_row(cell)].waiter) =
            ticks_in(cell->sum);
    sums_free(&sums);
}

/* The sample's frame in the chosen node, which has the line. */
static uint32_t frame_within(const struct trace *trace, uint32_t context, uint32_t node)
{
    while (node_of_context(&trace->functions, context) != node)
        context = trace->definitions.contexts.at[context].parent;
    return context == ID_NONE ? ID_NONE : trace->functions.of_context.at[context].context;
}

static uint32_t period_of(const struct trace *trace, const struct placed_sample *sample)
{
    const tick since = overlap(0, sample_time(trace, sample), trace->wall_begin, trace->wall_end);
    return (uint32_t)(since / ((trace->wall_end - trace->wall_begin) / PERIODS + 1));
}

static void add_details(struct excess_sums *sums, uint64_t place, const struct placed_sample *sample,
                        uint32_t frame, amount ticks)
{
    sums_add(&sums->facts, place, FACT_LATE_TICKS, whole_ticks(sample->ticks), 1);
    for (unsigned flags = sample->flags; flags; flags &= flags - 1)
        sums_add(&sums->facts, place, FACT_FIRST_FLAG + __builtin_ctz(flags), whole_ticks(sample->ticks), 0);
    if (frame < 1U << COLUMN_BITS)
        sums_add(&sums->by_context, place, frame, ticks, 0);
    if (sample->subject != NO_TEXT && sample->subject < 1U << COLUMN_BITS)
        sums_add(&sums->by_subject, place, sample->subject, ticks, 0);
}

static void sum_by_function(const struct search *search, const weighted_table *weighted,
                            const uint32_t *chosen, struct excess_sums *sums)
{
    const struct trace *trace = search->graph->trace;
    uint64_t last_place = UINT64_MAX;
    const struct placed_sample *last = NULL;
    TABLE_EACH (each, weighted) {
        const struct placed_sample *sample = &trace->samples.all.at[each->sample];
        const uint32_t context = sample_context(trace, sample);
        const uint32_t node = chosen[place_of(node_of_context(&trace->functions, context), sample->reason)];
        const uint64_t place = place_of(trace->functions.nodes.at[node].function, sample->reason);
        const amount ticks = fractional_ticks(fabs(each->ticks));
        const uint32_t activity = each->activity;
        sums_add(&sums->by_rank, place * SIDES + side_of(each), each->late_rank, ticks, 0);
        sums_add(&sums->by_activity, place * SIDES + side_of(each), activity, ticks, 1);
        sums_add(&sums->by_period, place * SIDES + side_of(each), period_of(trace, sample), ticks, 0);
        sums_add(&sums->by_course_period, place * SIDES + side_of(each),
                 period_holding(search->periods, sample_time(trace, sample)), ticks, 0);
        if (sample->probe && sample->reason == REASON_WORK) {
            sums_add(&sums->probed, place * SIDES + side_of(each), activity, ticks, 0);
            sums_add(&sums->probes, place * SIDES + side_of(each), activity, ticks * sample->probe, 0);
        }
        const bool starts_visit = place != last_place || sample != last + 1 ||
                                  sample->segment != last->segment || side_of(each) != side_of(each - 1);
        sums_add(&sums->squares, place * SIDES + side_of(each), activity,
                 fractional_ticks(each->ticks * each->ticks), starts_visit);
        if (side_of(each) == LATE)
            add_details(sums, place, sample, frame_within(trace, context, node), ticks);
        last_place = place;
        last = sample;
    }
}

static void spread_over_nodes(struct excess *excess, const struct functions *functions,
                              const sides_table *own, const uint32_t *chosen)
{
    TABLE(double) scales = {0};
    TABLE_ZEROS(&scales, place_of((uint32_t)functions->all.count, 0));
    TABLE_EACH (entry, &excess->entries)
        if (entry->function != NO_FUNCTION)
            scales.at[place_of(entry->function, entry->reason)] = entry->ticks / excess_of(entry->sides);
    TABLE_ZEROS(&excess->caused, functions->nodes.count);
    for (size_t place = 0; place < own->count; place++)
        excess->caused.at[place / SAMPLED_REASONS] +=
            excess_of(own->at[place]) *
            scales.at[place_of(functions->nodes.at[chosen[place]].function, place % SAMPLED_REASONS)];
    TABLE_FREE(&scales);
}

void find_excess(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    if (!trace->samples.rate)
        return;
    progress_phase("weighing samples");
    weighted_table weighted = {0};
    weigh_samples(search, &weighted);
    sides_table own = {0};
    sum_by_node(trace, &weighted, &own);
    id_table chosen = {0};
    TABLE_ZEROS(&chosen, place_of((uint32_t)trace->functions.nodes.count, 0));
    if (is_root_process())
        choose_functions(&trace->functions, own.at, chosen.at);
    broadcast_from_root(chosen.at, chosen.count * sizeof *chosen.at);

    struct excess_sums sums = {0};
    struct sparse_sums *const parts[] = {
        &sums.by_rank, &sums.by_activity, &sums.by_period,  &sums.by_course_period, &sums.squares,
        &sums.facts,   &sums.by_context,  &sums.by_subject, &sums.probed,           &sums.probes,
        NULL};
    sum_by_function(search, &weighted, chosen.at, &sums);
    TABLE_FREE(&weighted);
    for (size_t i = 0; parts[i]; i++)
        sums_gather(parts[i]);
    if (is_root_process()) {
        share_costs(&search->found->excess, search, &sums);
        spread_over_nodes(&search->found->excess, &trace->functions, &own, chosen.at);
    }
    for (size_t i = 0; parts[i]; i++)
        sums_free(parts[i]);
    TABLE_FREE(&own);
    TABLE_FREE(&chosen);
}

void excess_free(struct excess *excess)
{
    TABLE_EACH (entry, &excess->entries)
        TABLE_FREE(&entry->by_rank);
    TABLE_FREE(&excess->entries);
    TABLE_FREE(&excess->shares);
    TABLE_FREE(&excess->evidence);
    TABLE_FREE(&excess->caused);
}
