/* Judges each function's excess over the whole run, where the samples are many, and only then hands it to the
 * activities, which may each have few. */
#include "analyzer/causes/weights.h"
#include "analyzer/support/ranking.h"
#include "analyzer/support/sort.h"

#include <math.h>

/* Standard deviations. Many functions are tried, but only a few reasons. */
#define FOR_A_FUNCTION 3.5
#define FOR_A_REASON 2.0
/* The late threads' time in a function, as a multiple of the others'. A core that runs slower for a while
 * reaches the first in every function, so below the second, one is blamed only if it stands out from the
 * rest. */
#define LEAST_RATIO 1.15
#define CLEAR_RATIO 1.6
#define BEYOND_CORE 1.3   /* times what the probe of the core grew by */
#define NOTABLE_REST 0.1  /* of all work: enough to compare with */
#define LEAST_SHARE 0.002 /* of all costs */

enum { LEAST_SAMPLES = 4 };

typedef TABLE(uint64_t) place_table;

struct judging {
    struct excess *excess;
    const struct trace *trace;
    const struct excess_sums *sums;
    struct sides all_work, work; /* the second is without the functions that were blamed */
    struct core_probes cores;    /* of the second */
    double least_ticks;
    place_table rest[SAMPLED_REASONS];
    TABLE(double) scratch; /* all zeros between uses */
};

static struct sides sides_at(const struct excess_sums *sums, uint64_t place)
{
    return (struct sides){ticks_in(sums_find_row(&sums->by_rank, place * SIDES + LATE).sum),
                          ticks_in(sums_find_row(&sums->by_rank, place * SIDES + WAITER).sum)};
}

static struct cell fact_at(const struct excess_sums *sums, uint64_t place, uint32_t column)
{
    const struct sums_row row = sums_find_row(&sums->facts, place);
    return row_cell(&row, column);
}

static uint32_t largest_column(const struct sparse_sums *sums, const place_table *places, uint32_t none)
{
    struct cell largest = {0};
    TABLE_EACH (place, places) {
        const struct sums_row row = sums_find_row(sums, *place);
        for (const struct cell *cell = row.cells; cell != row.end; cell++)
            largest = cell->sum > largest.sum ? *cell : largest;
    }
    return largest.sum ? cell_column(&largest) : none;
}

/* Regular samples miss the length of an unbroken visit by less than one of them. And since each side of a
 * computation is scaled to its known time, a function that has nearly all samples there has little room to
 * err. */
static double variance_at(const struct judging *judging, uint64_t place)
{
    double variance = 0;
    for (enum side side = LATE; side < SIDES; side++) {
        const struct sums_row squares = sums_find_row(&judging->sums->squares, place * SIDES + side);
        const struct cell *counted = sums_find_row(&judging->sums->by_activity, place * SIDES + side).cells;
        for (const struct cell *cell = squares.cells; cell != squares.end; cell++, counted++) {
            const enum activity_kind kind = judging->trace->activities.all.at[cell_column(cell)].kind;
            const double all = (double)judging->excess->evidence.at[cell_column(cell)].samples[side],
                         own = (double)counted->count;
            const double elsewhere =
                kind == ACTIVITY_BETWEEN || kind == ACTIVITY_REGION ? (all - own + 1) / (all + 2) : 1;
            variance += ticks_in(cell->sum) * fmin((double)cell->count / own, elsewhere);
        }
    }
    return variance;
}

static struct core_probes probes_without(struct core_probes all, const struct core_probes *part)
{
    for (enum side side = LATE; side < SIDES; side++) {
        all.probed[side] -= part->probed[side];
        all.sums[side] -= part->sums[side];
    }
    return all;
}

/* A stretch in which the ranks have equal work delays others just when the late core is slow. So the other
 * functions may have had worse cores than one whose excess its own core is far from explaining. */
static double slower_cores_of_rest(const struct judging *judging, const struct excess_entry *entry)
{
    const struct core_probes probes = probes_without(judging->cores, &entry->cores);
    const double own = core_ratio(&entry->cores, entry->sides);
    if (own <= 0 || entry->sides.late < BEYOND_CORE * own * entry->sides.waiter)
        return 1;
    return fmax(core_ratio(&probes, entry->other_work) / own, 1);
}

static bool work_stands_out(const struct judging *judging, const struct excess_entry *entry, double deviation)
{
    const struct sides own = entry->sides, rest = entry->other_work;
    if (judging->all_work.late >= CLEAR_RATIO * judging->all_work.waiter &&
        own.late >= CLEAR_RATIO * own.waiter)
        return true;
    const double rest_share =
        rest.late >= NOTABLE_REST * (own.late + rest.late)
            ? fmax(1 - rest.waiter / rest.late * slower_cores_of_rest(judging, entry), 0)
            : 0;
    const double beyond_rest = excess_of(own) - rest_share * own.late;
    return own.late >= LEAST_RATIO * own.waiter &&
           beyond_rest >= fmax(FOR_A_REASON * deviation, excess_of(own) / 3);
}

/* Leaves in `scratch` the positive excess by column, scaled to add up to `ticks`. */
static void divide(struct judging *judging, const struct sparse_sums *sums, const place_table *places,
                   size_t columns, double ticks)
{
    double *parts = judging->scratch.at, whole = 0;
    TABLE_EACH (place, places)
        for (enum side side = LATE; side < SIDES; side++) {
            const struct sums_row row = sums_find_row(sums, *place * SIDES + side);
            for (const struct cell *cell = row.cells; cell != row.end; cell++)
                parts[cell_column(cell)] += side == LATE ? ticks_in(cell->sum) : -ticks_in(cell->sum);
        }
    for (size_t i = 0; i < columns; i++)
        whole += parts[i] = fmax(parts[i], 0);
    for (size_t i = 0; i < columns && whole > 0; i++)
        parts[i] *= ticks / whole;
}

static void keep(struct judging *judging, struct excess_entry entry, const place_table *places)
{
    const struct excess_sums *sums = judging->sums;
    const size_t ranks = judging->trace->definitions.ranks.count,
                 activities = judging->trace->activities.all.count;
    double *parts = judging->scratch.at;
    entry.context =
        entry.function == NO_FUNCTION ? ID_NONE : largest_column(&sums->by_context, places, ID_NONE);
    entry.subject = largest_column(&sums->by_subject, places, NO_TEXT);
    for (unsigned bit = 0; bit < CHAR_BIT; bit++) {
        double ticks = 0;
        TABLE_EACH (place, places)
            ticks += ticks_in(fact_at(sums, *place, FACT_FIRST_FLAG + bit).sum);
        entry.flags |= ticks > entry.late_ticks / 2 ? 1U << bit : 0;
    }
    divide(judging, &sums->by_period, places, PERIODS, 1);
    double in_half = 0;
    for (size_t period = 0; period < PERIODS; period++) {
        in_half += parts[period] - (period >= PERIODS / 2 ? parts[period - PERIODS / 2] : 0);
        entry.concentration = fmax(entry.concentration, in_half);
    }
    memset(parts, 0, PERIODS * sizeof *parts);
    divide(judging, &sums->by_course_period, places, COURSE_PERIODS, 1);
    for (size_t period = 0; period < COURSE_PERIODS; parts[period++] = 0)
        entry.by_period[period] = parts[period];
    divide(judging, &sums->by_rank, places, ranks, 1);
    for (size_t rank = 0; rank < ranks; parts[rank++] = 0)
        TABLE_PUSH(&entry.by_rank, parts[rank]);
    divide(judging, &sums->by_activity, places, activities, excess_of(entry.sides));
    for (uint32_t activity = 0; activity < activities; parts[activity++] = 0)
        if (parts[activity] > 0)
            TABLE_PUSH(
                &judging->excess->shares,
                (struct excess_share){activity, (uint32_t)judging->excess->entries.count, parts[activity]});
    TABLE_PUSH(&judging->excess->entries, entry);
}

/* Keeps the places as one entry, if their excess is beyond chance. */
static bool try_entry(struct judging *judging, uint32_t function, enum reason reason,
                      const place_table *places)
{
    struct excess_entry entry = {.reason = reason, .function = function};
    double variance = 0;
    TABLE_EACH (place, places) {
        const struct sides sides = sides_at(judging->sums, *place);
        const struct cell late = fact_at(judging->sums, *place, FACT_LATE_TICKS);
        entry.sides.late += sides.late;
        entry.sides.waiter += sides.waiter;
        entry.late_ticks += ticks_in(late.sum);
        entry.samples += late.count;
        variance += variance_at(judging, *place);
        for (enum side side = LATE; side < SIDES; side++) {
            entry.cores.probed[side] +=
                ticks_in(sums_find_row(&judging->sums->probed, *place * SIDES + side).sum);
            entry.cores.sums[side] +=
                ticks_in(sums_find_row(&judging->sums->probes, *place * SIDES + side).sum);
        }
    }
    const double deviation = sqrt(variance), ticks = excess_of(entry.sides);
    if (reason == REASON_WORK)
        entry.other_work =
            (struct sides){judging->work.late - entry.sides.late, judging->work.waiter - entry.sides.waiter};
    const bool holds = entry.samples >= LEAST_SAMPLES && ticks > judging->least_ticks &&
                       ticks >= (function == NO_FUNCTION ? FOR_A_REASON : FOR_A_FUNCTION) * deviation &&
                       (reason != REASON_WORK || work_stands_out(judging, &entry, deviation));
    if (holds)
        keep(judging, entry, places);
    if (holds && reason == REASON_WORK) {
        judging->work = entry.other_work;
        judging->cores = probes_without(judging->cores, &entry.cores);
    }
    return holds;
}

static void add_evidence(struct judging *judging)
{
    TABLE_ZEROS(&judging->excess->evidence, judging->trace->activities.all.count);
    TABLE_EACH (cell, &judging->sums->by_activity.cells) {
        struct activity_evidence *evidence = &judging->excess->evidence.at[cell_column(cell)];
        const bool is_late = cell_row(cell) % SIDES == LATE;
        const double work = cell_row(cell) / SIDES % SAMPLED_REASONS == REASON_WORK ? ticks_in(cell->sum) : 0;
        evidence->samples[cell_row(cell) % SIDES] += cell->count;
        *(is_late ? &evidence->work.late : &evidence->work.waiter) += work;
        *(is_late ? &judging->work.late : &judging->work.waiter) += work;
    }
    struct activity_evidence *evidence = judging->excess->evidence.at;
    TABLE_EACH (cell, &judging->sums->probed.cells) {
        evidence[cell_column(cell)].cores.probed[cell_row(cell) % SIDES] += ticks_in(cell->sum);
        judging->cores.probed[cell_row(cell) % SIDES] += ticks_in(cell->sum);
    }
    TABLE_EACH (cell, &judging->sums->probes.cells) {
        evidence[cell_column(cell)].cores.sums[cell_row(cell) % SIDES] += ticks_in(cell->sum);
        judging->cores.sums[cell_row(cell) % SIDES] += ticks_in(cell->sum);
    }
}

/* Where the late thread also spent less on something, or by chance, the entries come to more than the cost.
 */
static void fit_to_costs(struct excess *excess, const struct sparse_sums *costs)
{
    SORT(excess->shares.at, excess->shares.count, leading_u32, NULL);
    for (size_t first = 0, end; first < excess->shares.count; first = end) {
        const uint32_t activity = excess->shares.at[first].activity;
        double sum = 0;
        for (end = first; end < excess->shares.count && excess->shares.at[end].activity == activity; end++)
            sum += excess->shares.at[end].ticks;
        const double scale = fmin(ticks_in(sums_find_row(costs, activity).sum) / sum, 1);
        for (size_t i = first; i < end; i++)
            excess->entries.at[excess->shares.at[i].entry].ticks += excess->shares.at[i].ticks *= scale;
    }
    TABLE_EACH (entry, &excess->entries)
        TABLE_EACH (part, &entry->by_rank)
            *part *= entry->ticks;
}

void share_costs(struct excess *excess, const struct search *search, const struct excess_sums *sums)
{
    const struct trace *trace = search->graph->trace;
    struct judging judging = {.excess = excess, .trace = trace, .sums = sums};
    TABLE_ZEROS(&judging.scratch,
                trace->definitions.ranks.count + trace->activities.all.count + PERIODS + COURSE_PERIODS);
    TABLE_EACH (cell, &search->found->costs.cells)
        judging.least_ticks += LEAST_SHARE * ticks_in(cell->sum);
    add_evidence(&judging);
    judging.all_work = judging.work;
    /* The clearest come first, so that they do not hide the others. */
    ranking order = {0};
    for (struct sums_row row = {0}; sums_next_row(&sums->facts, &row);) {
        const struct sides sides = sides_at(sums, row.row);
        ranking_add(&order, row.cells, excess_of(sides) / fmax(sides.late, 1));
    }
    ranking_sort(&order);
    TABLE_EACH (each, &order) {
        uint64_t place = cell_row(each->item);
        const uint32_t function = (uint32_t)(place / SAMPLED_REASONS);
        const enum reason reason = place % SAMPLED_REASONS;
        if (function == NO_FUNCTION || !try_entry(&judging, function, reason, &(place_table){&place, 1, 1}))
            TABLE_PUSH(&judging.rest[reason], place);
    }
    TABLE_FREE(&order);
    /* Work is what remains of a cost, and needs no entry without a function. */
    for (enum reason reason = 0; reason < SAMPLED_REASONS; reason++) {
        if (reason != REASON_WORK)
            try_entry(&judging, NO_FUNCTION, reason, &judging.rest[reason]);
        TABLE_FREE(&judging.rest[reason]);
    }
    fit_to_costs(excess, &search->found->costs);
    TABLE_FREE(&judging.scratch);
}
