/* The kinds of cause. The first rule that applies decides. */
#include "analyzer/findings/findings.h"

#include <string.h>

static bool is_same_activity(const struct saved_site *a, const struct saved_site *b)
{
    bool same = a->path.count == b->path.count && text_is(a->kind, b->kind) &&
                text_is(a->source, b->source) && text_is(a->source_end, b->source_end) &&
                text_is(a->after, b->after) && text_is(a->before, b->before);
    for (size_t i = 0; same && i < a->path.count; i++)
        same = text_is(a->path.at[i], b->path.at[i]);
    return same;
}

/* Whether the ranks' totals of this activity are too even to explain its cost, so that the delay must move
 * from rank to rank. Work that stays uneven makes each rank wait for the busiest one's excess. */
static bool is_late_in_turn(const struct saved_result *result, const struct saved_site *cause)
{
    const double ranks = reported_ranks(result);
    if (main_rank_count(&cause->by_rank) < 2)
        return false;
    EACH (activity, &result->profile)
        if (is_same_activity(activity, cause) && activity->has_max_seconds)
            return ranks * activity->max_seconds - activity->seconds < cause->seconds / 2;
    return (double)main_rank_count(&cause->by_rank) == ranks;
}

static bool is_flush(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return text_is(cause->kind, "flush");
}

static bool is_start_up(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return strncmp(site_function(cause, 0), "MPI_Init", strlen("MPI_Init")) == 0;
}

static bool is_waking(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return nature_of(cause) == CAUSE_WAKING;
}

static bool is_lock(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return nature_of(cause) == CAUSE_LOCK;
}

static bool is_runtime(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return text_is(cause->kind, "openmp");
}

static bool is_transfer(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return text_is(cause->kind, "mpi");
}

static bool holds_up_threads(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return cause->direct_thread_seconds > cause->direct_seconds / 2;
}

static bool is_transfer_of_team(const struct saved_result *result, const struct saved_site *cause)
{
    return is_transfer(result, cause) && holds_up_threads(result, cause);
}

static bool is_uneven_in_team(const struct saved_result *result, const struct saved_site *cause)
{
    return is_in_parallel_region(cause) && holds_up_threads(result, cause);
}

static bool is_of_one_rank(const struct saved_result *result, const struct saved_site *cause)
{
    (void)result;
    return main_rank_count(&cause->by_rank) == 1;
}

static const struct rule rules[] = {
    {is_flush,
     "This is not your code: set TARRY_TMPDIR to a fast local disk, or record less with TARRY_WINDOW.", true},
    {is_start_up, "Ranks finished starting up at different times, which matters less in a longer run.",
     false},
    {is_waking, "Threads were slow to start or wake: give each a core, and try OMP_WAIT_POLICY=active.",
     false},
    {is_lock, "Hold this lock for less time, or split it so that threads need different ones.", false},
    {is_runtime, "The OpenMP runtime itself took this time: use fewer and larger regions or tasks.", false},
    {is_transfer_of_team,
     "The other threads stood still during this call: overlap it with their work, or move less data.", false},
    {is_uneven_in_team, "Even out this work among the threads, as with schedule(dynamic) or smaller tasks.",
     false},
    {holds_up_threads, "The other threads were idle meanwhile: run this code in parallel, or make it faster.",
     false},
    {is_transfer, "The transfer itself was slow: move less data in it, or overlap it with computation.",
     false},
    {is_late_in_turn, "Ranks are late in turn: even out this work within each step, or synchronize less.",
     true},
    {is_of_one_rank, "Move some of this work from that rank to the others, or make it faster.", true},
    {NULL, "Move some of this work from those ranks to the others, or make it faster.", true},
};

const struct rule *rule_for(const struct saved_result *result, const struct saved_site *cause)
{
    const struct rule *rule = rules;
    while (rule->applies && !rule->applies(result, cause))
        rule++;
    return rule;
}
