/* A controlled logical clock. A call that ends before its partner began is moved forward, with all that
 * depends on it; the shift fades out after the call and builds up before it, so that intervals keep their
 * lengths. The threads of a rank share a clock, and so one shift. */
#include "analyzer/clocks/clocks.h"
#include "analyzer/graph/sweep.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"
#include "analyzer/support/sparse_sums.h"
#include "common/min_max.h"

#include <math.h>

/* A shift changes by one tick in this many. */
enum { AMORTIZATION = 10000 };

/* The Enter of a call that signals, or the Leave of one that awaits. */
struct point {
    uint32_t segment; /* that begins here */
    bool signals;
    const struct link *link;
    tick time, shift;
    tick latest; /* to which a signal can move without passing a call that awaits it */
};

/* A key, and the corrected Leave of a call that awaits it. */
struct deadline {
    uint64_t key;
    tick time;
};

struct question {
    uint64_t key, point;
};

/* The state of a rank's main thread in the sweep. */
struct rank_clock {
    tick time, shift;
};

struct clock_step {
    struct link link; /* `segment` holds the point */
    tick time;
};

struct logical_clock {
    struct trace *trace;
    tick origin; /* of the signals, which are doubles */
    double signal[LANE_GROUP];
    TABLE(struct point) points;
    TABLE(size_t) first, next; /* points, by owned rank; `first` has one more */
    TABLE(struct deadline) deadlines;
};

/* What is left at one time of the shift at another. Steps add up exactly, however they are divided. */
static tick faded(tick shift, tick from, tick to)
{
    const tick loss = later(from, to) / AMORTIZATION - earlier(from, to) / AMORTIZATION;
    return shift - min_u64(shift, loss);
}

static uint64_t point_order(const void *record, const void *context)
{
    (void)context;
    const struct point *point = record;
    return id_pair(point->segment, point->signals);
}

static void add_point(struct logical_clock *clock, const struct link *link, bool signals)
{
    const uint32_t segment = link->segment + !signals;
    TABLE_PUSH(&clock->points,
               (struct point){segment, signals, link, clock->trace->times.at[segment], 0, UINT64_MAX});
}

static void list_points(struct logical_clock *clock, const struct graph *graph)
{
    const struct trace *trace = clock->trace;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const size_t first = clock->points.count;
        TABLE_PUSH(&clock->first, first);
        TABLE_PUSH(&clock->next, first);
        const struct link *end = first_link_of(graph, rank + 1);
        for (const struct link *link = first_link_of(graph, rank); link != end; link++) {
            if (link->signals)
                add_point(clock, link, true);
            if (link->awaits)
                add_point(clock, link, false);
        }
        if (clock->points.count == first)
            continue;
        SORT(clock->points.at + first, clock->points.count - first, point_order, NULL);
        SORT(clock->points.at + first, clock->points.count - first, leading_segment_time, trace);
        clock->origin = earlier(clock->origin, clock->points.at[first].time);
    }
    TABLE_PUSH(&clock->first, clock->points.count);
    clock->origin = all_reduce_one(REDUCE_MIN, clock->origin);
}

static void produce(struct sweep *sweep, uint32_t location, tick bound)
{
    struct logical_clock *clock = sweep->context;
    const uint32_t rank = rank_of(clock->trace, location);
    if (location != clock->trace->definitions.ranks.at[rank].first_location)
        return;
    const size_t end = clock->first.at[rank - clock->trace->first_rank + 1];
    for (size_t *next = &clock->next.at[rank - clock->trace->first_rank];
         *next < end && clock->points.at[*next].time <= bound; ++*next) {
        const struct point *point = &clock->points.at[*next];
        struct clock_step step = {*point->link, point->time};
        step.link.segment = (uint32_t)*next;
        step.link.signals = point->signals;
        step.link.awaits = !point->signals;
        *(struct clock_step *)sweep_emit(sweep) = step;
    }
}

static const double *arrive(struct sweep *sweep, byte_table *state, const void *record)
{
    struct logical_clock *clock = sweep->context;
    const struct clock_step *step = record;
    struct rank_clock *own = (struct rank_clock *)state->at;
    *own = (struct rank_clock){step->time, faded(own->shift, own->time, step->time)};
    const tick time = earlier(own->time + own->shift - clock->origin, INT64_MAX);
    clock->signal[0] = (tick)(double)time < time ? nextafter((double)time, INFINITY) : (double)time;
    return clock->signal;
}

static void depart(struct sweep *sweep, byte_table *state, const void *record, const double *awaited)
{
    const struct logical_clock *clock = sweep->context;
    const struct clock_step *step = record;
    struct rank_clock *own = (struct rank_clock *)state->at;
    const tick earliest = clock->origin + (tick)awaited[0];
    if (earliest <= own->time + own->shift)
        return;
    own->shift = earliest - own->time;
    sweep_answer(sweep, (struct sweep_answer){sweep->running, step->link.segment, .whole = own->shift});
}

static tick due(const void *step)
{
    return ((const struct clock_step *)step)->time;
}

static void take_jump(struct sweep *sweep, const struct sweep_answer *jump)
{
    ((struct logical_clock *)sweep->context)->points.at[jump->index].shift = jump->whole;
}

static tick time_of_point(const struct sweep *sweep, size_t index)
{
    return ((const struct logical_clock *)sweep->context)->points.at[index].time;
}

static void amortize_forward(struct logical_clock *clock)
{
    struct sweep sweep = {.trace = clock->trace,
                          .lanes = LANE_GROUP,
                          .step_size = sizeof(struct clock_step),
                          .state_size = sizeof(struct rank_clock),
                          .context = clock,
                          .time_count = clock->points.count,
                          .time_at = time_of_point,
                          .produce = produce,
                          .arrive = arrive,
                          .depart = depart,
                          .due = due,
                          .take_answer = take_jump};
    sweep_run(&sweep);
    for (size_t rank = 0; rank < clock->next.count; rank++)
        for (size_t i = clock->first.at[rank] + 1; i < clock->first.at[rank + 1]; i++) {
            struct point *point = &clock->points.at[i];
            point->shift = max_u64(point->shift, faded(point[-1].shift, point[-1].time, point->time));
        }
}

static void take_deadline(void *context, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH(&((struct logical_clock *)context)->deadlines, *(const struct deadline *)record);
}

/* Leaves the earliest deadline of each key at its home. */
static void post_deadlines(struct logical_clock *clock)
{
    struct exchange exchange = {
        .record_size = sizeof(struct deadline), .receive = take_deadline, .context = clock};
    exchange_open(&exchange);
    TABLE_EACH (point, &clock->points)
        if (!point->signals)
            exchange_send(&exchange, home_of_link(clock->trace, point->link->key),
                          &(struct deadline){point->link->key, point->time + point->shift},
                          sizeof(struct deadline));
    exchange_close(&exchange);
    struct deadline *all = clock->deadlines.at;
    SORT(all, clock->deadlines.count, leading_u64, NULL);
    size_t kept = 0;
    TABLE_EACH (deadline, &clock->deadlines)
        if (kept && all[kept - 1].key == deadline->key)
            all[kept - 1].time = earlier(all[kept - 1].time, deadline->time);
        else
            all[kept++] = *deadline;
    clock->deadlines.count = kept;
}

static void answer_deadline(void *context, const void *record, void *answer)
{
    const struct logical_clock *clock = context;
    const uint64_t key = ((const struct question *)record)->key;
    const struct deadline *all = clock->deadlines.at;
    const size_t count = COUNT_UP_TO(all, clock->deadlines.count, key, leading_u64, NULL);
    *(tick *)answer = count && all[count - 1].key == key ? all[count - 1].time : UINT64_MAX;
}

static void take_deadline_answer(void *context, const void *record, const void *answer)
{
    struct logical_clock *clock = context;
    clock->points.at[((const struct question *)record)->point].latest = *(const tick *)answer;
}

static void find_room(struct logical_clock *clock)
{
    post_deadlines(clock);
    struct exchange exchange = {.record_size = sizeof(struct question),
                                .answer_size = sizeof(tick),
                                .receive = answer_deadline,
                                .take_answer = take_deadline_answer,
                                .context = clock};
    struct point *points = clock->points.at;
    exchange_open(&exchange);
    for (size_t i = 0; i < clock->points.count; i++)
        if (points[i].signals)
            exchange_send(&exchange, home_of_link(clock->trace, points[i].link->key),
                          &(struct question){points[i].link->key, i}, sizeof(struct question));
    exchange_close(&exchange);
    /* The last of a call's signals speaks for all. */
    for (size_t i = 1; i < clock->points.count; i++)
        if (points[i].segment == points[i - 1].segment)
            points[i].latest = earlier(points[i].latest, points[i - 1].latest);
}

static void amortize_backward(struct point *points, size_t count)
{
    for (size_t i = count - 1; i--;) {
        struct point *point = &points[i];
        const tick room = point->latest - earlier(point->latest, point->time);
        point->shift =
            max_u64(point->shift, min_u64(room, faded(point[1].shift, point[1].time, point->time)));
    }
}

/* Either point may be absent. */
static tick shift_between(const struct point *before, const struct point *after, tick time)
{
    const tick fading = before ? faded(before->shift, before->time, time) : 0;
    if (!after)
        return fading;
    if (!before || before->shift >= faded(after->shift, after->time, before->time))
        return later(fading, faded(after->shift, after->time, time));
    /* A signal held the ramp back, so it is steeper here. */
    if (time == before->time)
        return before->shift;
    return before->shift + (tick)((amount)(after->shift - before->shift) * (time - before->time) /
                                  (after->time - before->time));
}

/* Returns the largest shift. */
static tick shift_thread(struct trace *trace, uint32_t location, const struct point *points, size_t count)
{
    const struct timeline *timeline = timeline_of(trace, location);
    tick largest = 0;
    size_t passed = 0;
    for (uint32_t segment = timeline->first; segment <= timeline->last; segment++) {
        const tick time = trace->times.at[segment];
        while (passed < count && (points[passed].time < time ||
                                  (points[passed].time == time && points[passed].segment <= segment)))
            passed++;
        const tick shift =
            shift_between(passed ? &points[passed - 1] : NULL, passed < count ? &points[passed] : NULL, time);
        trace->times.at[segment] = time + shift;
        largest = max_u64(largest, shift);
    }
    return largest;
}

tick run_logical_clock(struct trace *trace, const struct graph *graph)
{
    struct logical_clock clock = {.trace = trace, .origin = UINT64_MAX};
    list_points(&clock, graph);
    amortize_forward(&clock);
    find_room(&clock);
    tick largest = 0;
    for (size_t i = 0; i < clock.next.count; i++) {
        const size_t count = clock.first.at[i + 1] - clock.first.at[i];
        if (!count)
            continue;
        struct point *points = clock.points.at + clock.first.at[i];
        amortize_backward(points, count);
        const struct rank *rank = &trace->definitions.ranks.at[trace->first_rank + i];
        for (uint32_t location = rank->first_location; location < rank->end_location; location++)
            largest = max_u64(largest, shift_thread(trace, location, points, count));
    }
    TABLE_FREE(&clock.points);
    TABLE_FREE(&clock.first);
    TABLE_FREE(&clock.next);
    TABLE_FREE(&clock.deadlines);
    return all_reduce_one(REDUCE_MAX, largest);
}
