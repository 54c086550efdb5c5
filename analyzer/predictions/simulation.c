#include "analyzer/predictions/steps.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <math.h>

#define NO_EFFECT 1e-9 /* shares that add up to 1 do so only nearly */

/* Raises `lanes` to `times`, except those that the thread skips. */
static void raise_unless_skipped(struct simulation *simulation, uint32_t location, double *lanes,
                                 double *times)
{
    for (uint32_t *skipping = &simulation->skipping.at[location]; *skipping; *skipping &= *skipping - 1)
        times[__builtin_ctz(*skipping)] = 0;
    raise_lanes(lanes, times, simulation->lanes);
}

static const double *arrive(struct sweep *sweep, const struct step *step)
{
    struct simulation *simulation = sweep->context;
    const uint32_t location = step->link.segment;
    double *clock = &simulation->clocks.at[location * simulation->lanes];
    const bool has_link = step->link.signals || step->link.awaits;
    if (!has_link && step->link.count == STEP_SKIP) {
        simulation->skipping.at[location] = (uint32_t)step->data[0].whole;
    } else if (!has_link && step->link.count != STEP_END) {
        float halves[LANES_PER_STEP];
        memcpy(halves, step->data, sizeof halves);
        double *changed = clock + (step->link.count - STEP_FIRST_LANES);
        for (size_t i = 0; i < LANES_PER_STEP; i++)
            changed[i] += halves[i];
    } else {
        const double work = step->data[WORK].real;
        EACH_LANE (lane, simulation->lanes)
            clock[lane] += work;
        if (simulation->ideal_lane != UNCHANGED)
            clock[simulation->ideal_lane] -= step->data[IN_CALLS].real;
        if (!has_link)
            raise_unless_skipped(simulation, location, simulation->end, clock);
    }
    return clock;
}

/* A signal that came after the call's recorded waiting was not needed until then: that time is the call's
 * own, or the clocks are wrong. */
static void depart(struct sweep *sweep, const struct step *step, const double *awaited)
{
    struct simulation *simulation = sweep->context;
    const struct delays *delays = &simulation->delays;
    const double slack = step->data[WAITED_UNTIL].real - awaited[UNCHANGED];
    const double unawaited = slack < 0 ? -slack : 0, most_hidden = step->data[DELAYS].halves[HIDDEN];
    const double hidden = slack < 0 ? 0 : slack < most_hidden ? slack : most_hidden;
    const unsigned both = (unsigned)step->data[DELAYS].halves[HOPS], hops = both % HANDSHAKE,
                   handshakes = both / HANDSHAKE;
    double times[MAX_LANES];
    EACH_LANE (lane, simulation->lanes)
        times[lane] = awaited[lane] + hops * delays->hop[lane] + handshakes * delays->handshake[lane] +
                      hidden * delays->hidden_tick[lane] + unawaited * delays->unawaited_tick[lane];
    raise_unless_skipped(simulation, step->link.segment,
                         &simulation->clocks.at[step->link.segment * simulation->lanes], times);
}

static void add_effects(struct simulation *simulation, uint32_t lane, struct simulated_run *run)
{
    struct effects effects = {0};
    effects_make(&effects, simulation->visits, run->changes, run->change_count, run->balancing);
    run->balanced = effects.balanced;
    run->samples = effects.samples;
    for (uint32_t group = NO_GROUP + 1; group < effects.of_group.count; group++)
        if (fabs(effects.of_group.at[group].factor - 1) > NO_EFFECT ||
            effects.of_group.at[group].added != 0 || effects.of_group.at[group].movable > 0)
            TABLE_PUSH(&simulation->effects, (struct lane_effect){group, lane, effects.of_group.at[group]});
    TABLE_EACH (handover, &effects.handovers)
        simulation->taking_lanes |= (uint32_t)(handover->per_waited > 0) << lane;
    if (simulation->taking_lanes >> lane & 1 || run->balancing == BALANCE_PERIODS) {
        simulation->handovers[lane] = effects.handovers;
        effects.handovers = (handover_table){0};
    }
    effects_free(&effects);
}

static void plan_lane(struct simulation *simulation, uint32_t lane, struct simulated_run *run)
{
    struct delays *delays = &simulation->delays;
    delays->hop[lane] = run->latency;
    for (size_t i = 0; i < run->change_count; i++) {
        const struct change *change = &run->changes[i];
        delays->hop[lane] += change->kind == CHANGE_LATENCY ? change->amount : 0;
        delays->hidden_tick[lane] /= change->kind == CHANGE_BANDWIDTH ? change->amount : 1;
        simulation->mended_in[change->flaw] |= (uint32_t)(change->flaw != NO_FLAW) << lane;
        simulation->changes_bandwidth |= change->kind == CHANGE_BANDWIDTH;
        for (size_t id = 0; change->kind == CHANGE_REMOVE && id < change->target.of_activity.count; id++)
            simulation->removed_in.at[id] |=
                (uint32_t)(change->target.of_activity.at[id] >= 1 &&
                           simulation->trace->activities.all.at[id].kind == ACTIVITY_CALL)
                << lane;
    }
    delays->handshake[lane] = run->has_handshakes ? delays->hop[lane] : 0;
    if (run->is_ideal) {
        simulation->ideal_lane = lane;
        delays->hidden_tick[lane] = delays->unawaited_tick[lane] = 0;
    }
    if (run->change_count)
        add_effects(simulation, lane, run);
}

static void plan(struct simulation *simulation, struct simulated_run *runs, size_t count)
{
    const struct trace *trace = simulation->trace;
    TABLE_ZEROS(&simulation->removed_in, trace->activities.all.count);
    for (size_t lane = 0; lane < simulation->lanes; lane++) {
        simulation->delays.hidden_tick[lane] = 1;
        simulation->delays.unawaited_tick[lane] = -1;
    }
    for (uint32_t i = 0; i < count; i++)
        plan_lane(simulation, UNCHANGED + 1 + i, &runs[i]);
    SORT(simulation->effects.at, simulation->effects.count, leading_u32, NULL);
    for (uint32_t group = 0, first = 0; group <= simulation->visits->groups.count; group++) {
        while (first < simulation->effects.count && simulation->effects.at[first].group < group)
            first++;
        TABLE_PUSH(&simulation->first_effect, first);
    }
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const uint32_t first = timeline_of(trace, location)->first;
        const struct thread_span *span = span_of(simulation->visits->graph, location);
        TABLE_PUSH(&simulation->positions,
                   (struct position){.segment = first,
                                     .link = span->first_link,
                                     .wait = span->first_wait,
                                     .round_trip = round_trips_before(trace, first),
                                     .transfer = COUNT_BELOW(trace->measures.transfers.at,
                                                             trace->measures.transfers.count, first,
                                                             leading_u32, NULL)});
    }
}

static void simulate_together(struct run_model *model, struct simulated_run *runs, size_t count)
{
    const struct graph *graph = model->visits.graph;
    const struct trace *trace = graph->trace;
    struct simulation simulation = {.visits = &model->visits,
                                    .network = &model->network,
                                    .trace = trace,
                                    .lanes = (count / LANE_GROUP + 1) * LANE_GROUP};
    struct sweep sweep = {.trace = trace,
                          .lanes = simulation.lanes,
                          .context = &simulation,
                          .produce = produce_steps,
                          .arrive = arrive,
                          .depart = depart};
    plan(&simulation, runs, count);
    for (size_t i = 0; i < graph->links.count; i += batch_sizes.sampled_steps)
        sweep_sample(&sweep, trace->times.at[graph->links.at[i].segment]);
    if (is_root_process()) {
        TABLE_ZEROS(&simulation.clocks,
                    trace->definitions.locations.count * simulation.lanes + LANES_PER_STEP);
        TABLE_ZEROS(&simulation.skipping, trace->definitions.locations.count);
    }
    sweep_run(&sweep);
    broadcast_from_root(simulation.end, sizeof simulation.end);
    const double recorded = (double)(model->visits.selection->end - model->visits.selection->begin);
    model->unchanged_wall = simulation.end[UNCHANGED];
    for (size_t i = 0; i < count; i++)
        runs[i].wall = fmax(
            simulation.end[UNCHANGED + 1 + i] + (runs[i].is_ideal ? 0 : recorded - model->unchanged_wall), 0);
    TABLE_FREE(&simulation.effects);
    TABLE_FREE(&simulation.first_effect);
    for (size_t lane = 0; lane < simulation.lanes; lane++)
        TABLE_FREE(&simulation.handovers[lane]);
    TABLE_FREE(&simulation.removed_in);
    TABLE_FREE(&simulation.positions);
    TABLE_FREE(&simulation.clocks);
    TABLE_FREE(&simulation.skipping);
}

void simulate(struct run_model *model, struct simulated_run *runs, size_t count)
{
    for (size_t first = 0; first < count; first += MAX_LANES - 1)
        simulate_together(model, runs + first, min_u64(count - first, MAX_LANES - 1));
}
