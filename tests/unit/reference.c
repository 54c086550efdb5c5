#include "tests/unit/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { IDEAL_NETWORK = -1 };

static const struct model *run;

static const struct span *at(struct span_id id)
{
    return &run->spans[id.rank][id.index];
}

static int64_t end_of_wait(const struct span *span)
{
    return span->begin + span->waited;
}

static double overlap(int64_t from, int64_t to, int64_t begin, int64_t end)
{
    return (double)MAX(MIN(to, end) - MAX(from, begin), 0);
}

/* When one of the two last waited for the other, or both met in a synchronizing collective. */
static int64_t last_synchronization(struct span_id wait)
{
    const int late = at(wait)->late.rank;
    int64_t since = 0;
    for (int i = 0; i < wait.index; i++) {
        const struct span *own = &run->spans[wait.rank][i];
        if ((own->waited && own->late.rank == late) || own->members >> late & 1)
            since = MAX(since, end_of_wait(own));
    }
    for (int i = 0; i < run->counts[late]; i++) {
        const struct span *theirs = &run->spans[late][i];
        if (theirs->waited && theirs->late.rank == wait.rank && theirs->late.index <= wait.index)
            since = MAX(since, end_of_wait(theirs));
    }
    return MIN(since, at(wait)->begin);
}

/* Adds a rank's time by activity, without its waiting, which it returns. */
static double add_time(int rank, int64_t from, int64_t to, double sign, double *times)
{
    double waiting = 0;
    for (const struct span *span = run->spans[rank]; span < run->spans[rank] + run->counts[rank]; span++) {
        times[span->activity] += sign * overlap(end_of_wait(span), span->end, from, to);
        waiting += overlap(span->begin, end_of_wait(span), from, to);
    }
    return waiting;
}

static int latest_wait_first(const void *one, const void *other)
{
    const int64_t a = end_of_wait(at(*(const struct span_id *)one)),
                  b = end_of_wait(at(*(const struct span_id *)other));
    return (a < b) - (a > b);
}

static void find_costs(struct reference *reference)
{
    static struct span_id waits[MODEL_RANKS * MODEL_SPANS];
    static double passed_on[MODEL_RANKS][MODEL_SPANS];
    memset(passed_on, 0, sizeof passed_on);
    size_t count = 0;
    for (int rank = 0; rank < run->ranks; rank++)
        for (int index = 0; index < run->counts[rank]; index++)
            if (run->spans[rank][index].waited)
                waits[count++] = (struct span_id){rank, index};
    qsort(waits, count, sizeof *waits, latest_wait_first);

    for (const struct span_id *id = waits; id < waits + count; id++) {
        const struct span *wait = at(*id);
        const int late = wait->late.rank;
        const int64_t since = last_synchronization(*id), until = at(wait->late)->begin;
        double excess[MODEL_ACTIVITIES] = {0};
        double total = add_time(late, since, until, 1, excess);
        add_time(id->rank, since, wait->begin, -1, excess);
        for (int activity = 0; activity < MODEL_ACTIVITIES; activity++)
            total += excess[activity] = fmax(excess[activity], 0);
        const double cost = (double)wait->waited + passed_on[id->rank][id->index];
        for (int activity = 0; activity < MODEL_ACTIVITIES; activity++) {
            reference->costs[activity][late] += cost * excess[activity] / total;
            reference->direct_costs[activity] += (double)wait->waited * excess[activity] / total;
        }
        for (int index = 0; index < run->counts[late]; index++) {
            const struct span *earlier = &run->spans[late][index];
            passed_on[late][index] +=
                cost * overlap(earlier->begin, end_of_wait(earlier), since, until) / total;
        }
    }
}

static struct span_id finalize_of(int rank)
{
    return (struct span_id){rank, run->counts[rank] - 1};
}

static void find_critical_path(struct reference *reference)
{
    struct span_id id = finalize_of(0);
    if (at(id)->waited)
        id = at(id)->late;
    while (id.index--) {
        const struct span *span = at(id);
        reference->critical_path[span->activity][id.rank] += (double)(span->end - end_of_wait(span));
        if (span->waited)
            id = span->late;
    }
}

/* A span's time without its waiting, on an ideal network or with one region balanced. */
static double changed_length(struct span_id id, int change, double mean)
{
    const struct span *span = at(id);
    if (change == IDEAL_NETWORK && span->activity >= MODEL_REGIONS)
        return 0;
    if (span->activity != change)
        return (double)(span->end - end_of_wait(span));
    int visits = 0;
    for (int index = 0; index < run->counts[id.rank]; index++)
        visits += run->spans[id.rank][index].activity == change;
    return mean / visits;
}

/* The part of a message's way that was over before its receive began. */
static double hidden_way(const struct span *span, const struct span *send)
{
    const double unseen = run->latency - (double)(span->end - end_of_wait(span));
    return span->activity == RECV ? fmax(fmin(unseen, (double)(end_of_wait(span) - send->begin)), 0) : 0;
}

/* Gives the span after this one its beginning, unless a call that it needs has none yet. */
static bool advance(struct span_id id, double (*begins)[MODEL_SPANS], int change, double mean)
{
    double ready = begins[id.rank][id.index];
    for (const struct span_id *needed = at(id)->needed; needed < at(id)->needed + at(id)->needed_count;
         needed++) {
        if (isnan(begins[needed->rank][needed->index]))
            return false;
        ready = fmax(ready, begins[needed->rank][needed->index] +
                                (change == IDEAL_NETWORK ? 0 : hidden_way(at(id), at(*needed))));
    }
    begins[id.rank][id.index + 1] = ready + changed_length(id, change, mean);
    return true;
}

static double run_again(int change)
{
    static double begins[MODEL_RANKS][MODEL_SPANS];
    double times[MODEL_ACTIVITIES] = {0}, wall = 0;
    int reached[MODEL_RANKS] = {0};
    for (int rank = 0; rank < run->ranks; rank++) {
        add_time(rank, 0, INT64_MAX, 1, times);
        for (int index = 0; index < run->counts[rank]; index++)
            begins[rank][index] = index ? NAN : 0;
    }
    const double mean = change == IDEAL_NETWORK ? 0 : times[change] / run->ranks;
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < run->ranks; rank++)
            for (; reached[rank] < finalize_of(rank).index &&
                   advance((struct span_id){rank, reached[rank]}, begins, change, mean);
                 reached[rank]++)
                moved = true;
    }
    for (int rank = 0; rank < run->ranks; rank++)
        wall = fmax(wall, begins[rank][finalize_of(rank).index]);
    return wall;
}

void reference_of(const struct model *model, struct reference *reference)
{
    run = model;
    *reference = (struct reference){.ideal_wall = run_again(IDEAL_NETWORK)};
    find_costs(reference);
    find_critical_path(reference);
    for (int region = 0; region < MODEL_REGIONS; region++)
        reference->balanced_wall[region] = run_again(region);
}
