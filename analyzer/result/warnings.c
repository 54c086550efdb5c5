/* `warnings` and `complete`: says once for each kind what was skipped, and on which ranks. */
#include "analyzer/result/values.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/phrase.h"
#include "analyzer/support/sort.h"
#include "common/quantity.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_CPUS = 4096 };

/* The text is "SUBJECT on RANKS (EXAMPLE)SEQUEL"; with a `unit`, the subject follows the count of those. */
static const struct {
    const char *id;
    bool incomplete;
    const char *unit, *subject, *sequel;
} wordings[PROBLEM_COUNT] = {
    [PROBLEM_UNFINISHED] = {"unfinished", true, NULL, "The job did not reach the end of MPI_Finalize",
                            "; the report covers what was recorded until then."},
    [PROBLEM_WRITE_FAILED] = {"write_failed", true, NULL, "The recorder could not write, and stopped early",
                              "; later calls are missing."},
    [PROBLEM_DAMAGED_EVENTS] = {"damaged_events", true, "event file", "could not be read to the end",
                                "; what follows the damage was skipped."},
    [PROBLEM_DAMAGED_DEFINITIONS] = {"damaged_definitions", true, "definition file", "could not be read",
                                     "; the events of those threads were skipped."},
    [PROBLEM_DAMAGED_JOURNAL] = {"journal_damaged", true, "file",
                                 "of the journal could not be read to the end",
                                 "; what follows the damage was skipped."},
    [PROBLEM_BAD_REFERENCES] = {"bad_references", true, "record",
                                "with an undefined region, communicator, rank or request",
                                " had to be skipped."},
    [PROBLEM_UNBALANCED_REGIONS] = {"unbalanced_regions", true, NULL,
                                    "Enter and Leave records do not pair up",
                                    "; calls without both were skipped."},
    [PROBLEM_TIME_BACKWARDS] =
        {"time_backwards", true, "time stamp", "ran backwards or jumped",
         "; the calls there were skipped, and where the clock did not recover, all later ones."},
    [PROBLEM_MISSING_COMPLETIONS] = {"missing_completions", true, "non-blocking receive",
                                     "had no completion record",
                                     "; the recorder did not write which message each one got, so "
                                     "point-to-point waiting is missing from this report."},
    [PROBLEM_UNMATCHED_MESSAGES] = {"unmatched_messages", true, "message",
                                    "had only a send or only a receive",
                                    "; any waiting there is not counted."},
    [PROBLEM_NEVER_RECEIVED] = {"never_received", false, "message", "that the program sent",
                                " had not been received when it ended."},
    [PROBLEM_UNMATCHED_COLLECTIVES] = {"unmatched_collectives", true, "collective call",
                                       "had no matching call on every other member",
                                       "; any waiting there is not counted."},
    [PROBLEM_UNMATCHED_EPOCHS] = {"unmatched_epochs", true, "one-sided epoch", "had no partner or no end",
                                  "; any waiting there is not counted."},
    [PROBLEM_UNMATCHED_BARRIERS] = {"unmatched_barriers", true, "OpenMP barrier",
                                    "lacked some of the team's threads",
                                    "; any waiting there is not counted."},
    [PROBLEM_CLOCK_VIOLATIONS] =
        {"clock_violations", false, "transfer", "seemed to end before the other side began",
         "; the clocks disagree, so short waits may be wrong. --correct-clocks repairs the order."},
    [PROBLEM_LEFT_OUT] = {"left_out", false, "record",
                          "of messages, collectives or epochs crossed an edge of the recording",
                          "; any waiting there is not counted."},
};

struct placement {
    uint32_t host, rank;
};

void add_warning(struct result *result, const char *id, bool incomplete, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct saved_warning warning = {.text = text_value(result->pool, text)};
    SET(&warning, id, text_value(result->pool, id));
    APPEND(result->pool, &result->saved->warnings, warning);
    if (incomplete)
        result->saved->complete = false;
}

static struct phrase phrase_of(const id_table *sorted_ranks)
{
    struct rank_ranges ranges = {0};
    TABLE_EACH (rank, sorted_ranks)
        rank_ranges_add(&ranges, *rank);
    return phrase_ranges(&ranges);
}

static void add_problem(struct result *result, enum problem problem, const char *example)
{
    const struct problems *problems = &result->replay->problems;
    id_table ranks = {0};
    for (uint32_t rank = 0; rank < problems->of_rank.count; rank++)
        if (problems->of_rank.at[rank] >> problem & 1)
            TABLE_PUSH(&ranks, rank);
    char counted[96] = "";
    if (wordings[problem].unit)
        snprintf(counted, sizeof counted, "%" PRIu64 " %s%s ", problems->counts[problem],
                 wordings[problem].unit, problems->counts[problem] == 1 ? "" : "s");
    add_warning(result, wordings[problem].id, wordings[problem].incomplete, "%s%s on %s%s%s%s%s", counted,
                wordings[problem].subject, phrase_of(&ranks).text, *example ? " (" : "", example,
                *example ? ")" : "", wordings[problem].sequel);
    TABLE_FREE(&ranks);
}

static void add_problems(struct result *result)
{
    for (size_t problem = 0; problem < PROBLEM_COUNT; problem++)
        if (result->replay->problems.counts[problem])
            add_problem(result, problem, result->replay->problems.examples[problem]);
}

static bool means_missing_calls(const char *id)
{
    static const char *const ids[] = {"calls_in_allocator", "calls_after_jump", "window_never_opened",
                                      "early_communicators", UNFOLLOWED_WARNING};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        if (strcmp(id, ids[i]) == 0)
            return true;
    return false;
}

/* The recorder's own warnings have the form "ID: TEXT". Those with one key are said once. */
static size_t key_length(const char *warning)
{
    const bool names_function = strncmp(warning, UNFOLLOWED_WARNING ":", sizeof UNFOLLOWED_WARNING) == 0;
    return names_function ? strlen(warning) : strcspn(warning, ":");
}

static void pass_on(struct result *result, const char *warning, const id_table *ranks)
{
    const size_t length = strcspn(warning, ":");
    const struct phrase id = phrase("%.*s", (int)length, warning);
    add_warning(result, id.text, means_missing_calls(id.text), "On %s: %s", phrase_of(ranks).text,
                warning + length + strspn(warning + length, ": "));
}

static void pass_on_recorder_warnings(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    struct string_table keys = {0};
    id_table key_of = {0};
    TABLE_EACH (warning, &definitions->warnings) {
        const char *text = text_of(definitions, warning->text);
        TABLE_PUSH(&key_of, string_table_add_bytes(&keys, text, key_length(text)));
        require_memory(*TABLE_LAST(&key_of) != ID_NONE);
    }
    for (uint32_t key = 0; key < keys.strings.count; key++) {
        id_table ranks = {0};
        const char *text = NULL;
        for (size_t i = 0; i < key_of.count; i++) {
            const struct rank_warning *warning = &definitions->warnings.at[i];
            if (key_of.at[i] != key || (ranks.count && *TABLE_LAST(&ranks) == warning->rank))
                continue;
            TABLE_PUSH(&ranks, warning->rank);
            text = text ? text : text_of(definitions, warning->text);
        }
        if (text)
            pass_on(result, text, &ranks);
        TABLE_FREE(&ranks);
    }
    string_table_free(&keys);
    TABLE_FREE(&key_of);
}

static void warn_of_size_limit(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    id_table ranks = {0};
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        if (strcmp(text_of(definitions, definitions->ranks.at[rank].properties[PROPERTY_END]),
                   "size_limit") == 0)
            TABLE_PUSH(&ranks, rank);
    if (ranks.count)
        add_warning(
            result, "size_limit", false,
            result->trace->survey.is_survey
                ? "The survey's definitions used up their share of TARRY_BUDGET, so it ended on %s; the job "
                  "ran on."
                : "The recording reached TARRY_MAX_SIZE and ended on %s; the job ran on. TARRY_MODE=survey "
                  "covers a whole run in a fixed space.",
            phrase_of(&ranks).text);
    TABLE_FREE(&ranks);
}

/* Each rank's load is spread evenly over the CPUs that it may use, one host at a time. */
static bool host_is_overloaded(const struct definitions *definitions, const struct placement *ranks,
                               size_t count)
{
    double load[MAX_CPUS] = {0};
    bool overloaded = false;
    for (size_t i = 0; i < count; i++) {
        const char *cpus =
            text_of(definitions, definitions->ranks.at[ranks[i].rank].properties[PROPERTY_CPUS]);
        double allowed = 0;
        uint32_t first;
        uint32_t last;
        for (const char *rest = cpus; next_rank_range(&rest, &first, &last);)
            allowed += (double)last - first + 1;
        for (const char *rest = cpus; next_rank_range(&rest, &first, &last);)
            for (uint32_t cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
                overloaded |= (load[cpu] += 1 / allowed) > 1.001;
    }
    return overloaded;
}

static void warn_of_shared_cores(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    TABLE(struct placement) by_host = {0};
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        if (definitions->ranks.at[rank].properties[PROPERTY_CPUS] != NO_TEXT)
            TABLE_PUSH(&by_host, (struct placement){definitions->ranks.at[rank].host, rank});
    SORT(by_host.at, by_host.count, leading_u32, NULL);
    id_table ranks = {0};
    for (size_t first = 0, end = 0; first < by_host.count; first = end) {
        while (end < by_host.count && by_host.at[end].host == by_host.at[first].host)
            end++;
        if (host_is_overloaded(definitions, by_host.at + first, end - first))
            for (size_t i = first; i < end; i++)
                TABLE_PUSH(&ranks, by_host.at[i].rank);
    }
    SORT(ranks.at, ranks.count, leading_u32, NULL);
    if (ranks.count)
        add_warning(result, "shared_cores", false,
                    "Cores were shared by %s, so some waiting is only the wait for a core.",
                    phrase_of(&ranks).text);
    TABLE_FREE(&by_host);
    TABLE_FREE(&ranks);
}

static void warn_of_half_a_device(struct result *result)
{
    bool has_calls = false, blocks = false, has_work = false;
    TABLE_EACH (activity, &result->trace->activities.all) {
        has_calls |= activity->kind == ACTIVITY_DEVICE_CALL;
        blocks |= activity->role > ROLE_DEVICE;
        has_work |= is_device_work(activity);
    }
    if (blocks && !has_work && !result->trace->measures.is_profile)
        add_warning(
            result, "no_streams", false,
            "The trace has the host's calls to a device, but no kernels or copies, so what those calls "
            "waited for is unknown. %s",
            result->trace->survey.is_survey ? "Record a trace to see that."
            : result->trace->definitions.ours
                ? "The recorder got no times from the device."
                : "With Score-P, add kernel and memcpy to SCOREP_CUDA_ENABLE or SCOREP_OPENCL_ENABLE.");
    if (has_work && !has_calls)
        add_warning(
            result, "no_device_calls", false,
            "The trace has a device's work, but not the calls that launched and awaited it, so the time "
            "that hosts waited for it counts as computing.");
}

void add_warnings(struct result *result)
{
    const struct definitions *definitions = &result->trace->definitions;
    if (definitions->fault)
        add_warning(result, "damaged_global_definitions", true,
                    "The archive's main definition file %s; records on any rank that need the lost part were "
                    "skipped.",
                    definitions->fault);
    add_problems(result);
    if (!is_root_process())
        return;
    pass_on_recorder_warnings(result);
    TABLE_EACH (text, &definitions->symbol_warnings)
        add_warning(result, "symbols_not_found", false, "%s", text_of(definitions, *text));
    if (definitions->has_other_paradigms)
        add_warning(result, "other_paradigms", false,
                    "The trace also has one-sided transfers outside MPI, or streams of no rank. Tarry does "
                    "not analyze "
                    "them, so time spent waiting for them counts as computing.");
    warn_of_half_a_device(result);
    warn_of_size_limit(result);
    warn_of_shared_cores(result);
}
