#include "analyzer/predictions/predictions.h"

#include "analyzer/support/parallel.h"
#include "patterns/pattern.h"

#include <math.h>

/* A range reaches this far to each side. */
#define RUN_TO_RUN 0.03    /* of the run time */
#define MODEL_ERROR 0.1    /* of the gain */
#define ORDER_ERROR 0.15   /* of the gain, where messages or locks could come in another order */
#define SAMPLING_ERROR 1.5 /* of the gain, over the root of the samples */

#define NOISE_OF_VISITS 0.1   /* of the balanced work: what ranks wait for each other by chance */
#define LEFT_BY_BALANCER 0.05 /* of the same: the imbalance that remains where work keeps moving */
#define BUSY_MACHINE 0.03     /* of the own time, without a core */
#define INEXACT_REPLAY 0.01   /* of the run time */

enum { FEW_SAMPLES = 30 };

/* The runs of a scenario. The others are the first again where they would not differ. */
struct variants {
    size_t balanced[BALANCINGS], with_handshakes;
};

typedef TABLE(struct simulated_run) run_table;

static size_t add_run(run_table *runs, struct simulated_run run)
{
    TABLE_PUSH(runs, run);
    return runs->count - 1;
}

static struct variants add_variants(run_table *runs, const change_table *changes,
                                    const struct scenario *scenario)
{
    struct simulated_run run = {.changes = changes->at + scenario->first_change,
                                .change_count = scenario->change_count,
                                .balancing = scenario->balancing};
    unsigned kinds = 0;
    for (size_t i = 0; i < run.change_count; i++)
        kinds |= 1U << run.changes[i].kind;
    const size_t plain = add_run(runs, run);
    struct variants variants = {{plain, plain, plain}, plain};
    for (enum balancing other = BALANCE_VISITS;
         other < BALANCINGS && kinds >> CHANGE_BALANCE & 1 && scenario->tries_other_balancings; other++) {
        variants.balanced[other] = add_run(runs, run);
        TABLE_LAST(runs)->balancing = other;
    }
    run.has_handshakes = true;
    if (kinds >> CHANGE_LATENCY & 1)
        variants.with_handshakes = add_run(runs, run);
    return variants;
}

static double preempted_share(const struct visits *visits)
{
    uint64_t preempted = 0;
    double own = 0;
    TABLE_EACH (portion, &visits->portions)
        if (portion->reason == REASON_PREEMPTED)
            preempted += (uint64_t)(portion->share * (double)visits->groups.at[portion->group].ticks);
    TABLE_EACH (ticks, &visits->own)
        own += (double)*ticks;
    return (double)all_reduce_one(REDUCE_SUM, preempted) / fmax(own, 1);
}

static unsigned doubts_of_run(const struct predictions *predictions, const struct graph *graph,
                              double recorded)
{
    unsigned doubts = 0;
    TABLE_EACH (wait, &graph->waits)
        doubts |= wait->pattern == PATTERN_LOCK_CONTENTION || wait->pattern == PATTERN_OMP_LOCK_CONTENTION ||
                          wait->flaw == FLAW_SPIN_LOCK
                      ? DOUBT_LOCK_ORDER
                      : 0;
    const struct definitions *definitions = &graph->trace->definitions;
    /* Between two ranks, there is only one source. */
    TABLE_EACH (rank, &definitions->ranks)
        doubts |= definitions->ranks.count > 2 && rank_number(definitions, rank, PROPERTY_ANY_SOURCE)
                      ? DOUBT_ANY_SOURCE
                      : 0;
    doubts |= predictions->preempted_share > BUSY_MACHINE ? DOUBT_BUSY : 0;
    doubts |= fabs(predictions->unchanged_wall - recorded) > INEXACT_REPLAY * recorded ? DOUBT_REPLAY : 0;
    return (unsigned)all_reduce_one(REDUCE_OR, doubts);
}

/* Moving a share of each visit keeps the noise, as real balancing does, but cannot help ranks that are late
 * in turn.
 */
static void judge(const struct predictions *predictions, struct scenario *scenario,
                  const struct simulated_run *runs, struct variants variants, double recorded)
{
    const struct simulated_run *plain = &runs[variants.balanced[BALANCE_TOTALS]];
    const double noise = NOISE_OF_VISITS * plain->balanced;
    const double even =
        fmin(runs[variants.balanced[BALANCE_VISITS]].wall,
             runs[variants.balanced[BALANCE_PERIODS]].wall + LEFT_BY_BALANCER * plain->balanced);
    scenario->wall = plain->wall - even > noise ? even : plain->wall;
    scenario->doubts |= plain->samples && plain->samples < FEW_SAMPLES ? DOUBT_FEW_SAMPLES : 0;
    const double error = MODEL_ERROR + (plain->samples ? SAMPLING_ERROR / sqrt((double)plain->samples) : 0) +
                         (scenario->doubts & (DOUBT_ANY_SOURCE | DOUBT_LOCK_ORDER) ? ORDER_ERROR : 0);
    const double reach = hypot((RUN_TO_RUN + predictions->preempted_share / 2) * scenario->wall,
                               error * (recorded - scenario->wall)) +
                         fabs(predictions->unchanged_wall - recorded);
    scenario->low = fmax(fmin(scenario->wall, even) - reach, 0);
    scenario->high =
        fmin(plain->wall, even + noise) + (runs[variants.with_handshakes].wall - plain->wall) + reach;
}

void run_model_make(struct run_model *model, const struct graph *graph, const struct selection *selection)
{
    *model = (struct run_model){0};
    visits_make(&model->visits, graph, selection);
    model->network = network_fit(&model->visits);
}

void run_model_free(struct run_model *model)
{
    visits_free(&model->visits);
}

void predict(struct predictions *predictions, struct run_model *model)
{
    const struct graph *graph = model->visits.graph;
    const struct selection *selection = model->visits.selection;
    changes_broadcast(&predictions->changes);
    TABLE_BROADCAST(&predictions->scenarios);
    predictions->network = model->network;
    predictions->preempted_share = preempted_share(&model->visits);

    run_table runs = {0};
    TABLE(struct variants) variants = {0};
    TABLE_EACH (scenario, &predictions->scenarios)
        TABLE_PUSH(&variants, add_variants(&runs, &predictions->changes, scenario));
    const size_t ideal = runs.count;
    struct simulated_run probes[LATENCY_PROBES];
    const bool has_probes =
        predictions->is_for_report && !graph->trace->survey.is_survey && plan_latency_probes(model, probes);
    if (predictions->is_for_report)
        add_run(&runs, (struct simulated_run){.is_ideal = true});
    for (size_t i = 0; has_probes && i < LATENCY_PROBES; i++)
        add_run(&runs, probes[i]);
    simulate(model, runs.at, runs.count);

    const double recorded = (double)(selection->end - selection->begin);
    predictions->unchanged_wall = model->unchanged_wall;
    const unsigned doubts = doubts_of_run(predictions, graph, recorded);
    for (size_t i = 0; i < variants.count; i++) {
        predictions->scenarios.at[i].doubts = doubts;
        judge(predictions, &predictions->scenarios.at[i], runs.at, variants.at[i], recorded);
    }
    if (predictions->is_for_report)
        predictions->ideal_wall = runs.at[ideal].wall;
    if (has_probes)
        find_tolerances(model, &runs.at[ideal + 1], predictions->tolerances);
    TABLE_FREE(&runs);
    TABLE_FREE(&variants);
}

void predictions_free(struct predictions *predictions)
{
    changes_free(&predictions->changes);
    TABLE_FREE(&predictions->scenarios);
}
