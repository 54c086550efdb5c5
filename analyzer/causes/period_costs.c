/* Spreads each delay's cost over the stretch in which it arose. Unlike the waiting, that does not come and go
 * within a time step. */
#include "analyzer/causes/search.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/ranking.h"

enum { MAIN_ACTIVITIES = 64 };

/* The rows of the totals, whose columns are periods. The second weighs each cost by its stretch, as a share
 * of the selected time. */
enum { ALL_COSTS, STRETCHES, TOTAL_ROWS };

struct spreading {
    const struct search *search;
    id_table slot_of;    /* by activity: one more than its place among the main ones, or 0 */
    TABLE(amount) cells; /* by group, then place and period */
    amount totals[TOTAL_ROWS][COURSE_PERIODS];
};

/* Collective. */
static void choose_activities(const struct sparse_sums *costs, id_table *main)
{
    ranking order = {0};
    for (struct sums_row row = {0}; sums_next_row(costs, &row);)
        if (row.sum)
            ranking_add(&order, row.cells, ticks_in(row.sum));
    ranking_sort(&order);
    for (size_t i = 0; i < order.count && i < MAIN_ACTIVITIES; i++)
        TABLE_PUSH(main, (uint32_t)cell_row(order.at[i].item));
    TABLE_FREE(&order);
    TABLE_BROADCAST(main);
}

static void book(struct spreading *spreading, const struct delay *delay, amount *of_group, uint32_t period,
                 double cost, tick stretch)
{
    const struct search *search = spreading->search;
    double placed = 0;
    for (size_t i = delay->first_share; i < delay->first_share + delay->share_count; i++) {
        const struct share share = search->shares.at[i];
        const size_t slot = spreading->slot_of.at[share.activity];
        placed += cost * share.fraction;
        if (slot)
            of_group[(slot - 1) * COURSE_PERIODS + period] += fractional_ticks(cost * share.fraction);
    }
    spreading->totals[ALL_COSTS][period] += fractional_ticks(placed);
    spreading->totals[STRETCHES][period] +=
        fractional_ticks(placed * (double)stretch * search->periods->per_tick / COURSE_PERIODS);
}

/* No cost arose where nothing was recorded. */
static double weight_in(const struct periods *periods, uint32_t period, tick from, tick to)
{
    const tick ticks = overlap(from, to, periods->edges[period], periods->edges[period + 1]);
    return ticks ? (double)ticks * (double)periods->recorded[period] / (double)period_length(periods, period)
                 : 0;
}

static void spread(struct spreading *spreading, const struct delay *delay, amount *of_group)
{
    const struct periods *periods = spreading->search->periods;
    const tick from = delay->since, to = delay->until;
    const tick stretch = overlap(from, to, periods->edges[0], periods->edges[COURSE_PERIODS]);
    const uint32_t last = period_holding(periods, to),
                   first = from >= periods->edges[last] ? last : period_holding(periods, from);
    double whole = 0;
    for (uint32_t period = first; first < last && period <= last; period++)
        whole += weight_in(periods, period, from, to);
    if (whole <= 0) {
        book(spreading, delay, of_group, last, delay->cost, stretch);
        return;
    }
    for (uint32_t period = first; period <= last; period++)
        book(spreading, delay, of_group, period, delay->cost * weight_in(periods, period, from, to) / whole,
             stretch);
}

/* Collective. */
static void gather_totals(const struct spreading *spreading, struct period_costs *costs)
{
    struct sparse_sums totals = {0};
    for (uint32_t row = 0; row < TOTAL_ROWS; row++)
        for (uint32_t period = 0; period < COURSE_PERIODS; period++)
            sums_add(&totals, row, period, spreading->totals[row][period], 0);
    sums_gather(&totals);
    const tick *edges = spreading->search->periods->edges;
    TABLE_EACH (cell, &totals.cells) {
        const uint32_t period = cell_column(cell);
        if (cell_row(cell) == ALL_COSTS)
            costs->all[period] = ticks_in(cell->sum);
        else if (costs->all[period] > 0)
            costs->stretch[period] =
                ticks_in(cell->sum) / costs->all[period] * (double)(edges[COURSE_PERIODS] - edges[0]);
    }
    sums_free(&totals);
}

void find_period_costs(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    struct period_costs *costs = &search->found->by_period;
    const uint32_t ranks = (uint32_t)trace->definitions.ranks.count;
    costs->group_ranks = (ranks + MAX_RANK_GROUPS - 1) / MAX_RANK_GROUPS;
    costs->groups = (ranks + costs->group_ranks - 1) / costs->group_ranks;
    id_table main = {0};
    choose_activities(&search->found->costs, &main);
    struct spreading spreading = {.search = search};
    TABLE_ZEROS(&spreading.slot_of, trace->activities.all.count);
    for (uint32_t i = 0; i < main.count; i++)
        spreading.slot_of.at[main.at[i]] = i + 1;
    const size_t per_group = main.count * COURSE_PERIODS;
    TABLE_ZEROS(&spreading.cells, costs->groups * per_group);

    for (size_t i = 0; per_group && i < search->delays.count; i++) {
        const uint32_t group = rank_of(trace, search->graph->waits.at[i].late_location) / costs->group_ranks;
        if (search->delays.at[i].cost > 0 && search->delays.at[i].share_count)
            spread(&spreading, &search->delays.at[i], &spreading.cells.at[group * per_group]);
    }

    struct sparse_sums by_activity = {0};
    for (size_t i = 0; per_group && i < spreading.cells.count; i++)
        if (spreading.cells.at[i])
            sums_add(&by_activity, main.at[i % per_group / COURSE_PERIODS],
                     (uint32_t)(i % COURSE_PERIODS * costs->groups + i / per_group), spreading.cells.at[i],
                     0);
    sums_gather(&by_activity);
    gather_totals(&spreading, costs);
    if (is_root_process())
        choose_main_causes(search, &by_activity);
    sums_free(&by_activity);
    TABLE_FREE(&spreading.cells);
    TABLE_FREE(&spreading.slot_of);
    TABLE_FREE(&main);
}

void period_costs_free(struct period_costs *costs)
{
    TABLE_EACH (cause, &costs->causes)
        TABLE_FREE(&cause->cells);
    TABLE_FREE(&costs->causes);
}
