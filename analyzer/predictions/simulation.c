/* Runs the program again, in one forward sweep for each LANES scenarios. Waiting is dropped, and comes back
 * only through the links. */
#include "analyzer/graph/sweep.h"
#include "analyzer/predictions/predictions.h"
#include "common/min_max.h"

/* How far an owned thread has been emitted. */
struct progress_mark {
    uint32_t segment;
    size_t link, end_link, wait;
    double visit[LANES]; /* ticks of one visit to each balanced activity */
    bool done;
};

struct simulation {
    const struct graph *graph;
    const struct selection *selection;
    struct scenario scenarios[LANES];
    const struct trace *trace;
    TABLE(struct progress_mark) marks;
    TABLE(uint8_t) treatment;   /* by activity */
    TABLE(struct lanes) clocks; /* on the root, by location */
    struct lanes end;
};

/* A treatment has a bit for each lane that balances the activity, and these. */
enum { LANE_BITS = (1 << LANES) - 1, IS_TRANSFER = 1 << LANES, IS_POLLING = 2 << LANES };

/* Adds up the work before a segment. Polling is waiting in all but name, so it is dropped too. */
static void work_until(struct simulation *simulation, uint32_t location, uint32_t end, struct step *step)
{
    const struct trace *trace = simulation->trace;
    const struct graph *graph = simulation->graph;
    const tick from = simulation->selection->begin;
    const tick to = simulation->selection->end;
    struct progress_mark *mark = &simulation->marks.at[location - trace->first_location];
    const size_t end_wait = span_of(graph, location)->end_wait;
    const tick *times = trace->times.at;
    tick all = mark->segment == timeline_of(trace, location)->first && mark->segment < end
                   ? overlap(0, times[mark->segment], from, to)
                   : 0;
    tick transfer = 0;
    double change[LANES] = {0};
    for (uint32_t segment = mark->segment; segment < end; segment++) {
        tick ticks = overlap(times[segment], times[segment + 1], from, to);
        const bool visited = ticks > 0;
        for (; mark->wait < end_wait && graph->waits.at[mark->wait].segment == segment; mark->wait++)
            ticks -= overlap(graph->waits.at[mark->wait].from, graph->waits.at[mark->wait].to, from, to);
        const uint8_t treatment = simulation->treatment.at[trace->activity_of.at[segment]];
        ticks = treatment & IS_POLLING ? 0 : ticks;
        all += ticks;
        transfer += treatment & IS_TRANSFER ? ticks : 0;
        for (unsigned lanes = visited ? treatment & LANE_BITS : 0; lanes; lanes &= lanes - 1)
            change[__builtin_ctz(lanes)] += mark->visit[__builtin_ctz(lanes)] - (double)(int64_t)ticks;
    }
    mark->segment = (uint32_t)max_u64(mark->segment, end);
    for (size_t lane = 0; lane < LANES; lane++)
        step->data[lane].real =
            (double)(int64_t)all +
            (change[lane] - (simulation->scenarios[lane].ideal_network ? (double)(int64_t)transfer : 0));
}

static void produce(struct sweep *sweep, uint32_t location, tick bound)
{
    struct simulation *simulation = sweep->context;
    const struct trace *trace = simulation->trace;
    const struct graph *graph = simulation->graph;
    struct progress_mark *mark = &simulation->marks.at[location - trace->first_location];
    for (; mark->link < mark->end_link; mark->link++) {
        const struct link *link = &graph->links.at[mark->link];
        if (trace->times.at[link->segment] > bound)
            return;
        work_until(simulation, location, link->segment, sweep_emit(sweep, location, *link));
    }
    /* The run ends when the main threads do; the others matter only through their links. */
    const uint32_t rank = rank_of(trace, location);
    const struct timeline *timeline = timeline_of(trace, location);
    if (!mark->done && is_main_thread(trace, location) && simulation->selection->ranks.at[rank])
        work_until(simulation, location, timeline->finalize ? timeline->finalize : timeline->last,
                   sweep_emit(sweep, location, (struct link){0}));
    mark->done = true;
}

static void raise_to(struct lanes *lanes, const struct lanes *other)
{
    for (size_t lane = 0; lane < LANES; lane++)
        lanes->at[lane] = other->at[lane] > lanes->at[lane] ? other->at[lane] : lanes->at[lane];
}

static void arrive(struct sweep *sweep, const struct step *step, struct lanes *signal)
{
    struct simulation *simulation = sweep->context;
    struct lanes *clock = &simulation->clocks.at[step->link.segment];
    for (size_t lane = 0; lane < LANES; lane++)
        clock->at[lane] += step->data[lane].real;
    *signal = *clock;
    if (!step->link.signals && !step->link.awaits)
        raise_to(&simulation->end, clock);
}

static void depart(struct sweep *sweep, const struct step *step, const struct lanes *awaited)
{
    struct simulation *simulation = sweep->context;
    raise_to(&simulation->clocks.at[step->link.segment], awaited);
}

static void choose_treatments(struct simulation *simulation)
{
    TABLE_EACH (activity, &simulation->trace->activities.all)
        TABLE_PUSH(&simulation->treatment, (activity->kind == ACTIVITY_CALL ? IS_TRANSFER : 0) |
                                               (role_polls(activity->role) ? IS_POLLING : 0));
    for (size_t lane = 0; lane < LANES; lane++)
        if (simulation->scenarios[lane].balanced != ID_NONE)
            simulation->treatment.at[simulation->scenarios[lane].balanced] |= 1U << lane;
}

/* Balanced, every rank spends the mean time in the activity, spread evenly over its own visits. */
static void plan_visits(struct simulation *simulation, const struct profile *profile, uint32_t rank)
{
    const struct trace *trace = simulation->trace;
    const struct selection *selection = simulation->selection;
    const struct rank *threads = &trace->definitions.ranks.at[rank];
    uint64_t by_lanes[LANE_BITS + 1] = {0};
    const uint32_t end = timeline_of(trace, threads->end_location - 1)->last;
    for (uint32_t segment = timeline_of(trace, threads->first_location)->first; segment < end; segment++)
        by_lanes[simulation->treatment.at[trace->activity_of.at[segment]] & LANE_BITS] +=
            overlap(trace->times.at[segment], trace->times.at[segment + 1], selection->begin,
                    selection->end) > 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        const uint32_t activity = simulation->scenarios[lane].balanced;
        const uint64_t visits =
            activity == ID_NONE ? 0 : by_lanes[simulation->treatment.at[activity] & LANE_BITS];
        for (uint32_t location = threads->first_location; visits && location < threads->end_location;
             location++)
            simulation->marks.at[location - trace->first_location].visit[lane] =
                (double)(profile->time.at[activity] - profile->waiting.at[activity]) / selection->rank_count /
                (double)visits;
    }
}

static void run_sweep(struct simulation *simulation, const struct profile *profile)
{
    const struct graph *graph = simulation->graph;
    const struct trace *trace = graph->trace;
    struct sweep sweep = {
        .trace = trace, .context = simulation, .produce = produce, .arrive = arrive, .depart = depart};
    choose_treatments(simulation);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        TABLE_PUSH(&simulation->marks, (struct progress_mark){.segment = timeline_of(trace, location)->first,
                                                              .link = span_of(graph, location)->first_link,
                                                              .end_link = span_of(graph, location)->end_link,
                                                              .wait = span_of(graph, location)->first_wait});
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        plan_visits(simulation, profile, rank);
    for (size_t i = 0; i < graph->links.count; i += batch_sizes.sampled_steps)
        sweep_sample(&sweep, trace->times.at[graph->links.at[i].segment]);
    if (is_root_process())
        TABLE_ZEROS(&simulation->clocks, trace->definitions.locations.count);
    sweep_run(&sweep);
    TABLE_FREE(&simulation->marks);
    TABLE_FREE(&simulation->treatment);
    TABLE_FREE(&simulation->clocks);
}

void simulate(prediction_table *predictions, const struct graph *graph, const struct selection *selection,
              const struct profile *profile)
{
    for (size_t first = 0; first < predictions->count; first += LANES) {
        struct prediction *batch = predictions->at + first;
        const size_t count = min_u64(predictions->count - first, LANES);
        struct simulation simulation = {.graph = graph, .selection = selection, .trace = graph->trace};
        for (size_t lane = 0; lane < LANES; lane++)
            simulation.scenarios[lane] =
                lane < count ? batch[lane].scenario : (struct scenario){.balanced = ID_NONE};
        run_sweep(&simulation, profile);
        for (size_t lane = 0; lane < count; lane++)
            batch[lane].wall = simulation.end.at[lane];
    }
}
