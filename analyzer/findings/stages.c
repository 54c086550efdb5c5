/* A stage ends where one of the run's figures changes: all costs, one cause's, those of some late ranks, or
 * the time in MPI that is not waiting. */
#include "analyzer/findings/course.h"
#include "common/min_max.h"

enum { LISTED_RANKS = 128 };

struct staging {
    const struct saved_result *result;
    struct usable_periods usable;
    double jumps[LONGEST_SERIES]; /* by usable period */
};

/* `seconds` is by period. */
static void try_figure(struct staging *staging, const double *seconds)
{
    struct series shares = {.count = staging->usable.count};
    for (size_t i = 0; i < shares.count; i++) {
        const size_t period = staging->usable.at[i];
        shares.at[i] =
            share_of(seconds[period],
                     time_of_threads(staging->result, &staging->result->course.periods.at[period].seconds));
    }
    find_change_points(&shares, staging->usable.dependent, staging->jumps);
}

/* Neighbouring groups are tried together too, since many late ranks each have a small share. */
static void try_late_ranks(struct staging *staging)
{
    const struct saved_course *course = &staging->result->course;
    const size_t groups = (staging->result->ranks + course->ranks_per_group - 1) / course->ranks_per_group;
    for (size_t width = 1; width < groups; width *= 2)
        for (size_t first = 0; first < groups; first += width) {
            double seconds[LONGEST_SERIES] = {0};
            EACH (cause, &course->causes)
                EACH (by_group, &cause->late)
                    for (size_t group = first; group < first + width; group++)
                        seconds[by_group_index] += number_at(by_group, group);
            try_figure(staging, seconds);
        }
}

static void try_figures(struct staging *staging)
{
    const struct saved_course *course = &staging->result->course;
    double caused[LONGEST_SERIES] = {0}, other_mpi[LONGEST_SERIES] = {0};
    EACH (period, &course->periods) {
        caused[period_index] = period->caused_seconds;
        other_mpi[period_index] = other_mpi_seconds(&period->seconds);
    }
    try_figure(staging, caused);
    try_figure(staging, other_mpi);
    EACH (cause, &course->causes)
        try_figure(staging, cause->by_period.at);
    try_late_ranks(staging);
}

/* The largest jumps win, since several figures place one change a little differently. */
static void choose_starts(struct staging *staging, bool *starts_stage)
{
    const size_t shortest = shortest_piece(staging->usable.dependent);
    for (size_t stages = 1; stages < MOST_PIECES; stages++) {
        size_t largest = 0;
        for (size_t i = 1; i < staging->usable.count; i++)
            largest = staging->jumps[i] > staging->jumps[largest] + 1e-9 ? i : largest;
        if (!largest)
            return;
        starts_stage[staging->usable.at[largest]] = true;
        for (size_t i = largest + 1 - shortest; i < min_u64(largest + shortest, LONGEST_SERIES); i++)
            staging->jumps[i] = 0;
    }
}

static struct saved_stage stage_of(const struct saved_result *result, struct pool *pool, struct span span)
{
    struct saved_stage stage = summarize_span(result, span);
    if (!stage.has_cause)
        return stage;
    struct pool scratch = {0};
    struct saved_numbers by_rank = {0};
    add_late_ranks(result, &scratch, &result->course.causes.at[stage.cause], span, &by_rank);
    const double threshold = main_threshold(&by_rank);
    EACH (seconds, &by_rank)
        if (*seconds >= threshold && stage.ranks.count < LISTED_RANKS)
            APPEND(pool, PUT(&stage, ranks), (double)seconds_index);
    SET(&stage, rank_count, (double)main_rank_count(&by_rank));
    pool_free(&scratch);
    return stage;
}

/* A lesser cause may have changed, but a reader could not tell the two apart. */
static bool look_alike(const struct saved_result *result, const struct saved_stage *one,
                       const struct saved_stage *other)
{
    const double time = time_of_threads(result, &one->seconds),
                 other_time = time_of_threads(result, &other->seconds);
    bool alike =
        one->has_cause == other->has_cause && one->cause == other->cause &&
        one->rank_count == other->rank_count &&
        !differ_notably(share_of(one->seconds.waiting, time), share_of(other->seconds.waiting, other_time)) &&
        !differ_notably(share_of(other_mpi_seconds(&one->seconds), time),
                        share_of(other_mpi_seconds(&other->seconds), other_time));
    EACH (rank, &one->ranks)
        alike &= *rank == number_at(&other->ranks, rank_index);
    return alike;
}

struct saved_stage_list find_stages(const struct saved_result *result, struct pool *pool)
{
    struct staging staging = {.result = result, .usable = usable_periods(result)};
    bool starts_stage[LONGEST_SERIES] = {0};
    try_figures(&staging);
    choose_starts(&staging, starts_stage);
    struct saved_stage_list stages = {0};
    const size_t count = result->course.periods.count;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && !starts_stage[end])
            continue;
        const struct saved_stage stage = stage_of(result, pool, (struct span){first, end});
        struct saved_stage *before = stages.count ? &stages.at[stages.count - 1] : NULL;
        if (before && look_alike(result, before, &stage))
            *before = stage_of(result, pool, (struct span){before->first_period, end});
        else
            APPEND(pool, &stages, stage);
        first = end;
    }
    return stages;
}
