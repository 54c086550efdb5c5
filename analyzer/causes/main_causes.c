/* Divides the activities' costs by period among the functions that samples blame. The costs are exact and the
 * samples of one period are few, so they only say in what proportion to divide. */
#include "analyzer/causes/search.h"
#include "analyzer/support/ranking.h"
#include "analyzer/support/sort.h"

#define PRIOR_SAMPLES 10.0 /* with this many, a function follows its samples and its activity equally */
#define LEAST_PART 0.005   /* of an activity's cost; smaller entries stay in its rest */
#define ROUNDING 1e-6

enum { FITTING_ROUNDS = 12 };

/* An entry's share of one activity, or the rest. Its weight in a cell is the product of its three factors. */
struct part {
    uint32_t entry;
    double ticks, fitted;
    double scale, in_period[COURSE_PERIODS], in_group[MAX_RANK_GROUPS];
};

typedef TABLE(struct part) part_table;

static struct part whole_of(const struct period_costs *costs, const struct sums_row *row)
{
    struct part whole = {.entry = ID_NONE, .ticks = ticks_in(row->sum)};
    for (const struct cell *cell = row->cells; cell != row->end; cell++) {
        whole.in_period[cell_column(cell) / costs->groups] += ticks_in(cell->sum) / whole.ticks;
        whole.in_group[cell_column(cell) % costs->groups] += ticks_in(cell->sum) / whole.ticks;
    }
    return whole;
}

static struct part part_of(const struct causes *found, const struct excess_share *share,
                           const struct part *whole)
{
    const struct excess_entry *entry = &found->excess.entries.at[share->entry];
    const double prior = PRIOR_SAMPLES / (PRIOR_SAMPLES + (double)entry->samples);
    struct part part = {.entry = share->entry, .ticks = share->ticks, .scale = share->ticks};
    for (size_t period = 0; period < COURSE_PERIODS; period++)
        part.in_period[period] = (1 - prior) * entry->by_period[period] + prior * whole->in_period[period];
    for (size_t group = 0; group < found->by_period.groups; group++)
        part.in_group[group] = prior * whole->in_group[group];
    for (size_t rank = 0; rank < entry->by_rank.count; rank++)
        part.in_group[rank / found->by_period.group_ranks] +=
            (1 - prior) * entry->by_rank.at[rank] / entry->ticks;
    return part;
}

static void list_parts(const struct search *search, const struct sums_row *row, part_table *parts)
{
    const struct excess *excess = &search->found->excess;
    const bool is_computation = computes(&search->graph->trace->activities.all.at[row->row]);
    struct part rest = whole_of(&search->found->by_period, row);
    const double whole = rest.ticks;
    for (size_t i = COUNT_BELOW(excess->shares.at, excess->shares.count, row->row, leading_u32, NULL);
         i < excess->shares.count && excess->shares.at[i].activity == row->row; i++) {
        const struct excess_share *share = &excess->shares.at[i];
        const struct excess_entry *entry = &excess->entries.at[share->entry];
        /* As in the findings, a call keeps all but its lack of a core. */
        if (share->ticks < LEAST_PART * whole ||
            !(is_computation || entry->function != NO_FUNCTION || entry->reason == REASON_PREEMPTED))
            continue;
        TABLE_PUSH(parts, part_of(search->found, share, &rest));
        rest.ticks -= share->ticks;
    }
    rest.scale = rest.ticks;
    if (rest.ticks > ROUNDING * whole)
        TABLE_PUSH(parts, rest);
}

static double weight_of(const struct part *part, const struct cell *cell, uint32_t groups)
{
    return part->scale * part->in_period[cell_column(cell) / groups] *
           part->in_group[cell_column(cell) % groups];
}

/* What one unit of weight gets of a cell. */
static double per_weight(const part_table *parts, const struct cell *cell, uint32_t groups)
{
    double weights = 0;
    TABLE_EACH (part, parts)
        weights += weight_of(part, cell, groups);
    return weights > 0 ? ticks_in(cell->sum) / weights : 0;
}

/* Iterative proportional fitting: the cells keep their costs, and each part nears its own total. */
static void fit_scales(part_table *parts, const struct sums_row *row, uint32_t groups)
{
    for (int round = 0; parts->count > 1 && round < FITTING_ROUNDS; round++) {
        for (const struct cell *cell = row->cells; cell != row->end; cell++) {
            const double rate = per_weight(parts, cell, groups);
            TABLE_EACH (part, parts)
                part->fitted += rate * weight_of(part, cell, groups);
        }
        TABLE_EACH (part, parts) {
            part->scale *= part->fitted > 0 ? part->ticks / part->fitted : 1;
            part->fitted = 0;
        }
    }
}

static struct main_cause *cause_for(struct period_costs *costs, const struct part *part, uint32_t activity)
{
    struct main_cause *cause = NULL;
    TABLE_EACH (known, &costs->causes)
        cause = part->entry != ID_NONE && known->entry == part->entry ? known : cause;
    if (!cause) {
        TABLE_PUSH(&costs->causes, (struct main_cause){.entry = part->entry});
        cause = TABLE_LAST(&costs->causes);
        TABLE_ZEROS(&cause->cells, (size_t)COURSE_PERIODS * costs->groups);
    }
    if (part->ticks > cause->of_activity) {
        cause->of_activity = part->ticks;
        cause->activity = activity;
    }
    return cause;
}

static void keep_largest(struct period_costs *costs)
{
    ranking order = {0};
    TABLE_EACH (cause, &costs->causes)
        ranking_add(&order, cause, cause->ticks);
    ranking_sort(&order);
    __typeof__(costs->causes) kept = {0};
    TABLE_EACH (ranked, &order) {
        struct main_cause *cause = &costs->causes.at[ranked->position];
        if (kept.count < MAIN_CAUSES)
            TABLE_PUSH(&kept, *cause);
        else
            TABLE_FREE(&cause->cells);
    }
    TABLE_FREE(&order);
    TABLE_FREE(&costs->causes);
    costs->causes = kept;
}

void choose_main_causes(struct search *search, const struct sparse_sums *by_activity)
{
    struct period_costs *costs = &search->found->by_period;
    part_table parts = {0};
    for (struct sums_row row = {0}; sums_next_row(by_activity, &row); parts.count = 0) {
        list_parts(search, &row, &parts);
        fit_scales(&parts, &row, costs->groups);
        TABLE_EACH (part, &parts) {
            struct main_cause *cause = cause_for(costs, part, (uint32_t)row.row);
            for (const struct cell *cell = row.cells; cell != row.end; cell++) {
                const double ticks =
                    per_weight(&parts, cell, costs->groups) * weight_of(part, cell, costs->groups);
                cause->cells.at[cell_column(cell)] += ticks;
                cause->ticks += ticks;
            }
        }
    }
    TABLE_FREE(&parts);
    keep_largest(costs);
}
