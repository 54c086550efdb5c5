/* Boils the owned threads down to steps. */
#include "analyzer/predictions/steps.h"

#include <string.h>

enum { CACHE_LINE = 64, THREADS_AHEAD = 2 };

/* In a table of handovers. */
static size_t place_of(const struct simulation *simulation, const struct position *position, size_t period)
{
    return (size_t)(position - simulation->positions.at) * simulation->visits->periods + period;
}

/* Whether an ascending table has the segment. `*next` is no further than its place, and moves there. */
static bool advance_to(const id_table *segments, size_t *next, uint32_t segment)
{
    while (*next < segments->count && segments->at[*next] < segment)
        ++*next;
    return *next < segments->count && segments->at[*next] == segment;
}

static __attribute__((noinline)) void change_network_time(struct simulation *simulation,
                                                          struct position *position, uint32_t call, tick own)
{
    const uint32_t activity = simulation->trace->activity_of.at[call];
    const double moving = simulation->changes_bandwidth
                              ? byte_ticks(simulation->network,
                                           bytes_of_call(simulation->trace, call, &position->transfer), own)
                              : 0;
    const double hops =
        advance_to(&simulation->trace->measures.round_trips, &position->round_trip, call) ? 2 : 0;
    if (moving <= 0 && hops <= 0)
        return;
    simulation->has_changes = true;
    for (size_t lane = UNCHANGED + 1; lane < simulation->lanes; lane++)
        if (lane != simulation->ideal_lane && !(simulation->removed_in.at[activity] >> lane & 1))
            simulation->change[lane] +=
                moving * (simulation->delays.hidden_tick[lane] - 1) + hops * simulation->delays.hop[lane];
}

static __attribute__((noinline)) void fill_row(const struct simulation *simulation,
                                               const struct group_effects *group, size_t place, double *row)
{
    memset(row, 0, 2 * simulation->changed_lanes * sizeof *row);
    for (uint32_t i = group->first; i < group->first + group->count; i++) {
        const struct effect *effect = &simulation->effects.at[i].effect;
        const uint32_t lane = simulation->effects.at[i].lane;
        row[lane] = effect->factor - 1;
        if (effect->movable > 0)
            row[lane] -= effect->movable * simulation->handovers[lane].at[place].given;
        row[simulation->changed_lanes + lane] = effect->added;
    }
}

static void add_row(double *restrict change, const double *restrict row, size_t lanes, double own)
{
    EACH_LANE (lane, lanes)
        change[lane] += row[lane] * own + row[lanes + lane];
}

static void apply_effects(struct simulation *simulation, struct position *position, uint32_t id, tick time,
                          tick own)
{
    const struct group_effects *group = &simulation->of_group.at[id];
    struct row_use *use = &simulation->row_uses.at[group->row];
    double *row = &simulation->rows.at[(size_t)group->row * 2 * simulation->changed_lanes];
    const uint32_t period = period_from(simulation->visits, &position->period, time);
    if (use->group != id || use->period != period) {
        fill_row(simulation, group, place_of(simulation, position, period), row);
        *use = (struct row_use){id, period};
    }
    add_row(simulation->change, row, simulation->changed_lanes, (double)(int64_t)own);
    simulation->has_changes = true;
}

/* Adds up the own time before a segment. */
static void work_until(struct simulation *simulation, struct position *position, struct time_reader *reader,
                       uint32_t end, struct simulated_step *step)
{
    const uint32_t *group_of = simulation->visits->group_of.at;
    const struct group_effects *of_group = simulation->of_group.at;
    const bool changes_calls = simulation->changes_bandwidth || simulation->has_round_trips;
    tick all = 0, in_calls = 0;
    if (!position->is_started)
        all = overlap(0, reader->times[position->segment], reader->begin, reader->end);
    position->is_started = true;
    uint32_t segment = position->segment;
    for (; segment < end; segment++) {
        const uint32_t group = group_of[segment];
        if (group == NO_GROUP)
            continue;
        const tick own = own_ticks(reader, segment);
        all += own;
        const struct group_effects effects = of_group[group];
        if (effects.count)
            apply_effects(simulation, position, group, reader->times[segment], own);
        if (!effects.is_call)
            continue;
        in_calls += own;
        if (changes_calls)
            change_network_time(simulation, position, segment, own);
    }
    position->segment = segment;
    step->work = (double)(int64_t)all;
    step->in_calls = (double)(int64_t)in_calls;
}

static void take_on_work(struct simulation *simulation, struct position *position, uint32_t segment,
                         tick waited)
{
    position->helped_before = segment + 1;
    const size_t place =
        place_of(simulation, position,
                 period_from(simulation->visits, &position->period, simulation->trace->times.at[segment]));
    for (uint32_t lanes = simulation->taking_lanes; lanes; lanes &= lanes - 1)
        simulation->change[__builtin_ctz(lanes)] +=
            simulation->handovers[__builtin_ctz(lanes)].at[place].per_waited * (double)(int64_t)waited;
    simulation->has_changes = true;
}

static void take_changes(float *restrict changes, double *restrict sums, size_t lanes)
{
    EACH_LANE (lane, lanes) {
        changes[lane] = (float)sums[lane];
        sums[lane] = 0;
    }
}

static void describe_awaiting(struct simulation *simulation, struct position *position,
                              const struct time_reader *reader, const struct link *link, tick waited,
                              struct simulated_step *step)
{
    const struct trace *trace = simulation->trace;
    step->waited_until =
        (double)(int64_t)(overlap(0, reader->times[link->segment], reader->begin, reader->end) + waited);
    step->hidden = 0;
    step->hops = step->handshakes = 0;
    if (!is_selected(reader, link->segment))
        return;
    const struct call_bytes bytes = bytes_of_call(trace, link->segment, &position->transfer);
    if (link_family(link->key) == LINK_MESSAGES)
        step->hidden =
            (float)hidden_ticks(simulation->network, bytes, selected_length(reader, link->segment) - waited);
    const unsigned hops = hops_of(trace, link);
    step->hops = (uint8_t)hops;
    step->handshakes = (uint8_t)handshakes_of(link, hops, bytes);
}

static void emit(struct sweep *sweep, struct position *position, struct time_reader *reader,
                 const struct link *link, uint32_t skipping)
{
    struct simulation *simulation = sweep->context;
    struct simulated_step *step = sweep_emit(sweep);
    step->link = *link;
    step->link.segment = skipping;
    work_until(simulation, position, reader, link->segment, step);
    const tick waited = waited_in(reader, link->segment);
    if (waited && simulation->taking_lanes && link->segment >= position->helped_before)
        take_on_work(simulation, position, link->segment, waited);
    if (link->awaits)
        describe_awaiting(simulation, position, reader, link, waited, step);
    step->has_changes = simulation->has_changes;
    if (simulation->has_changes)
        take_changes(step->changes, simulation->change, simulation->changed_lanes);
    simulation->has_changes = false;
}

/* The lanes in which a call does not await its link. */
static uint32_t lanes_without(const struct simulation *simulation, struct position *position,
                              const struct link *link)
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
        return without_fences && advance_to(&graph->sparse_fences, &position->sparse_fence, link->segment)
                   ? removed | without_fences
                   : removed;
    default:
        return removed;
    }
}

/* With many threads, each has only a few steps in a turn, and none of its data is in the cache. */
static void prefetch_thread(const struct simulation *simulation, const struct position *position)
{
    const struct trace *trace = simulation->trace;
    for (size_t line = 0; line < 2; line++) {
        __builtin_prefetch((char *)&simulation->visits->graph->links.at[position->link] + line * CACHE_LINE);
        __builtin_prefetch((char *)&trace->times.at[position->segment] + line * CACHE_LINE);
    }
    __builtin_prefetch(&simulation->visits->group_of.at[position->segment]);
    __builtin_prefetch(&trace->activity_of.at[position->segment]);
    __builtin_prefetch(position->wait);
    if (position->transfer)
        __builtin_prefetch(&trace->measures.transfers.at[position->transfer]);
    if (position->sparse_fence)
        __builtin_prefetch(&simulation->visits->graph->sparse_fences.at[position->sparse_fence]);
}

/* Flattened, so that the reader stays in registers. */
__attribute__((flatten)) void produce_steps(struct sweep *sweep, uint32_t location, tick bound)
{
    struct simulation *simulation = sweep->context;
    const struct trace *trace = simulation->trace;
    const struct graph *graph = simulation->visits->graph;
    struct position *position = &simulation->positions.at[location - trace->first_location];
    if (location + THREADS_AHEAD < trace->end_location && graph->links.count)
        prefetch_thread(simulation, position + THREADS_AHEAD);
    struct time_reader reader = time_reader_at(simulation->visits, 0);
    reader.wait = position->wait;
    const size_t end = span_of(graph, location)->end_link;
    size_t next = position->link;
    for (; next < end && reader.times[graph->links.at[next].segment] <= bound; next++) {
        const struct link *link = &graph->links.at[next];
        if (link_family(link->key) != LINK_PARTNERS || simulation->mended_in[FLAW_NEEDLESS_FENCE])
            emit(sweep, position, &reader, link,
                 link->awaits ? lanes_without(simulation, position, link) : 0);
    }
    position->link = next;
    position->wait = reader.wait;
    if (next < end || position->is_done)
        return;
    position->is_done = true;
    /* The run ends when the main threads do; the others matter only through their links. */
    const bool is_left_out = simulation->ideal_lane != UNCHANGED &&
                             !simulation->visits->selection->ranks.at[rank_of(trace, location)];
    if (is_main_thread(trace, location))
        emit(sweep, position, &reader, &(struct link){.segment = last_of_run(timeline_of(trace, location))},
             (uint32_t)is_left_out << simulation->ideal_lane);
}
