#include "analyzer/replay/replay.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { MANTISSA_BITS = 11, SIZE_BITS = 16 };

uint64_t use_row(uint32_t activity, uint32_t bytes)
{
    uint32_t shift = 0;
    while (bytes >> shift >> MANTISSA_BITS)
        shift++;
    return (uint64_t)activity << SIZE_BITS | shift << MANTISSA_BITS | bytes >> shift;
}

uint32_t use_activity(uint64_t row)
{
    return (uint32_t)(row >> SIZE_BITS);
}

uint64_t use_bytes(uint64_t row)
{
    return (row & ((1U << MANTISSA_BITS) - 1)) << ((row & ((1U << SIZE_BITS) - 1)) >> MANTISSA_BITS);
}

void replay_missing_partner(struct replay *replay, enum problem problem, uint32_t rank, uint32_t peer)
{
    const bool by_design = replay->trace->rank_states.at[peer] & RANK_ENDS_PAUSED;
    problem_add(&replay->problems, by_design ? PROBLEM_LEFT_OUT : problem, rank);
}

/* Where its loop began is found later. */
static void match_poll(struct replay *replay, uint32_t call, struct match match, bool linked)
{
    match.started_as = match.kind == MATCH_NONBLOCKING ? match.started_as : match.kind;
    match.enter = 0;
    const struct wait_interval interval = wait_in_polling_pattern.measure(&match);
    if (found(interval))
        TABLE_PUSH(&replay->polled,
                   (struct wait){call, PATTERN_WAIT_IN_POLLING, linked, NO_FLAW, interval.awaited->location,
                                 interval.awaited->segment, .to = interval.to});
}

tick replay_match(struct replay *replay, uint32_t rank, uint32_t call, const struct match *match, bool linked)
{
    if (replay->order_only)
        return 0;
    if (role_polls(activity_at(replay->trace, call)->role)) {
        match_poll(replay, call, *match, linked);
        return 0;
    }
    tick waited = 0;
    struct moment late = {0};
    for (const uint8_t *id = replay->patterns_of[match->kind]; *id != PATTERN_COUNT; id++) {
        const struct pattern *pattern = patterns[*id];
        const struct wait_interval interval = pattern->measure(match);
        if (!found(interval))
            continue;
        /* A part follows its parent in the list, and waited for the same rank. */
        if (!pattern->parent)
            late = interval.awaited ? *interval.awaited : (struct moment){0};
        struct wait wait = {call,          *id,          linked,        NO_FLAW,
                            late.location, late.segment, interval.from, interval.to};
        if (pattern->parent || pattern->completion) {
            wait.from = time_in_run(&replay->trace->survey, wait.from);
            wait.to = time_in_run(&replay->trace->survey, wait.to);
            tally_add(&replay->tally, location_of(replay->trace, rank, call), &wait);
        } else {
            TABLE_PUSH(&replay->waits, wait);
            waited = max_u64(waited, interval.to - interval.from);
        }
    }
    return waited;
}

static uint64_t booking_order(const void *record, const void *context)
{
    (void)context;
    const struct wait *wait = record;
    return id_pair(wait->segment, wait->pattern);
}

static bool outlasts(const struct wait *one, const struct wait *other)
{
    if (one->to != other->to)
        return one->to > other->to;
    return id_pair(one->late_location, one->late_segment) <
           id_pair(other->late_location, other->late_segment);
}

/* A call books each pattern once, at its largest, and only for the time that earlier patterns left. */
void replay_settle(struct replay *replay)
{
    progress_phase("booking wait states");
    const struct trace *trace = replay->trace;
    struct wait *waits = replay->waits.at;
    SORT(waits, replay->waits.count, booking_order, NULL);
    size_t kept = 0;
    uint32_t location = trace->first_location;
    for (size_t i = 0; i < replay->waits.count;) {
        struct wait wait = waits[i];
        while (++i < replay->waits.count && booking_order(&waits[i], NULL) == booking_order(&wait, NULL) &&
               !patterns[wait.pattern]->caused_by_awaited_call)
            if (outlasts(&waits[i], &wait))
                wait = waits[i];
        if (kept && waits[kept - 1].segment == wait.segment)
            wait.from = later(wait.from, waits[kept - 1].to);
        if (wait.from >= wait.to)
            continue;
        while (timeline_of(trace, location)->last < wait.segment)
            location++;
        if (counts_as_waiting(&wait))
            tally_add(&replay->tally, location, &wait);
        waits[kept++] = wait;
    }
    replay->waits.count = kept;
}

static void list_patterns(struct replay *replay)
{
    for (unsigned kind = 0; kind < MATCH_KINDS; kind++) {
        uint8_t *list = replay->patterns_of[kind];
        for (unsigned id = 0; id < PATTERN_COUNT; id++)
            if (patterns[id]->applies_to == kind)
                *list++ = (uint8_t)id;
        *list = PATTERN_COUNT;
    }
}

static void run_stages(struct replay *replay, const struct trace *trace, const struct selection *selection,
                       bool order_only)
{
    *replay = (struct replay){.trace = trace, .selection = selection, .order_only = order_only};
    TABLE_ZEROS(&replay->problems.of_rank, trace->definitions.ranks.count);
    tally_start(&replay->tally, trace, selection);
    list_patterns(replay);

    progress_phase("matching messages");
    replay_messages(replay);
    progress_phase("matching one-sided epochs");
    replay_one_sided(replay);
    progress_phase("matching collectives");
    replay_collectives(replay);
    TABLE_FREE(&replay->fence_loads);
    if (order_only || !has_threads_or_streams(trace))
        return;
    progress_phase("matching threads");
    replay_threads(replay);
    replay_devices(replay);
}

void replay_run(struct replay *replay, const struct trace *trace, const struct selection *selection)
{
    run_stages(replay, trace, selection, false);
}

void replay_order(struct replay *replay, const struct trace *trace, const struct selection *selection)
{
    run_stages(replay, trace, selection, true);
}

void replay_make_graph(struct replay *replay, struct graph *graph)
{
    graph_make(graph, replay->trace, &replay->waits, &replay->links);
    graph->sparse_fences = replay->sparse_fences;
    replay->sparse_fences = (id_table){0};
}

static void keep_first_example(void *lower, const void *higher)
{
    if (!*(char *)lower)
        memcpy(lower, higher, strlen(higher) + 1);
}

static void gather_problems(struct problems *problems, const struct problems *of_trace)
{
    for (size_t rank = 0; rank < problems->of_rank.count; rank++)
        problems->of_rank.at[rank] |= of_trace->of_rank.at[rank];
    for (size_t problem = 0; problem < PROBLEM_COUNT; problem++)
        problems->counts[problem] += of_trace->counts[problem];
    all_reduce(REDUCE_SUM, problems->counts, PROBLEM_COUNT);
    all_reduce(REDUCE_OR, problems->of_rank.at, problems->of_rank.count);
    for (size_t problem = 0; problem < PROBLEM_COUNT; problem++) {
        if (!problems->counts[problem])
            continue;
        char *example = problems->examples[problem];
        memcpy(example, of_trace->examples[problem], sizeof *problems->examples);
        all_combine(example, sizeof *problems->examples, keep_first_example);
    }
}

void replay_gather(struct replay *replay)
{
    gather_problems(&replay->problems, &replay->trace->problems);
    all_reduce(REDUCE_SUM, replay->counts, REPLAY_COUNTS);
    sums_gather(&replay->collective_use);
    sums_gather(&replay->fence_partners);
    tally_gather(&replay->tally);
}

void replay_free(struct replay *replay)
{
    TABLE_FREE(&replay->waits);
    TABLE_FREE(&replay->links);
    TABLE_FREE(&replay->polled);
    TABLE_FREE(&replay->awaited_calls);
    TABLE_FREE(&replay->spins);
    TABLE_FREE(&replay->sparse_fences);
    sums_free(&replay->fence_partners);
    sums_free(&replay->reading_locks);
    tally_free(&replay->tally);
    sums_free(&replay->collective_use);
    TABLE_FREE(&replay->problems.of_rank);
    TABLE_FREE(&replay->unreceived);
    TABLE_FREE(&replay->unanswered);
}
