/* One backward sweep over the wait states, which passes costs on to earlier waits and follows the critical
 * path. Each wait signals its cost, and whether it lies on the path, to the step of its delay on the late
 * thread. */
#include "analyzer/causes/search.h"
#include "analyzer/graph/sweep.h"

enum { WAIT_FROM, WAIT_TO, WAIT_TICKS };
enum { DELAY_SINCE, DELAY_PER_TICK, DELAY_INDEX };
/* PATH_END is one more than the wait's end, in ticks of the wall, if the path runs through it. */
enum { PASSED_ON, OWN, PATH_END };

/* A cost that the thread's waits since some time share, at this much per tick. */
struct claim {
    tick since;
    double rate;
};

struct thread_claims {
    TABLE(struct claim) heap; /* the latest `since` first */
    double rate;
};

/* What is left to emit of an owned thread. */
struct remaining {
    size_t first_delay, delays, waits;
};

struct tracer {
    struct search *search;
    const struct trace *trace;
    TABLE(struct remaining) remaining;
    TABLE(struct thread_claims) claims; /* on the root, by location */
    uint32_t path_location;             /* where the path is, or ID_NONE between two threads */
    tick path_start;
    double signal[LANE_GROUP];
};

static void produce(struct sweep *sweep, uint32_t location, tick bound)
{
    struct tracer *tracer = sweep->context;
    const struct search *search = tracer->search;
    const size_t first_wait = span_of(search->graph, location)->first_wait;
    struct remaining *left = &tracer->remaining.at[location - tracer->trace->first_location];
    for (;;) {
        const struct wait *wait = left->waits > first_wait ? &search->graph->waits.at[left->waits - 1] : NULL;
        const struct delay *delay =
            left->delays > left->first_delay ? &search->delays.at[left->delays - 1] : NULL;
        if (wait && (!delay || wait->segment >= delay->segment)) {
            if (wait->to < bound)
                return;
            struct step *step = sweep_emit(
                sweep, location, signal_link(0, link_key(LINK_WAIT, location, (uint32_t)--left->waits)));
            step->data[WAIT_FROM].whole = wait->from;
            step->data[WAIT_TO].whole = wait->to;
            step->data[WAIT_TICKS].real = (double)selected_ticks(
                search->selection, rank_of(tracer->trace, location), wait->from, wait->to);
        } else if (delay && tracer->trace->times.at[delay->segment] >= bound) {
            struct step *step = sweep_emit(sweep, location,
                                           await_link(0, link_key(LINK_WAIT, delay->waiter, delay->wait), 1));
            step->data[DELAY_SINCE].whole = delay->since;
            step->data[DELAY_PER_TICK].real = delay->passes_on ? delay->per_tick : 0;
            step->data[DELAY_INDEX].whole = --left->delays;
        } else {
            return;
        }
    }
}

static void add_claim(struct thread_claims *claims, struct claim claim)
{
    claims->rate += claim.rate;
    /* The members of one collective all lay claim to the same stretch. */
    if (claims->heap.count && claims->heap.at[0].since == claim.since) {
        claims->heap.at[0].rate += claim.rate;
        return;
    }
    TABLE_PUSH(&claims->heap, claim);
    size_t at = claims->heap.count - 1;
    for (; at && claims->heap.at[(at - 1) / 2].since < claim.since; at = (at - 1) / 2)
        claims->heap.at[at] = claims->heap.at[(at - 1) / 2];
    claims->heap.at[at] = claim;
}

static void drop_latest_claim(struct thread_claims *claims)
{
    struct claim *heap = claims->heap.at;
    const size_t count = --claims->heap.count;
    claims->rate = count && claims->rate > heap[0].rate ? claims->rate - heap[0].rate : 0;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].since > heap[child].since;
        if (heap[child].since <= heap[count].since)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static const double *arrive(struct sweep *sweep, const struct step *step)
{
    if (!step->link.signals)
        return NULL;
    struct tracer *tracer = sweep->context;
    double *signal = memset(tracer->signal, 0, sizeof tracer->signal);
    struct thread_claims *claims = &tracer->claims.at[step->link.segment];
    const tick from = step->data[WAIT_FROM].whole;
    const tick to = step->data[WAIT_TO].whole;
    for (; claims->heap.count && claims->heap.at[0].since > from; drop_latest_claim(claims))
        signal[PASSED_ON] +=
            claims->heap.at[0].rate * (double)overlap(from, to, claims->heap.at[0].since, to);
    signal[PASSED_ON] += claims->rate * (double)(to - from);
    signal[OWN] = step->data[WAIT_TICKS].real;
    if (tracer->path_location == step->link.segment && from < tracer->path_start) {
        tracer->path_location = ID_NONE;
        tracer->path_start = earlier(tracer->path_start, to);
        signal[PATH_END] = (double)overlap(0, tracer->path_start, tracer->trace->wall_begin, UINT64_MAX) + 1;
    }
    return signal;
}

static void depart(struct sweep *sweep, const struct step *step, const double *awaited)
{
    struct tracer *tracer = sweep->context;
    const uint32_t location = step->link.segment;
    const double rate = (awaited[PASSED_ON] + awaited[OWN]) * step->data[DELAY_PER_TICK].real;
    if (rate > 0)
        add_claim(&tracer->claims.at[location], (struct claim){step->data[DELAY_SINCE].whole, rate});
    if (awaited[PATH_END] > 0)
        tracer->path_location = location;
    if (awaited[PASSED_ON] > 0 || awaited[PATH_END] > 0)
        sweep_answer(sweep, (struct sweep_result){location,
                                                  (uint32_t)step->data[DELAY_INDEX].whole,
                                                  {awaited[PASSED_ON], awaited[PATH_END]}});
}

/* The path runs on a thread from the end of its last wait before the segment, up to `to`. */
static void add_to_path(struct search *search, uint32_t location, uint32_t segment, tick to)
{
    struct usage *usage = &search->usage;
    const struct selection *selection = search->selection;
    const size_t next_wait = first_wait_from(usage, location, segment);
    const tick from = next_wait > span_of(search->graph, location)->first_wait
                          ? search->graph->waits.at[next_wait - 1].to
                          : 0;
    const uint32_t rank = rank_of(usage->trace, location);
    usage_add(usage, location, later(from, selection->begin), earlier(to, selection->end), segment);
    if (search->path && from < to)
        TABLE_PUSH(search->path, (struct path_stretch){location, from, to});
    tick total = 0;
    TABLE_EACH (activity, &usage->activities) {
        sums_add(&search->found->critical_path, *activity, rank / selection->bin_ranks,
                 whole_ticks(usage->ticks.at[*activity]), 0);
        total += usage->ticks.at[*activity];
    }
    sums_add(&search->found->critical_ranks, 0, rank, whole_ticks(total), 0);
    usage_clear(usage);
}

static void take_answer(void *context, const void *record, void *unused)
{
    (void)unused;
    struct tracer *tracer = context;
    const struct sweep_result *result = record;
    struct delay *delay = &tracer->search->delays.at[result->index];
    if (result->values[0] > 0)
        book_cost(tracer->search, delay, result->location, result->values[0]);
    if (result->values[1] > 0)
        add_to_path(tracer->search, result->location, delay->segment,
                    earlier(tracer->trace->times.at[delay->segment],
                            tracer->trace->wall_begin + (tick)result->values[1] - 1));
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
        if (claim > best || own == ID_NONE) {
            best = claim;
            own = location;
        }
    }
    const uint64_t winning = all_reduce_one(REDUCE_MAX, best);
    tracer->path_location = (uint32_t)all_reduce_one(REDUCE_MIN, best == winning ? own : ID_NONE);
    tracer->path_start = winning >> 1;
    if (tracer->path_location == own)
        add_to_path(tracer->search, own, last_recorded(trace, timeline_of(trace, own)), tracer->path_start);
}

void trace_back(struct search *search)
{
    const struct trace *trace = search->graph->trace;
    struct tracer tracer = {.search = search, .trace = trace};
    struct sweep sweep = {.trace = trace,
                          .backward = true,
                          .lanes = LANE_GROUP,
                          .context = &tracer,
                          .produce = produce,
                          .arrive = arrive,
                          .depart = depart,
                          .take_answer = take_answer};
    size_t delay = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const size_t first = delay;
        while (delay < search->delays.count &&
               search->delays.at[delay].segment <= timeline_of(trace, location)->last)
            delay++;
        TABLE_PUSH(&tracer.remaining,
                   (struct remaining){first, delay, span_of(search->graph, location)->end_wait});
    }
    for (size_t i = 0; i < search->graph->waits.count; i += batch_sizes.sampled_steps / 2)
        sweep_sample(&sweep, search->graph->waits.at[i].to);
    if (is_root_process())
        TABLE_ZEROS(&tracer.claims, trace->definitions.locations.count);
    start_path(&tracer);
    sweep_run(&sweep);

    TABLE_EACH (claims, &tracer.claims)
        TABLE_FREE(&claims->heap);
    TABLE_FREE(&tracer.claims);
    TABLE_FREE(&tracer.remaining);
}
