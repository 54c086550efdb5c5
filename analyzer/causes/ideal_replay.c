/* One forward sweep that runs the program again four times over: on a network that takes no time, and on the
 * real one with each of the costliest activities balanced. Waiting is dropped, and comes back only through
 * the links. */
#include "analyzer/causes/causes.h"
#include "analyzer/causes/sweep.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { IDEAL = PREDICTIONS };
_Static_assert((int)IDEAL < (int)LANES, "each prediction has a lane, and the ideal network the last");

/* How far an owned thread has been emitted. */
struct progress_mark {
    uint32_t segment;
    size_t link, end_link, wait;
    double visit[PREDICTIONS]; /* ticks of one visit to each balanced activity */
    bool done;
};

struct simulation {
    struct causes *causes;
    const struct trace *trace;
    TABLE(struct progress_mark) marks;
    TABLE(uint8_t) treatment;   /* by activity */
    TABLE(struct lanes) clocks; /* on the root, by location */
    struct lanes end;
};

/* Below PREDICTIONS, a treatment is the lane that balances the activity. */
enum { AS_RECORDED = PREDICTIONS, LANE_MASK = 3, IS_TRANSFER = 4, IS_POLLING = 8 };

/* Adds up the work before a segment. Polling is waiting in all but name, so it is dropped too. */
static void work_until(struct simulation *simulation, uint32_t location, uint32_t end, struct step *step)
{
    const struct trace *trace = simulation->trace;
    const struct usage *usage = &simulation->causes->usage;
    const tick from = simulation->causes->replay->selection->begin;
    const tick to = simulation->causes->replay->selection->end;
    struct progress_mark *mark = &simulation->marks.at[location - trace->first_location];
    const size_t end_wait = thread_index_of(usage, location)->end_wait;
    const tick *times = trace->times.at;
    tick all = mark->segment == timeline_of(trace, location)->first && mark->segment < end
                   ? overlap(0, times[mark->segment], from, to)
                   : 0;
    tick transfer = 0;
    double change[LANES] = {0};
    for (uint32_t segment = mark->segment; segment < end; segment++) {
        tick ticks = overlap(times[segment], times[segment + 1], from, to);
        const bool visited = ticks > 0;
        for (; mark->wait < end_wait && usage->waits[mark->wait].segment == segment; mark->wait++)
            ticks -= overlap(usage->waits[mark->wait].from, usage->waits[mark->wait].to, from, to);
        const uint8_t treatment = simulation->treatment.at[trace->activity_of.at[segment]];
        ticks = treatment & IS_POLLING ? 0 : ticks;
        all += ticks;
        transfer += treatment & IS_TRANSFER ? ticks : 0;
        if ((treatment & LANE_MASK) != AS_RECORDED && visited)
            change[treatment & LANE_MASK] += mark->visit[treatment & LANE_MASK] - (double)(int64_t)ticks;
    }
    mark->segment = (uint32_t)max_u64(mark->segment, end);
    change[IDEAL] = -(double)(int64_t)transfer;
    for (size_t lane = 0; lane < LANES; lane++)
        step->data[lane].real = (double)(int64_t)all + change[lane];
}

static void produce(struct sweep *sweep, uint32_t location, tick bound)
{
    struct simulation *simulation = sweep->context;
    const struct trace *trace = simulation->trace;
    const struct replay *replay = simulation->causes->replay;
    struct progress_mark *mark = &simulation->marks.at[location - trace->first_location];
    for (; mark->link < mark->end_link; mark->link++) {
        const struct link *link = &replay->links.at[mark->link];
        if (trace->times.at[link->segment] > bound)
            return;
        work_until(simulation, location, link->segment, sweep_emit(sweep, location, *link));
    }
    /* The run ends when the main threads do; the others matter only through their links. */
    const uint32_t rank = rank_of(trace, location);
    const struct timeline *timeline = timeline_of(trace, location);
    if (!mark->done && is_main_thread(trace, location) && replay->selection->ranks.at[rank])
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

/* A wait that no link stands for, such as one for a lock, is a dependence all the same. */
static void link_remaining_waits(struct causes *causes)
{
    struct replay *replay = causes->replay;
    const struct trace *trace = replay->trace;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct thread_index *thread = thread_index_of(&causes->usage, location);
        for (size_t i = thread->first_wait; i < thread->end_wait; i++)
            if (!replay->waits.at[i].linked && replay->waits.at[i].pattern != PATTERN_WAIT_AT_FINALIZE)
                TABLE_PUSH(&replay->links, await_link(replay->waits.at[i].segment,
                                                      link_key(LINK_WAIT, location, (uint32_t)i), 1));
    }
    TABLE_EACH (delay, &causes->delays)
        if (!delay->linked && activity_at(trace, delay->segment)->role != ROLE_FINALIZE)
            TABLE_PUSH(&replay->links,
                       signal_link(delay->segment, link_key(LINK_WAIT, delay->waiter, delay->wait)));
    TABLE_FREE(&causes->delays);
    SORT(replay->links.at, replay->links.count, link_order, NULL);
}

static void choose_treatments(struct simulation *simulation)
{
    const struct activities *activities = &simulation->trace->activities;
    for (uint32_t id = 0; id < activities->all.count; id++) {
        unsigned lane = 0;
        while (lane < PREDICTIONS && simulation->causes->balanced[lane] != id)
            lane++;
        TABLE_PUSH(&simulation->treatment,
                   lane | (activities->all.at[id].kind == ACTIVITY_CALL ? IS_TRANSFER : 0) |
                       (role_polls(activities->all.at[id].role) ? IS_POLLING : 0));
    }
}

/* Balanced, every rank spends the mean time in the activity, spread evenly over its own visits. */
static void plan_visits(struct simulation *simulation, uint32_t rank)
{
    const struct trace *trace = simulation->trace;
    const struct causes *causes = simulation->causes;
    const struct selection *selection = causes->replay->selection;
    const struct rank *threads = &trace->definitions.ranks.at[rank];
    uint64_t visits[LANES] = {0};
    const uint32_t end = timeline_of(trace, threads->end_location - 1)->last;
    for (uint32_t segment = timeline_of(trace, threads->first_location)->first; segment < end; segment++)
        visits[simulation->treatment.at[trace->activity_of.at[segment]] & LANE_MASK] +=
            overlap(trace->times.at[segment], trace->times.at[segment + 1], selection->begin,
                    selection->end) > 0;
    for (size_t lane = 0; lane < PREDICTIONS; lane++) {
        const uint32_t activity = causes->balanced[lane];
        for (uint32_t location = threads->first_location; visits[lane] && location < threads->end_location;
             location++)
            simulation->marks.at[location - trace->first_location].visit[lane] =
                (double)(causes->profile.time.at[activity] - causes->profile.waiting.at[activity]) /
                selection->rank_count / (double)visits[lane];
    }
}

void replay_ideally(struct causes *causes)
{
    const struct replay *replay = causes->replay;
    const struct trace *trace = replay->trace;
    struct simulation simulation = {.causes = causes, .trace = trace};
    struct sweep sweep = {
        .trace = trace, .context = &simulation, .produce = produce, .arrive = arrive, .depart = depart};
    link_remaining_waits(causes);
    choose_treatments(&simulation);
    size_t link = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        const size_t first = link;
        if (link < replay->links.count)
            link += COUNT_UP_TO(replay->links.at + link, replay->links.count - link, timeline->last,
                                leading_u32, NULL);
        TABLE_PUSH(&simulation.marks,
                   (struct progress_mark){.segment = timeline->first,
                                          .link = first,
                                          .end_link = link,
                                          .wait = thread_index_of(&causes->usage, location)->first_wait});
    }
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        plan_visits(&simulation, rank);
    for (size_t i = 0; i < replay->links.count; i += batch_sizes.sampled_steps)
        sweep_sample(&sweep, trace->times.at[replay->links.at[i].segment]);
    if (is_root_process())
        TABLE_ZEROS(&simulation.clocks, trace->definitions.locations.count);
    sweep_run(&sweep);

    memcpy(causes->predicted, simulation.end.at, sizeof causes->predicted);
    causes->ideal_wall = simulation.end.at[IDEAL];
    TABLE_FREE(&simulation.marks);
    TABLE_FREE(&simulation.treatment);
    TABLE_FREE(&simulation.clocks);
}
