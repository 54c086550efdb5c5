/* One backward sweep over the wait states, which passes costs on to earlier waits and follows the critical
 * path. Each wait signals its cost, and whether it lies on the path, to its stretch on the late thread. */
#include "analyzer/causes/search.h"
#include "analyzer/graph/device_time.h"
#include "analyzer/graph/sweep.h"
#include "analyzer/support/heap.h"
#include "analyzer/support/sort.h"

#include <math.h>

/* The lanes, and the kinds of answer. COST is what each tick of waiting in the stretch takes. PATH_END is one
 * more than the wait's end, in ticks of the wall, if the path runs through it. */
enum { COST, PATH_END };

/* A wait signals, and a stretch awaits. A step that does neither starts the path at `to`. */
struct backward_step {
    struct link link; /* `segment` holds the index of the wait or the stretch */
    tick from, to;
    double cost, per_tick; /* of a wait */
    bool is_for_device;    /* the device's work has taken what would be passed on to it */
};

/* A claim is a cost that the thread's waits since the time `key` share, at `real` per tick. */
struct thread_state {
    tick path_start; /* 0 while the path is elsewhere */
    double rate;     /* of all claims */
    struct heap_entry claims[];
};

/* What is left to emit of an owned thread. */
struct remaining {
    size_t first_stretch, stretches, waits;
};

struct tracer {
    struct search *search;
    const struct trace *trace;
    id_table order; /* of the stretches, by segment */
    TABLE(struct remaining) remaining;
    uint32_t path_location; /* until its first step is emitted */
    tick path_start;
    /* A power of two above any sum of rates. Rounded to its last digit, they add up alike in any order. */
    double rate_limit;
    double signal[LANE_GROUP];
};

static void emit_wait(struct sweep *sweep, const struct wait *wait, const struct delay *delay, size_t index)
{
    *(struct backward_step *)sweep_emit(sweep) = (struct backward_step){
        signal_link((uint32_t)index, link_key(LINK_WAIT, wait->late_location, delay->stretch)),
        wait->from,
        wait->to,
        delay->cost,
        delay->passes_on ? delay->per_tick : 0,
        awaits_stream(sweep->trace, wait)};
}

static void produce(struct sweep *sweep, uint32_t location, tick bound)
{
    struct tracer *tracer = sweep->context;
    const struct search *search = tracer->search;
    const size_t first_wait = span_of(search->graph, location)->first_wait;
    struct remaining *left = &tracer->remaining.at[location - tracer->trace->first_location];
    if (location == tracer->path_location) {
        *(struct backward_step *)sweep_emit(sweep) = (struct backward_step){.to = tracer->path_start};
        tracer->path_location = ID_NONE;
    }
    for (;;) {
        const struct wait *wait = left->waits > first_wait ? &search->graph->waits.at[left->waits - 1] : NULL;
        const struct stretch *stretch = left->stretches > left->first_stretch
                                            ? &search->stretches.at[tracer->order.at[left->stretches - 1]]
                                            : NULL;
        if (wait && (!stretch || wait->segment >= stretch->segment)) {
            if (wait->to < bound)
                return;
            left->waits--;
            emit_wait(sweep, wait, &search->delays.at[left->waits], left->waits);
        } else if (stretch && tracer->trace->times.at[stretch->segment] >= bound) {
            const uint32_t id = tracer->order.at[--left->stretches];
            *(struct backward_step *)sweep_emit(sweep) = (struct backward_step){
                await_link(id, link_key(LINK_WAIT, location, id), stretch->waits), .from = stretch->since,
                .to = tracer->trace->times.at[stretch->segment]};
        } else {
            return;
        }
    }
}

static size_t claim_count(const byte_table *state)
{
    return (state->count - sizeof(struct thread_state)) / sizeof(struct heap_entry);
}

static void add_claim(byte_table *state, tick since, double rate)
{
    struct thread_state *thread = (struct thread_state *)state->at;
    const size_t count = claim_count(state);
    thread->rate += rate;
    /* The members of one collective all lay claim to the same stretch. */
    if (count && thread->claims[0].key == since) {
        thread->claims[0].real += rate;
        return;
    }
    table_room(state, sizeof(struct heap_entry));
    heap_push(((struct thread_state *)state->at)->claims, count, (struct heap_entry){since, .real = rate});
}

/* With all that are equally late, however the processes had joined them. */
static struct heap_entry take_latest_claim(byte_table *state)
{
    struct thread_state *thread = (struct thread_state *)state->at;
    struct heap_entry claim = {thread->claims[0].key, .real = 0};
    for (; claim_count(state) && thread->claims[0].key == claim.key; state->count -= sizeof claim)
        claim.real += heap_pop(thread->claims, claim_count(state)).real;
    thread->rate = claim_count(state) && thread->rate > claim.real ? thread->rate - claim.real : 0;
    return claim;
}

static const double *arrive(struct sweep *sweep, byte_table *state, const void *record)
{
    struct tracer *tracer = sweep->context;
    const struct backward_step *step = record;
    struct thread_state *thread = (struct thread_state *)state->at;
    if (!step->link.signals) {
        thread->path_start = step->link.awaits ? thread->path_start : step->to;
        return NULL;
    }
    double passed_on = 0, path_end = 0;
    while (claim_count(state) && thread->claims[0].key > step->from) {
        const struct heap_entry claim = take_latest_claim(state);
        passed_on += claim.real * (double)overlap(step->from, step->to, claim.key, step->to);
    }
    passed_on = step->is_for_device ? 0 : passed_on + thread->rate * (double)(step->to - step->from);
    if (passed_on > 0)
        sweep_answer(sweep,
                     (struct sweep_answer){sweep->running, step->link.segment, COST, .real = passed_on});
    if (step->from < thread->path_start) {
        path_end =
            (double)overlap(0, earlier(thread->path_start, step->to), tracer->trace->wall_begin, UINT64_MAX) +
            1;
        thread->path_start = 0;
    }
    tracer->signal[COST] =
        ((passed_on + step->cost) * step->per_tick + tracer->rate_limit) - tracer->rate_limit;
    tracer->signal[PATH_END] = path_end;
    return tracer->signal;
}

static void depart(struct sweep *sweep, byte_table *state, const void *record, const double *awaited)
{
    const struct backward_step *step = record;
    if (awaited[COST] > 0)
        add_claim(state, step->from, awaited[COST]);
    if (awaited[PATH_END] > 0) {
        const tick end = sweep->trace->wall_begin + (tick)awaited[PATH_END] - 1;
        ((struct thread_state *)state->at)->path_start = end;
        sweep_answer(sweep,
                     (struct sweep_answer){sweep->running, step->link.segment, PATH_END, .whole = end});
    }
}

static tick due(const void *step)
{
    return ((const struct backward_step *)step)->to;
}

static void take_answer(struct sweep *sweep, const struct sweep_answer *answer)
{
    struct search *search = ((struct tracer *)sweep->context)->search;
    if (answer->kind == COST) {
        search->delays.at[answer->index].cost += answer->real;
    } else {
        search->stretches.at[answer->index].is_on_path = true;
        search->stretches.at[answer->index].path_end = answer->whole;
    }
}

/* The path runs on a thread from the end of its last wait before the segment, up to `to`. */
static void add_to_path(struct search *search, uint32_t location, uint32_t segment, tick to)
{
    const struct selection *selection = search->selection;
    const size_t next_wait = first_wait_from(&search->usage, location, segment);
    const tick from = next_wait > span_of(search->graph, location)->first_wait
                          ? search->graph->waits.at[next_wait - 1].to
                          : 0;
    usage_add(&search->usage, location, later(from, selection->begin), earlier(to, selection->end), segment);
    if (search->path && from < to)
        TABLE_PUSH(search->path, (struct path_stretch){location, from, to});
}

/* Books what was added to the path on one thread. */
static void book_path(struct search *search, uint32_t location)
{
    struct usage *usage = &search->usage;
    const uint32_t rank = rank_of(usage->trace, location);
    tick total = 0;
    TABLE_EACH (activity, &usage->activities) {
        sums_add(&search->found->critical_path, *activity, rank / search->selection->bin_ranks,
                 whole_ticks(usage->ticks.at[*activity]), 0);
        total += usage->ticks.at[*activity];
    }
    sums_add(&search->found->critical_ranks, 0, rank, whole_ticks(total), 0);
    usage_clear(usage);
}

static void book_stretches_on_path(const struct tracer *tracer)
{
    struct search *search = tracer->search;
    uint32_t location = ID_NONE;
    TABLE_EACH (id, &tracer->order) {
        const struct stretch *stretch = &search->stretches.at[*id];
        if (!stretch->is_on_path)
            continue;
        if (location != stretch->location && location != ID_NONE)
            book_path(search, location);
        location = stretch->location;
        add_to_path(search, location, stretch->segment,
                    earlier(tracer->trace->times.at[stretch->segment], stretch->path_end));
    }
    if (location != ID_NONE)
        book_path(search, location);
}

/* The segment at whose beginning the thread's part in the run ends. */
static uint32_t last_recorded(const struct trace *trace, const struct timeline *timeline)
{
    uint32_t segment = timeline->finalize ? timeline->finalize : timeline->last;
    while (segment > timeline->first && trace->times.at[segment - 1] >= trace->wall_end &&
           trace->times.at[segment] > trace->wall_end)
        segment--;
    while (segment > timeline->first && trace->activity_of.at[segment - 1] == UNRECORDED)
        segment--;
    return segment;
}

/* The path starts, going backwards, on the thread that ends last; of several, one that calls MPI_Finalize. */
static void start_path(struct tracer *tracer)
{
    const struct trace *trace = tracer->trace;
    uint64_t best = 0;
    uint32_t own = ID_NONE;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        const uint64_t claim = earlier(trace->times.at[last_recorded(trace, timeline)], trace->wall_end)
                                   << 1 |
                               (timeline->finalize != 0);
        if (!is_stream(trace, location) && (claim > best || own == ID_NONE)) {
            best = claim;
            own = location;
        }
    }
    const uint64_t winning = all_reduce_one(REDUCE_MAX, best);
    tracer->path_location = (uint32_t)all_reduce_one(REDUCE_MIN, best == winning ? own : ID_NONE);
    tracer->path_start = winning >> 1;
    if (tracer->path_location != own)
        return;
    add_to_path(tracer->search, own, last_recorded(trace, timeline_of(trace, own)), tracer->path_start);
    book_path(tracer->search, own);
}

static uint64_t segment_of_stretch(const void *id, const void *search)
{
    return ((const struct search *)search)->stretches.at[*(const uint32_t *)id].segment;
}

/* Each thread's stretches were asked about nearly in order, so counting them out leaves little to sort. */
static void order_stretches(struct tracer *tracer)
{
    const struct search *search = tracer->search;
    const uint32_t first_location = tracer->trace->first_location;
    TABLE_ZEROS(&tracer->remaining, search->graph->threads.count);
    struct remaining *threads = tracer->remaining.at;
    TABLE_EACH (stretch, &search->stretches)
        threads[stretch->location - first_location].stretches++;
    for (size_t i = 0, first = 0; i < tracer->remaining.count; i++) {
        const size_t count = threads[i].stretches;
        threads[i] = (struct remaining){first, first, search->graph->threads.at[i].end_wait};
        first += count;
    }
    TABLE_ZEROS(&tracer->order, search->stretches.count);
    for (uint32_t id = 0; id < search->stretches.count; id++)
        tracer->order.at[threads[search->stretches.at[id].location - first_location].stretches++] = id;
    SORT(tracer->order.at, tracer->order.count, segment_of_stretch, search);
}

static tick time_of_wait(const struct sweep *sweep, size_t index)
{
    return ((const struct tracer *)sweep->context)->search->graph->waits.at[index / 2].to;
}

void trace_back(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    struct tracer tracer = {.search = search,
                            .trace = trace,
                            .rate_limit = ldexp(64, ilogb((double)trace->definitions.locations.count))};
    struct sweep sweep = {.trace = trace,
                          .backward = true,
                          .adds = true,
                          .lanes = LANE_GROUP,
                          .step_size = sizeof(struct backward_step),
                          .state_size = sizeof(struct thread_state),
                          .context = &tracer,
                          .time_count = 2 * search->graph->waits.count,
                          .time_at = time_of_wait,
                          .produce = produce,
                          .arrive = arrive,
                          .depart = depart,
                          .due = due,
                          .take_answer = take_answer};
    order_stretches(&tracer);
    start_path(&tracer);
    sweep_run(&sweep);
    book_stretches_on_path(&tracer);
    TABLE_FREE(&tracer.order);
    TABLE_FREE(&tracer.remaining);
}
