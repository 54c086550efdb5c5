/* The findings that rest on the calls alone. The first rule that applies decides. */
#include "analyzer/findings/cost_groups.h"
#include "analyzer/model/roles.h"

#include <string.h>

#define LARGE_TRANSFER 16384.0 /* bytes per call, from which moving them outweighs the latency */
#define MOST_OF_GROUP 0.9

enum { SAMPLES_TO_TELL = 30 };

/* What the rules ask about a group. */
struct facts {
    const struct saved_result *result;
    const struct cost_group *group;
    const struct saved_site *cause;
    const struct saved_site *activity; /* the cause's entry in the profile, or NULL */
};

bool is_computation(const struct saved_site *cause)
{
    return text_is(cause->kind, "between") || text_is(cause->kind, "region");
}

bool holds_up_threads(const struct saved_site *cause)
{
    return cause->direct_thread_seconds > cause->direct_seconds / 2;
}

static bool is_in_team(const struct saved_site *cause)
{
    for (size_t up = 0; up < cause->path.count; up++)
        if (site_role(cause, up) == PATH_TEAM)
            return true;
    return false;
}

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
static bool is_late_in_turn(const struct facts *facts)
{
    const double ranks = reported_ranks(facts->result),
                 late = (double)main_rank_count(&facts->group->by_rank);
    if (late < 2 || late == ranks || !facts->activity || !facts->activity->has_max_seconds)
        return late >= 2 && late == ranks;
    return ranks * facts->activity->max_seconds - facts->activity->seconds < facts->cause->seconds / 2;
}

static bool is_flush(const struct facts *facts)
{
    return text_is(facts->cause->kind, "flush");
}

static bool is_start_up(const struct facts *facts)
{
    return strncmp(site_function(facts->cause, 0), "MPI_Init", strlen("MPI_Init")) == 0;
}

static bool is_waking(const struct facts *facts)
{
    return text_is(facts->cause->kind, "idle");
}

static bool is_runtime(const struct facts *facts)
{
    return text_is(facts->cause->kind, "openmp");
}

static bool is_lock(const struct facts *facts)
{
    return is_runtime(facts) && site_role(facts->cause, 0) == PATH_RELEASE;
}

static bool is_device_call(const struct facts *facts)
{
    return text_is(facts->cause->kind, "device_call");
}

static bool is_call(const struct facts *facts)
{
    return text_is(facts->cause->kind, "mpi");
}

static bool is_call_of_team(const struct facts *facts)
{
    return is_call(facts) && holds_up_threads(facts->cause);
}

static bool is_file_call(const struct facts *facts)
{
    return is_call(facts) && strncmp(site_function(facts->cause, 0), "MPI_File_", strlen("MPI_File_")) == 0;
}

static bool is_polling(const struct facts *facts)
{
    EACH (site, &facts->result->polling)
        if (is_call(facts) && text_is(site->source, facts->cause->source) &&
            text_is(site_function(site, 0), site_function(facts->cause, 0)))
            return site->seconds > facts->cause->direct_seconds / 2;
    return false;
}

static double bytes_per_call(const struct facts *facts)
{
    return facts->activity ? share_of(facts->activity->bytes_sent + facts->activity->bytes_received,
                                      facts->activity->calls)
                           : 0;
}

static bool is_large_transfer(const struct facts *facts)
{
    return is_call(facts) && bytes_per_call(facts) >= LARGE_TRANSFER;
}

static bool is_uneven_in_team(const struct facts *facts)
{
    return is_in_team(facts->cause) && holds_up_threads(facts->cause);
}

static bool is_serial(const struct facts *facts)
{
    return holds_up_threads(facts->cause);
}

static bool has_stacks(const struct facts *facts)
{
    return facts->result->sampling.rate > 0 && !*facts->result->sampling.missing;
}

static bool has_few_samples(const struct facts *facts)
{
    return is_computation(facts->cause) && !facts->group->entry && facts->result->sampling.rate > 0 &&
           facts->cause->samples < SAMPLES_TO_TELL;
}

static bool is_diffuse(const struct facts *facts)
{
    return is_computation(facts->cause) && !facts->group->entry && has_stacks(facts);
}

static bool is_of_one_rank(const struct facts *facts)
{
    return main_rank_count(&facts->group->by_rank) == 1;
}

#define BALANCED "Balanced over the ranks"
#define NO_TIME "If the call took no time there"

static const struct rule {
    bool (*applies)(const struct facts *facts); /* NULL: always */
    const char *id, *opening, *remedy, *advice;
} rules[] = {
    {is_flush, "recorder_flush", "", "Without the flushes",
     "This is not your code: set TARRY_TMPDIR to a fast local disk, or record less with TARRY_WINDOW."},
    {is_start_up, "start_up", "The time inside ", NULL,
     "Ranks finished starting up at different times, which matters less in a longer run."},
    {is_waking, "waking_threads", "Waking threads from ", NULL,
     "Threads were slow to start or wake: give each a core, and try OMP_WAIT_POLICY=active."},
    {is_lock, "openmp_lock", "Holding the lock until ", NULL,
     "Hold this lock for less time, or split it so that threads need different ones."},
    {is_runtime, "openmp_runtime", "The time inside ", NULL,
     "The OpenMP runtime itself took this time: use fewer and larger regions or tasks."},
    {is_device_call, "device_call", "The time inside ", NO_TIME,
     "No recorded kernel or copy explains this time in the device's runtime. If it sets up or allocates, do "
     "that once."},
    {is_call_of_team, "call_without_overlap", "The time inside ", NO_TIME,
     "The other threads stood still during this call: overlap it with their work."},
    {is_uneven_in_team, "uneven_threads", "The ", BALANCED " and threads",
     "Even out this work among the threads, as with schedule(dynamic) or smaller tasks."},
    {is_serial, "serial_section", "The ", "Spread over the threads",
     "The other threads were idle meanwhile: run this code in parallel, or make it faster."},
    {is_file_call, "mpi_io", "The time inside ", NO_TIME,
     "File I/O took this time: do it less often, in larger blocks, or with the collective or nonblocking "
     "calls."},
    {is_polling, "failed_polls", "The time inside ", NO_TIME,
     "These polls found nothing, and waited for nobody: poll less often."},
    {is_large_transfer, "large_transfer", "The time inside ", NO_TIME,
     "The transfer itself was slow: move less data in it, or overlap it with computation."},
    {is_call, "slow_call", "The time inside ", NO_TIME,
     "The trace does not show what the library did there. It is no large transfer, so call it less often, or "
     "try another network setting."},
    {has_few_samples, "few_samples", "The ", BALANCED,
     "There are too few samples to say what it did: record a longer run, or set TARRY_SAMPLE=1000."},
    {is_diffuse, "no_function", "The ", BALANCED,
     "A little more data or a slower core would both look like this. TARRY_COUNTERS=instructions tells them "
     "apart."},
    {is_late_in_turn, "late_in_turn", "The ", BALANCED,
     "Ranks are late in turn: even out this work within each step, or synchronize less."},
    {is_of_one_rank, "uneven_ranks", "The ", BALANCED,
     "Move some of this work from that rank to the others, or make it faster."},
    {NULL, "uneven_ranks", "The ", BALANCED,
     "Move some of this work from those ranks to the others, or make it faster."},
};

static struct phrase phrase_group(const struct cost_group *group)
{
    const struct saved_site *cause = group->cause;
    const struct phrase function = phrase_function(site_function(cause, 0));
    if (group->of_cause >= MOST_OF_GROUP * group->seconds || site_role(cause, 0) != PATH_FUNCTION ||
        !cause->path.count || *function.text == '(')
        return phrase_activity(cause);
    return is_computation(cause)
               ? phrase("computation in %s, over %zu stretches,", function.text, group->cause_count)
               : phrase("%s, over %s,", function.text,
                        phrase_count((double)group->cause_count, "call path").text);
}

static struct phrase phrase_evidence(const struct facts *facts, const struct rule *rule)
{
    const struct saved_site *activity = facts->activity, *cause = facts->cause;
    struct phrase evidence = {""};
    if (facts->group->of_cause < MOST_OF_GROUP * facts->group->seconds)
        phrase_append(&evidence, "The largest part, %s, is the %s%s. ",
                      phrase_seconds(facts->group->of_cause).text, is_computation(cause) ? "" : "time in ",
                      phrase_activity(cause).text);
    if (activity && (is_call(facts) || is_device_call(facts)) && activity->calls > 0)
        phrase_append(&evidence, "Its %s took %s each without their waiting%s.",
                      phrase_count(activity->calls, "call").text,
                      phrase_seconds((activity->seconds - activity->waiting_seconds) / activity->calls).text,
                      !activity->has_bytes_sent || is_device_call(facts)
                          ? ""
                          : phrase(", and moved %s", bytes_per_call(facts) > 0
                                                         ? phrase_bytes(bytes_per_call(facts)).text
                                                         : "no data of their own")
                                .text);
    else if (activity && activity->has_max_seconds)
        phrase_append(&evidence, "That took a rank %s on average, and at most %s.",
                      phrase_seconds(activity->seconds / reported_ranks(facts->result)).text,
                      phrase_seconds(activity->max_seconds).text);
    if (rule->applies == is_diffuse)
        phrase_append(&evidence, " No function stands out in %s.",
                      phrase_count(cause->samples, "sample").text);
    return phrase("%s", evidence.text + strspn(evidence.text, " "));
}

void word_by_cause(const struct saved_result *result, const struct cost_group *group, struct wording *wording)
{
    struct facts facts = {result, group, group->cause, NULL};
    EACH (activity, &result->profile)
        facts.activity =
            !facts.activity && is_same_activity(activity, group->cause) ? activity : facts.activity;
    const struct rule *rule = rules;
    while (rule->applies && !rule->applies(&facts))
        rule++;
    const struct phrase ranks = phrase_main_ranks(result, &group->by_rank);
    *wording = (struct wording){
        .id = rule->id,
        .claim = phrase("%s%s%s%s", text_is(group->cause->kind, "other") ? "" : rule->opening,
                        phrase_group(group).text, *ranks.text ? " on " : "", ranks.text),
        .evidence = phrase_evidence(&facts, rule),
        .advice = rule->advice,
        .remedy = rule->remedy,
        .remedy_kind = rule->applies == is_serial || rule->applies == is_flush ? SCALE
                       : is_computation(group->cause)                          ? BALANCE
                                                                               : SCALE_ON_LATE_RANKS,
        .factor =
            rule->applies == is_serial ? share_of(result->seconds.total, result->seconds.thread_total) : 0};
}
