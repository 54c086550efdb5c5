/* Teams: their barriers, and their workers' time between them. */
#include "analyzer/replay/threads.h"

#include "analyzer/support/sort.h"

static uint64_t step_id(const void *step, const void *context)
{
    (void)context;
    return ((const struct thread_step *)step)->id;
}

static uint64_t step_number(const void *step, const void *context)
{
    (void)context;
    return ((const struct thread_step *)step)->number;
}

void choose_steps(struct thread_replay *threads, enum thread_step_kind one, enum thread_step_kind other)
{
    threads->chosen.count = 0;
    for (const struct thread_step *step = threads->first; step < threads->end; step++)
        if ((step->kind == one || step->kind == other) && is_openmp_call(threads->trace, step->segment))
            TABLE_PUSH(&threads->chosen, *step);
    SORT(threads->chosen.at, threads->chosen.count, step_number, NULL);
    SORT(threads->chosen.at, threads->chosen.count, step_id, NULL);
}

struct moment moment_at(const struct thread_replay *threads, uint32_t segment)
{
    return (struct moment){threads->trace->times.at[segment],
                           location_of(threads->trace, threads->rank, segment), segment};
}

void match_threads(struct thread_replay *threads, enum match_kind kind, uint32_t segment,
                   struct moment partner, bool linked)
{
    struct match match = match_of(threads->trace, kind, segment);
    match.partner = partner;
    replay_match(threads->replay, threads->rank, segment, &match, linked);
}

static void count_broken_barrier(struct thread_replay *threads)
{
    const uint64_t state = threads->trace->rank_states.at[threads->rank];
    if (!(state & (RANK_UNFINISHED | RANK_DAMAGED)))
        problem_add(&threads->replay->problems,
                    state & (RANK_WAS_PAUSED | RANK_ENDS_PAUSED) ? PROBLEM_LEFT_OUT
                                                                 : PROBLEM_UNMATCHED_BARRIERS,
                    threads->rank);
}

/* A thread that runs tasks in a barrier arrives when it has run its last. */
static void judge_barrier(struct thread_replay *threads, const struct thread_step *first,
                          const struct thread_step *end)
{
    struct moment last = {0};
    uint32_t arrived = 0;
    for (const struct thread_step *step = first; step < end; step++)
        if (!step->interrupted) {
            const struct moment arrival = moment_at(threads, step->segment);
            keep_latest(&last, &arrival);
            arrived++;
        }
    if (arrived != first->team_size) {
        count_broken_barrier(threads);
        return;
    }
    struct link link = {.count = arrived,
                        .many_signal = 1,
                        .many_await = 1,
                        .signals = 1,
                        .awaits = 1,
                        .key = link_key(LINK_THREADS, last.location, last.segment)};
    for (const struct thread_step *step = first; step < end && arrived > 1; step++)
        if (!step->interrupted) {
            link.segment = step->segment;
            TABLE_PUSH(&threads->replay->links, link);
            match_threads(threads, MATCH_TEAM_BARRIER, step->segment, last, true);
        }
}

static void replay_barriers(struct thread_replay *threads)
{
    choose_steps(threads, STEP_BARRIER, STEP_BARRIER);
    const struct thread_step *all = threads->chosen.at;
    for (size_t first = 0, end = 0; first < threads->chosen.count; first = end) {
        while (end < threads->chosen.count && all[end].id == all[first].id &&
               all[end].number == all[first].number)
            end++;
        judge_barrier(threads, all + first, all + end);
    }
}

static struct moment fork_of(const struct thread_replay *threads, uint64_t team)
{
    const size_t count = COUNT_UP_TO(threads->chosen.at, threads->chosen.count, team, step_id, NULL);
    return count && threads->chosen.at[count - 1].id == team
               ? moment_at(threads, threads->chosen.at[count - 1].segment)
               : (struct moment){0};
}

static bool is_idle_or_flush(const struct trace *trace, uint32_t segment)
{
    return activity_at(trace, segment)->kind == ACTIVITY_IDLE ||
           trace->activity_of.at[segment] == RECORDER_FLUSH;
}

/* A worker waits for the fork that wakes it. Where none follows, it waited on the main thread to the end. */
static void judge_idle_run(struct thread_replay *threads, uint32_t first, uint32_t last,
                           const struct thread_step *wake)
{
    const struct trace *trace = threads->trace;
    struct moment awaited = wake ? fork_of(threads, wake->id) : (struct moment){0};
    const bool woken = awaited.segment != 0;
    if (!woken) {
        const uint32_t master = trace->definitions.ranks.at[threads->rank].first_location;
        awaited = moment_at(
            threads, segment_at(trace, master, trace->times.at[last + 1], timeline_of(trace, master)->first));
    }
    for (uint32_t segment = first; segment <= last; segment++)
        if (activity_at(trace, segment)->kind == ACTIVITY_IDLE)
            match_threads(threads, MATCH_IDLE, segment, awaited, !woken);
}

static void replay_idleness(struct thread_replay *threads)
{
    const struct trace *trace = threads->trace;
    const struct rank *rank = &trace->definitions.ranks.at[threads->rank];
    choose_steps(threads, STEP_FORK, STEP_FORK);
    const struct thread_step *step = threads->first;
    for (uint32_t location = rank->first_location + 1; location < rank->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        for (uint32_t first = timeline->first; first < timeline->last; first++) {
            if (activity_at(trace, first)->kind != ACTIVITY_IDLE)
                continue;
            uint32_t last = first;
            while (last + 1 < timeline->last && is_idle_or_flush(trace, last + 1))
                last++;
            while (step < threads->end && (step->segment < first || step->kind != STEP_WAKE))
                step++;
            judge_idle_run(threads, first, last, step < threads->end && step->segment <= last ? step : NULL);
            first = last;
        }
    }
}

void replay_threads(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    struct thread_replay threads = {.replay = replay, .trace = trace};
    for (threads.rank = trace->first_rank;
         threads.rank < trace->end_rank && trace->traffic.thread_steps.count; threads.rank++) {
        threads.first = trace->traffic.thread_steps.at + traffic_of(trace, threads.rank)->thread_steps;
        threads.end = trace->traffic.thread_steps.at + traffic_of(trace, threads.rank + 1)->thread_steps;
        replay_barriers(&threads);
        replay_idleness(&threads);
        replay_mutexes(&threads);
        replay_tasks(&threads);
    }
    TABLE_FREE(&threads.chosen);
}
