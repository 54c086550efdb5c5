/* What must hold for the predictions of any run, on random programs of all families. */
#include "analyzer/pipeline/replayed.h"
#include "analyzer/support/batch_sizes.h"
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"

#include <math.h>

#define ROUNDING 1000.0 /* nanoseconds, of some seconds */

static struct replayed run;
static struct run_model model;
static struct random_run chance;
static struct change changes[3];
static double wall;

/* Chooses up to three changes of one kind, each of some computations. */
static size_t start(int seed, enum change_kind kind)
{
    chance = (struct random_run){.seed = (uint64_t)seed, .steps = 200};
    if (seed % 2)
        batch_sizes = TINY_BATCHES;
    write_random_run(&chance, "trace");
    trace_end();
    ck_assert(replay_trace(&run, &(struct analysis_options){.trace = "trace"}, NULL));
    visits_make(&model.visits, &run.graph, &run.selection);
    model.network = network_fit(&model.visits);
    wall = (double)(run.selection.end - run.selection.begin);
    const size_t count = 1 + (size_t)random_below(&chance, LENGTH_OF(changes));
    for (size_t i = 0; i < count; i++) {
        changes[i] = (struct change){kind, random_below(&chance, 10) / 10.0, .target.reasons = ANY_REASON};
        const int rarity = 1 + random_below(&chance, 100);
        for (uint32_t id = 0; id < run.trace.activities.all.count; id++)
            target_add_activity(&changes[i].target, &run.trace, id,
                                computes(&run.trace.activities.all.at[id]) && !random_below(&chance, rarity));
    }
    return count;
}

/* Of all threads, and of the busiest. */
struct work {
    double all, most;
};

static struct work work_after(size_t count, enum balancing balancing)
{
    struct effects effects = {0};
    effects_make(&effects, &model.visits, changes, count, balancing);
    double of_thread[MAX_RANDOM_RANKS] = {0};
    for (size_t i = NO_GROUP + 1; i < model.visits.groups.count; i++) {
        const struct visit_group *group = &model.visits.groups.at[i];
        of_thread[group->location] += effects.of_group.at[i].factor * (double)group->ticks +
                                      effects.of_group.at[i].added * (double)group->visits;
    }
    struct work work = {0};
    for (size_t place = 0; place < effects.handovers.count; place++)
        of_thread[place / model.visits.periods] +=
            effects.handovers.at[place].per_waited * (double)model.visits.waited_by_period.at[place];
    TABLE_EACH (each, &model.visits.by_period) {
        const uint32_t thread = model.visits.groups.at[each->group].location;
        of_thread[thread] -= effects.of_group.at[each->group].movable * (double)each->ticks *
                             effects.handovers.at[thread * model.visits.periods + each->period].given;
    }
    for (size_t thread = 0; thread < MAX_RANDOM_RANKS; thread++)
        work = (struct work){work.all + of_thread[thread], fmax(work.most, of_thread[thread])};
    effects_free(&effects);
    return work;
}

LOOP_TEST(balancing_conserves_work_and_never_beats_it, 60)
{
    const size_t count = start(iteration, CHANGE_BALANCE);
    for (enum balancing balancing = BALANCE_TOTALS; balancing < BALANCINGS; balancing++) {
        struct simulated_run balanced = {changes, count, .balancing = balancing};
        simulate(&model, &balanced, 1);
        const struct work work = work_after(count, balancing);
        ck_assert_double_eq_tol(model.unchanged_wall, wall, ROUNDING);
        ck_assert_double_eq_tol(work.all, work_after(0, balancing).all, ROUNDING);
        ck_assert_double_ge(balanced.wall + ROUNDING, work.most);
    }
}

LOOP_TEST(a_speed_up_gains_no_more_than_its_part_of_the_critical_path, 60)
{
    const size_t count = start(iteration, CHANGE_SCALE);
    struct simulated_run faster = {changes, .change_count = count};
    simulate(&model, &faster, 1);
    struct causes causes;
    const struct periods periods = periods_of(&run.selection);
    causes_find(&causes, &run.graph, &run.selection, &periods, NULL);
    double stays = 0;
    for (struct sums_row row = {0}; sums_next_row(&causes.critical_path, &row);) {
        double ticks = ticks_in(row.sum);
        for (size_t i = 0; i < count; i++)
            ticks *= changes[i].target.of_activity.at[row.row] > 0 ? changes[i].amount : 1;
        stays += ticks;
    }
    causes_free(&causes);
    ck_assert_double_ge(faster.wall + ROUNDING, fmax(stays, work_after(count, BALANCE_TOTALS).most));
    ck_assert_double_le(faster.wall, wall + ROUNDING);
}

LOOP_TEST(the_tolerated_latency_slows_the_run_by_its_share, 20)
{
    start(iteration, CHANGE_SCALE);
    struct simulated_run probes[LATENCY_PROBES];
    double tolerances[TOLERANCES];
    ck_assert(plan_latency_probes(&model, probes));
    simulate(&model, probes, LATENCY_PROBES);
    find_tolerances(&model, probes, tolerances);
    for (size_t i = 0; i < TOLERANCES; i++) {
        struct simulated_run slower = {.latency = tolerances[i]};
        simulate(&model, &slower, 1);
        ck_assert_double_eq_tol((slower.wall / wall - 1) / tolerated_slowdowns[i], 1, 0.1);
    }
}
