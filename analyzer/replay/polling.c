#include "analyzer/replay/polling.h"

#include "analyzer/support/sort.h"

#include <math.h>

#define TURN_SECONDS 5e-6      /* that a loop may take to come round again, with the recorder's part */
#define TURN_OF_POLL 0.1       /* or this much of a poll's length */
#define WORK_OF_SLEEP 0.33     /* what going to sleep and waking up may cost */
#define WORK_OF_LOST_CORE 0.12 /* the same, for a loop that lost its core */
#define LEAST_COMPUTING 0.1    /* of the short gaps: less is the loop's own clock or counter */

/* A gap is short if the loop could have done no more in it than to come round. */
enum gap_length { SHORT_GAP, LONG_GAP };

/* Ticks of one thread's gaps in one activity, and of the samples there. */
struct gap_evidence {
    double all, computing, blocked, preempted;
};

struct joining {
    struct trace *trace;
    const struct replay *replay;
    const struct timeline *timeline;
    TABLE(bool) ends_loop; /* by segment */
    struct id_map evidence_ids;
    TABLE(struct gap_evidence) evidence;
    uint64_t joined_polls;
    TABLE(tick) kept; /* for each segment of the loop at hand */
};

uint32_t failed_polls_in(const struct trace *trace, uint32_t call)
{
    const struct poll_run *runs = trace->traffic.poll_runs.at;
    const size_t place = COUNT_BELOW(runs, trace->traffic.poll_runs.count, call, leading_u32, NULL);
    return place < trace->traffic.poll_runs.count && runs[place].call == call ? runs[place].polls : 0;
}

/* A poll that completed something, or that another rank waited for, must keep its time. */
static void mark_loop_ends(struct joining *joining)
{
    const struct replay *replay = joining->replay;
    const struct traffic *traffic = &joining->trace->traffic;
    TABLE_ZEROS(&joining->ends_loop, joining->trace->times.count);
    bool *ends = joining->ends_loop.at;
    TABLE_EACH (send, &traffic->sends)
        ends[send->kind == MESSAGE_SKIPPED ? 0 : send->done] = true;
    TABLE_EACH (receive, &traffic->receives)
        ends[receive->start] = ends[receive->kind == MESSAGE_SKIPPED ? 0 : receive->done] = true;
    TABLE_EACH (collective, &traffic->collectives)
        ends[collective->done] = true;
    TABLE_EACH (access, &traffic->accesses)
        ends[access->call] |= !spin_around(replay, access->call);
    TABLE_EACH (step, &traffic->thread_steps)
        ends[step->segment] = true;
    TABLE_EACH (wait, &replay->polled)
        ends[wait->segment] = true;
    TABLE_EACH (spin, &replay->spins)
        ends[spin->end] = true;
    TABLE_EACH (call, &replay->awaited_calls)
        ends[*call] = true;
}

/* The first failed poll or read before the call, or else the call. */
static uint32_t loop_start(const struct joining *joining, uint32_t call)
{
    const struct spin *spin = spin_around(joining->replay, call);
    const uint32_t first = spin ? spin->start : joining->timeline->first;
    uint32_t start = call;
    for (uint32_t segment = call; segment-- > first && !joining->ends_loop.at[segment];) {
        const struct activity *activity = activity_at(joining->trace, segment);
        if (role_polls(activity->role) || (spin && activity->kind == ACTIVITY_CALL))
            start = segment;
        else if (!is_computation_at(joining->trace, segment) && activity->kind != ACTIVITY_FLUSH &&
                 activity->role != ROLE_QUERY)
            break;
    }
    return start;
}

/* The segment after a folded run holds all of its gaps, unless they had no length. */
static enum gap_length gap_length_of(const struct trace *trace, uint32_t gap)
{
    const bool follows_poll = role_polls(activity_at(trace, gap - 1)->role);
    const double polls = follows_poll ? fmax(failed_polls_in(trace, gap - 1), 1) : 1;
    const double turns = is_call(trace, gap + 1) ? 1 : polls;
    const double turn = fmax(TURN_SECONDS * (double)trace->definitions.ticks_per_second,
                             follows_poll ? TURN_OF_POLL * (double)length_of(trace, gap - 1) / polls : 0);
    return (double)length_of(trace, gap) <= turns * turn ? SHORT_GAP : LONG_GAP;
}

static struct gap_evidence *evidence_for(struct joining *joining, uint32_t gap, enum gap_length length)
{
    const uint64_t key = id_pair(joining->trace->activity_of.at[gap], length);
    if (id_map_get(&joining->evidence_ids, key) == ID_NONE) {
        require_memory(id_map_put(&joining->evidence_ids, key, (uint32_t)joining->evidence.count));
        TABLE_PUSH(&joining->evidence, (struct gap_evidence){0});
    }
    return &joining->evidence.at[id_map_get(&joining->evidence_ids, key)];
}

static struct placed_sample *first_sample_in(const struct trace *trace, uint32_t segment)
{
    return trace->samples.all.count
               ? trace->samples.all.at +
                     COUNT_BELOW(trace->samples.all.at, trace->samples.all.count, segment, leading_u32, NULL)
               : NULL;
}

static bool lies_before(const struct trace *trace, const struct placed_sample *sample, uint32_t segment)
{
    return sample && sample < trace->samples.all.at + trace->samples.all.count && sample->segment < segment;
}

/* In a short gap, the functions that call MPI are the loop itself. */
static bool is_computing(const struct trace *trace, const struct placed_sample *sample,
                         enum gap_length length)
{
    const struct functions *functions = &trace->functions;
    return sample->reason != REASON_BLOCKED && sample->reason != REASON_PREEMPTED &&
           (length == LONG_GAP ||
            !functions->all.at[functions->nodes.at[node_of_context(functions, sample->context)].function]
                 .calls_mpi);
}

static void add_evidence(struct joining *joining, uint32_t start, uint32_t call)
{
    const struct trace *trace = joining->trace;
    const struct placed_sample *sample = first_sample_in(trace, start);
    for (uint32_t gap = start; gap < call; gap++) {
        if (!is_computation_at(trace, gap))
            continue;
        const enum gap_length length = gap_length_of(trace, gap);
        struct gap_evidence *evidence = evidence_for(joining, gap, length);
        evidence->all += (double)length_of(trace, gap);
        for (; lies_before(trace, sample, gap + 1); sample++) {
            const double ticks = sample->segment == gap && !(sample->flags & SAMPLE_OF_OTHER_THREAD)
                                     ? (double)sample->ticks
                                     : 0;
            evidence->computing += is_computing(trace, sample, length) ? ticks : 0;
            evidence->blocked += sample->reason == REASON_BLOCKED ? ticks : 0;
            evidence->preempted += sample->reason == REASON_PREEMPTED ? ticks : 0;
        }
    }
}

static bool is_sleep_region(const struct trace *trace, uint32_t gap)
{
    const struct activity *activity = activity_at(trace, gap);
    const char *name = text_of(&trace->definitions, trace->activities.paths.at[activity->path].name);
    return activity->kind == ACTIVITY_REGION &&
           (strcmp(name, "sleep") == 0 || strcmp(name, "usleep") == 0 || strcmp(name, "nanosleep") == 0);
}

/* The part of a segment that is not polling. A long gap is computation unless something shows otherwise. */
static tick computation_in(struct joining *joining, uint32_t segment)
{
    const struct trace *trace = joining->trace;
    const tick ticks = length_of(trace, segment);
    if (!is_computation_at(trace, segment))
        return is_call(trace, segment) ? 0 : ticks;
    const enum gap_length length = gap_length_of(trace, segment);
    const struct gap_evidence *seen = evidence_for(joining, segment, length);
    if (length == SHORT_GAP)
        return seen->computing > LEAST_COMPUTING * seen->all
                   ? (tick)((double)ticks * fmin(seen->computing / seen->all, 1))
                   : 0;
    if (seen->computing < WORK_OF_SLEEP * seen->blocked + WORK_OF_LOST_CORE * seen->preempted ||
        is_sleep_region(trace, segment))
        return 0;
    return seen->blocked > 0 ? (tick)((double)ticks * seen->computing / (seen->computing + seen->blocked))
                             : ticks;
}

static uint64_t time_of_sample(const void *sample, const void *trace)
{
    return sample_time(trace, sample);
}

/* Before the times change. The samples of polling go to the call, at their old times as far as it reaches. */
static struct placed_sample *move_samples(struct joining *joining, uint32_t start, uint32_t call, tick enter)
{
    const struct trace *trace = joining->trace;
    struct placed_sample *sample = first_sample_in(trace, start);
    for (; lies_before(trace, sample, call + 1); sample++) {
        const tick kept = sample->segment < call ? joining->kept.at[sample->segment - start] : 0;
        if (kept && (kept == length_of(trace, sample->segment) ||
                     is_computing(trace, sample, gap_length_of(trace, sample->segment))))
            continue;
        sample->offset = later(sample_time(trace, sample), enter) - enter;
        sample->segment = call;
    }
    return sample;
}

/* `awaited` is the latest moment that the call needed. */
static void join_loop(struct joining *joining, uint32_t start, uint32_t call, tick awaited)
{
    struct trace *trace = joining->trace;
    tick enter = trace->times.at[start];
    joining->kept.count = 0;
    for (uint32_t segment = start; segment < call; segment++) {
        TABLE_PUSH(&joining->kept, computation_in(joining, segment));
        enter += *TABLE_LAST(&joining->kept);
    }
    if (enter >= awaited)
        return;
    struct placed_sample *first = first_sample_in(trace, start);
    const struct placed_sample *end = move_samples(joining, start, call, enter);
    for (uint32_t segment = start; segment < call; segment++) {
        trace->times.at[segment + 1] = trace->times.at[segment] + joining->kept.at[segment - start];
        joining->joined_polls += is_call(trace, segment) ? failed_polls_in(trace, segment) : 0;
    }
    if (first)
        SORT(first, (size_t)(end - first), time_of_sample, trace);
}

/* The waits are the thread's, in order. */
static void join_thread(struct joining *joining, const struct wait *first, const struct wait *end,
                        wait_table *waits)
{
    for (const struct wait *wait = first; wait < end; wait++)
        if (wait == first || wait->segment != wait[-1].segment)
            add_evidence(joining, loop_start(joining, wait->segment), wait->segment);
    for (const struct wait *wait = first, *next = first; wait < end; wait = next) {
        const uint32_t call = wait->segment, start = loop_start(joining, call);
        tick awaited = 0;
        for (; next < end && next->segment == call; next++)
            awaited = later(awaited, next->to);
        if (start == call)
            continue;
        join_loop(joining, start, call, awaited);
        for (; wait < next; wait++)
            if (wait->to > joining->trace->times.at[call]) {
                TABLE_PUSH(waits, *wait);
                TABLE_LAST(waits)->from = joining->trace->times.at[call];
            }
    }
    id_map_free(&joining->evidence_ids);
    joining->evidence.count = 0;
}

/* The reads of a spin may each have waited for a lock or for progress. */
static void drop_joined_waits(struct replay *replay)
{
    size_t kept = 0;
    TABLE_EACH (wait, &replay->waits)
        if (length_of(replay->trace, wait->segment))
            replay->waits.at[kept++] = *wait;
    replay->waits.count = kept;
}

void join_polling_loops(struct trace *trace, struct replay *replay)
{
    if (!replay->polled.count)
        return;
    struct joining joining = {.trace = trace, .replay = replay};
    mark_loop_ends(&joining);
    const struct wait *polled = replay->polled.at;
    SORT(replay->polled.at, replay->polled.count, leading_u32, NULL);
    size_t end = 0;
    TABLE_EACH (timeline, &trace->timelines) {
        const size_t first = end;
        end = COUNT_UP_TO(polled, replay->polled.count, timeline->last, leading_u32, NULL);
        joining.timeline = timeline;
        join_thread(&joining, polled + first, polled + end, &replay->waits);
    }
    drop_joined_waits(replay);
    replay->counts[COUNT_WAITING_POLLS] = joining.joined_polls;
    TABLE_FREE(&joining.ends_loop);
    TABLE_FREE(&joining.evidence);
    TABLE_FREE(&joining.kept);
    TABLE_FREE(&replay->polled);
}
