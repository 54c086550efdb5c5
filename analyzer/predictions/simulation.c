#include "analyzer/predictions/steps.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <math.h>

#define NO_EFFECT 1e-9 /* shares that add up to 1 do so only nearly */

/* Raises `lanes` to `times`, except those that the step skips. */
static void raise_unless_skipped(const struct simulated_step *step, double *lanes, double *times,
                                 size_t count)
{
    for (uint32_t skipping = step->link.segment; skipping; skipping &= skipping - 1)
        times[__builtin_ctz(skipping)] = 0;
    raise_lanes(lanes, times, count);
}

static void add_scaled(double *restrict times, const double *restrict delays, double factor, size_t lanes)
{
    if (factor > 0)
        EACH_LANE (lane, lanes)
            times[lane] += factor * delays[lane];
}

static void add_work(double *restrict clock, const struct simulated_step *restrict step, size_t changed_lanes,
                     size_t lanes)
{
    const double work = step->work;
    EACH_LANE (lane, changed_lanes)
        clock[lane] += work + step->changes[lane];
    clock += changed_lanes;
    EACH_LANE (lane, lanes - changed_lanes)
        clock[lane] += work;
}

/* A thread's state is its clock in each lane. */
static const double *arrive(struct sweep *sweep, byte_table *state, const void *record)
{
    struct simulation *simulation = sweep->context;
    const struct simulated_step *step = record;
    double *clock = (double *)state->at;
    const size_t ideal_group = simulation->ideal_lane / LANE_GROUP * LANE_GROUP;
    add_scaled(clock + ideal_group, simulation->delays.call_tick + ideal_group, step->in_calls, LANE_GROUP);
    if (step->work > 0 || step->has_changes)
        add_work(clock, step, step->has_changes ? simulation->changed_lanes : 0, simulation->lanes);
    if (!step->link.signals && !step->link.awaits)
        raise_unless_skipped(step, simulation->end, clock, simulation->lanes);
    return clock;
}

/* A signal that came after the call's recorded waiting was not needed until then: that time is the call's
 * own, or the clocks are wrong. */
static void depart(struct sweep *sweep, byte_table *state, const void *record, const double *awaited)
{
    const struct simulation *simulation = sweep->context;
    const struct simulated_step *step = record;
    const struct delays *delays = &simulation->delays;
    const size_t lanes = simulation->lanes;
    const double slack = step->waited_until - awaited[UNCHANGED], hops = step->hops;
    double times[MAX_LANES];
    EACH_LANE (lane, lanes)
        times[lane] = awaited[lane] + hops * delays->hop[lane];
    add_scaled(times, delays->handshake, step->handshakes, lanes);
    add_scaled(times, delays->hidden_tick, slack < step->hidden ? slack : step->hidden, lanes);
    add_scaled(times, delays->unawaited_tick, -slack, lanes);
    raise_unless_skipped(step, (double *)state->at, times, lanes);
}

static tick due(const void *step)
{
    return (tick)((const struct simulated_step *)step)->waited_until;
}

static tick time_of_link(const struct sweep *sweep, size_t index)
{
    const struct simulation *simulation = sweep->context;
    return sweep->trace->times.at[simulation->visits->graph->links.at[index].segment];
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
                           can_be_dropped(&simulation->trace->activities.all.at[id]))
                << lane;
    }
    delays->handshake[lane] = run->has_handshakes ? delays->hop[lane] : 0;
    if (run->is_ideal) {
        simulation->ideal_lane = lane;
        delays->call_tick[lane] = -1;
        delays->hidden_tick[lane] = delays->unawaited_tick[lane] = 0;
    }
    if (run->change_count)
        add_effects(simulation, lane, run);
}

/* Collective. */
static void index_effects(struct simulation *simulation)
{
    simulation->has_round_trips = simulation->trace->measures.round_trips.count;
    uint64_t changed = simulation->changes_bandwidth || simulation->has_round_trips ? simulation->lanes : 0;
    if (simulation->taking_lanes)
        changed = max_u64(changed, MAX_LANES - (uint64_t)__builtin_clz(simulation->taking_lanes));
    SORT(simulation->effects.at, simulation->effects.count, leading_u32, NULL);
    TABLE_ZEROS(&simulation->of_group, simulation->visits->groups.count);
    for (size_t id = 0; id < simulation->of_group.count; id++)
        simulation->of_group.at[id].is_call =
            simulation->trace->activities.all.at[simulation->visits->groups.at[id].activity].kind ==
            ACTIVITY_CALL;
    uint32_t row = 0, rows = 0, location = ID_NONE;
    for (uint32_t i = 0; i < simulation->effects.count; i++) {
        const uint32_t id = simulation->effects.at[i].group;
        struct group_effects *group = &simulation->of_group.at[id];
        if (!group->count++) {
            row = simulation->visits->groups.at[id].location == location ? row + 1 : 0;
            location = simulation->visits->groups.at[id].location;
            rows = (uint32_t)max_u64(rows, row + 1);
            group->first = i;
            group->row = row;
        }
        changed = max_u64(changed, simulation->effects.at[i].lane + 1);
    }
    simulation->changed_lanes =
        (all_reduce_one(REDUCE_MAX, changed) + LANE_GROUP - 1) / LANE_GROUP * LANE_GROUP;
    TABLE_ZEROS(&simulation->row_uses, rows);
    TABLE_ZEROS(&simulation->rows, (size_t)rows * 2 * simulation->changed_lanes);
}

static void plan(struct simulation *simulation, struct simulated_run *runs, size_t count)
{
    const struct trace *trace = simulation->trace;
    const id_table *fences = &simulation->visits->graph->sparse_fences;
    TABLE_ZEROS(&simulation->removed_in, trace->activities.all.count);
    for (size_t lane = 0; lane < simulation->lanes; lane++) {
        simulation->delays.hidden_tick[lane] = 1;
        simulation->delays.unawaited_tick[lane] = -1;
    }
    for (uint32_t i = 0; i < count; i++)
        plan_lane(simulation, UNCHANGED + 1 + i, &runs[i]);
    index_effects(simulation);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const uint32_t first = timeline_of(trace, location)->first;
        const struct thread_span *span = span_of(simulation->visits->graph, location);
        TABLE_PUSH(&simulation->positions,
                   (struct position){
                       .segment = first,
                       .link = span->first_link,
                       .wait = time_reader_at(simulation->visits, span->first_wait).wait,
                       .sparse_fence = COUNT_BELOW(fences->at, fences->count, first, leading_u32, NULL),
                       .round_trip = round_trips_before(trace, first),
                       .transfer = COUNT_BELOW(trace->measures.transfers.at, trace->measures.transfers.count,
                                               first, leading_u32, NULL)});
    }
}

static void keep_latest_ends(void *lower, const void *higher)
{
    raise_lanes(lower, higher, MAX_LANES);
}

static void simulate_together(struct run_model *model, struct simulated_run *runs, size_t count)
{
    const struct graph *graph = model->visits.graph;
    const struct trace *trace = graph->trace;
    struct simulation simulation = {.visits = &model->visits,
                                    .network = &model->network,
                                    .trace = trace,
                                    .lanes = (count / LANE_GROUP + 1) * LANE_GROUP};
    plan(&simulation, runs, count);
    struct sweep sweep = {.trace = trace,
                          .lanes = simulation.lanes,
                          .step_size =
                              sizeof(struct simulated_step) + simulation.changed_lanes * sizeof(float),
                          .state_size = simulation.lanes * sizeof(double),
                          .context = &simulation,
                          .time_count = graph->links.count,
                          .time_at = time_of_link,
                          .produce = produce_steps,
                          .arrive = arrive,
                          .depart = depart,
                          .due = due};
    sweep_run(&sweep);
    all_combine(simulation.end, sizeof simulation.end, keep_latest_ends);
    const double recorded = (double)(model->visits.selection->end - model->visits.selection->begin);
    model->unchanged_wall = simulation.end[UNCHANGED];
    for (size_t i = 0; i < count; i++)
        runs[i].wall = fmax(
            simulation.end[UNCHANGED + 1 + i] + (runs[i].is_ideal ? 0 : recorded - model->unchanged_wall), 0);
    TABLE_FREE(&simulation.effects);
    TABLE_FREE(&simulation.of_group);
    TABLE_FREE(&simulation.rows);
    TABLE_FREE(&simulation.row_uses);
    for (size_t lane = 0; lane < simulation.lanes; lane++)
        TABLE_FREE(&simulation.handovers[lane]);
    TABLE_FREE(&simulation.removed_in);
    TABLE_FREE(&simulation.positions);
}

void simulate(struct run_model *model, struct simulated_run *runs, size_t count)
{
    for (size_t first = 0; first < count; first += MAX_LANES - 1)
        simulate_together(model, runs + first, min_u64(count - first, MAX_LANES - 1));
}
