/* Boils the owned threads down to steps. */
#include "analyzer/predictions/steps.h"

#include "analyzer/support/sort.h"

static void add_change(struct simulation *simulation, size_t lane, double ticks)
{
    simulation->change[lane] += ticks;
    simulation->changed |= (uint32_t)(ticks != 0) << lane;
}

/* In a table of handovers. */
static size_t place_of(const struct simulation *simulation, const struct position *position, uint32_t segment)
{
    return (size_t)(position - simulation->positions.at) * simulation->visits->periods +
           period_at(simulation->visits, segment);
}

static void change_network_time(struct simulation *simulation, struct position *position, uint32_t call,
                                tick own)
{
    const uint32_t activity = simulation->trace->activity_of.at[call];
    const double moving = simulation->changes_bandwidth
                              ? byte_ticks(simulation->network,
                                           bytes_of_call(simulation->trace, call, &position->transfer), own)
                              : 0;
    const struct measures *measures = &simulation->trace->measures;
    while (position->round_trip < measures->round_trips.count &&
           measures->round_trips.at[position->round_trip] < call)
        position->round_trip++;
    const double hops = position->round_trip < measures->round_trips.count &&
                                measures->round_trips.at[position->round_trip] == call
                            ? 2
                            : 0;
    for (size_t lane = UNCHANGED + 1; (moving > 0 || hops > 0) && lane < simulation->lanes; lane++)
        if (lane != simulation->ideal_lane && !(simulation->removed_in.at[activity] >> lane & 1))
            add_change(simulation, lane,
                       moving * (simulation->delays.hidden_tick[lane] - 1) +
                           hops * simulation->delays.hop[lane]);
}

static inline void apply_effects(struct simulation *simulation, const struct position *position,
                                 uint32_t group, double own)
{
    const struct lane_effect *effects = simulation->effects.at;
    size_t place = SIZE_MAX;
    double *restrict change = simulation->change;
    uint32_t changed = 0;
    for (uint32_t i = simulation->first_effect.at[group], end = simulation->first_effect.at[group + 1];
         i < end; i++) {
        const struct effect *effect = &effects[i].effect;
        double factor = effect->factor - 1;
        if (effect->movable > 0) {
            place = place != SIZE_MAX ? place : place_of(simulation, position, position->segment);
            factor -= effect->movable * simulation->handovers[effects[i].lane].at[place].given;
        }
        change[effects[i].lane] += factor * own + effect->added;
        changed |= 1U << effects[i].lane;
    }
    simulation->changed |= changed;
}

/* Adds up the own time before a segment. */
static void work_until(struct simulation *simulation, struct position *position, uint32_t end,
                       struct step *step)
{
    const struct visits *visits = simulation->visits;
    tick all = 0, in_calls = 0;
    for (; position->segment < end; position->segment++) {
        const uint32_t segment = position->segment, group = visits->group_of.at[segment];
        if (group == NO_GROUP)
            continue;
        const tick own = own_ticks(visits, segment, &position->wait);
        all += own;
        apply_effects(simulation, position, group, (double)(int64_t)own);
        if (is_call(simulation->trace, segment)) {
            in_calls += own;
            change_network_time(simulation, position, segment, own);
        }
    }
    step->data[WORK].real += (double)(int64_t)all;
    step->data[IN_CALLS].real = (double)(int64_t)in_calls;
}

static void take_on_work(struct simulation *simulation, struct position *position, uint32_t segment)
{
    if (!simulation->taking_lanes || segment < position->helped_before)
        return;
    position->helped_before = segment + 1;
    const tick waited = waited_in(simulation->visits, segment, &position->wait);
    const size_t place = waited ? place_of(simulation, position, segment) : 0;
    for (uint32_t lanes = waited ? simulation->taking_lanes : 0; lanes; lanes &= lanes - 1)
        add_change(simulation, (size_t)__builtin_ctz(lanes),
                   simulation->handovers[__builtin_ctz(lanes)].at[place].per_waited *
                       (double)(int64_t)waited);
}

static void emit_changes(struct sweep *sweep, uint32_t location, uint32_t skipping)
{
    struct simulation *simulation = sweep->context;
    for (size_t first = 0; simulation->changed;
         first += LANES_PER_STEP, simulation->changed >>= LANES_PER_STEP) {
        if (!(simulation->changed & ((1U << LANES_PER_STEP) - 1)))
            continue;
        struct step *step = sweep_emit(sweep, location, (struct link){.count = STEP_FIRST_LANES + first});
        double *change = &simulation->change[first];
        float halves[LANES_PER_STEP];
        for (size_t i = 0; i < LANES_PER_STEP; i++)
            halves[i] = (float)change[i];
        memcpy(step->data, halves, sizeof halves);
        memset(change, 0, LANES_PER_STEP * sizeof *change);
    }
    if (skipping)
        sweep_emit(sweep, location, (struct link){.count = STEP_SKIP})->data[0].whole = skipping;
}

static void describe_awaiting(struct simulation *simulation, struct position *position,
                              const struct link *link, struct step *step)
{
    const struct visits *visits = simulation->visits;
    const struct trace *trace = simulation->trace;
    const tick waited = waited_in(visits, link->segment, &position->wait);
    step->data[WAITED_UNTIL].real =
        (double)(int64_t)(overlap(0, trace->times.at[link->segment], visits->selection->begin,
                                  visits->selection->end) +
                          waited);
    if (!is_selected(visits, link->segment))
        return;
    const struct call_bytes bytes = bytes_of_call(trace, link->segment, &position->transfer);
    if (link_family(link->key) == LINK_MESSAGES)
        step->data[DELAYS].halves[HIDDEN] =
            (float)hidden_ticks(simulation->network, bytes, selected_length(visits, link->segment) - waited);
    step->data[DELAYS].halves[HOPS] =
        (float)(hops_of(trace, link) + HANDSHAKE * handshakes_of(trace, link, bytes));
}

static void emit(struct sweep *sweep, uint32_t location, const struct link *link, uint32_t skipping)
{
    struct simulation *simulation = sweep->context;
    const struct trace *trace = simulation->trace;
    const struct selection *selection = simulation->visits->selection;
    struct position *position = &simulation->positions.at[location - trace->first_location];
    struct step step = {0};
    if (!position->is_started)
        step.data[WORK].real =
            (double)overlap(0, trace->times.at[position->segment], selection->begin, selection->end);
    position->is_started = true;
    work_until(simulation, position, link->segment, &step);
    take_on_work(simulation, position, link->segment);
    if (link->awaits)
        describe_awaiting(simulation, position, link, &step);
    emit_changes(sweep, location, skipping);
    struct step *emitted = sweep_emit(sweep, location, *link);
    for (size_t i = 0; i < STEP_WORDS; i++)
        emitted->data[i] = step.data[i];
}

/* The lanes in which a call does not await its link. */
static uint32_t lanes_without(const struct simulation *simulation, const struct link *link)
{
    const struct graph *graph = simulation->visits->graph;
    const uint32_t without_fences = simulation->mended_in[FLAW_NEEDLESS_FENCE];
    const uint32_t removed = simulation->removed_in.at[simulation->trace->activity_of.at[link->segment]];
    switch (link_family(link->key)) {
    case LINK_PARTNERS:
        return (removed | ~without_fences) & UINT32_MAX >> (MAX_LANES - simulation->lanes);
    case LINK_WAIT:
        return removed | simulation->mended_in[graph->waits.at[(uint32_t)link->key].flaw];
    case LINK_COLLECTIVE:
        return without_fences && CONTAINS(graph->sparse_fences.at, graph->sparse_fences.count, link->segment,
                                          leading_u32)
                   ? removed | without_fences
                   : removed;
    default:
        return removed;
    }
}

void produce_steps(struct sweep *sweep, uint32_t location, tick bound)
{
    struct simulation *simulation = sweep->context;
    const struct trace *trace = simulation->trace;
    const struct graph *graph = simulation->visits->graph;
    struct position *position = &simulation->positions.at[location - trace->first_location];
    for (; position->link < span_of(graph, location)->end_link; position->link++) {
        const struct link *link = &graph->links.at[position->link];
        if (trace->times.at[link->segment] > bound)
            return;
        if (link_family(link->key) != LINK_PARTNERS || simulation->mended_in[FLAW_NEEDLESS_FENCE])
            emit(sweep, location, link, link->awaits ? lanes_without(simulation, link) : 0);
    }
    /* The run ends when the main threads do; the others matter only through their links. */
    const bool is_left_out = simulation->ideal_lane != UNCHANGED &&
                             !simulation->visits->selection->ranks.at[rank_of(trace, location)];
    if (!position->is_done && is_main_thread(trace, location))
        emit(sweep, location,
             &(struct link){.segment = last_of_run(timeline_of(trace, location)), .count = STEP_END},
             (uint32_t)is_left_out << simulation->ideal_lane);
    position->is_done = true;
}
