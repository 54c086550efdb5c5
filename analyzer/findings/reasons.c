/* The findings that samples support: one kind for each reason. */
#include "analyzer/findings/cost_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shares of how much longer the late ranks took. The same code ran slower when instructions account for less
 * than the first, or when the other functions reach the second. */
#define EXPLAINED_BY_INSTRUCTIONS 0.33
#define AS_SLOW_ELSEWHERE 0.6
/* A neighbour on the host can slow one function, and the whole stretch, by up to these factors. */
#define FUNCTION_BY_NEIGHBOUR 2.5
#define STRETCH_BY_NEIGHBOUR 1.5
/* A slow core stretches one function by at most this many times what it adds to the others. */
#define UNEVEN_SLOWDOWN 4.0
#define SLOWER_ELSEWHERE 1.12 /* times the others' time in all other functions */
#define PASSING 0.78          /* of the excess in one half of the run */
#define FAIR_TURN 0.5         /* of an even share of the excess */
#define NEXT_TO_NONE 0.05     /* of the late ranks' time */
#define SMALL_TRANSFER 4096.0 /* bytes */

static bool is_unnamed(const char *function)
{
    return strstr(function, "+0x") != NULL;
}

/* "chemistry (react.c:212)". A function without a line gets its nearest named caller. */
static struct phrase phrase_blamed(const struct cost_group *group)
{
    const struct saved_excess *entry = group->entry;
    if (!*group->function)
        return phrase("the %s", phrase_activity(group->cause).text);
    struct phrase place =
        is_unnamed(entry->name) ? phrase("the function at %s", entry->name) : phrase_function(entry->name);
    if (*entry->source) {
        phrase_append(&place, " (%s)", entry->source);
        return place;
    }
    size_t caller = entry->path.count ? entry->path.count - 1 : 0;
    while (caller && is_unnamed(entry->path.at[caller - 1]))
        caller--;
    if (caller)
        phrase_append(&place, ", below %s", phrase_function(entry->path.at[caller - 1]).text);
    return place;
}

/* The C library's inner names mean nothing to a reader. */
static bool names_callee(const struct cost_group *group)
{
    const char *callee = group->entry->callee;
    return *group->function && *callee && *callee != '_' && !is_unnamed(callee);
}

static struct phrase phrase_comparison(const struct cost_group *group, const char *doing)
{
    const struct saved_excess *entry = group->entry;
    struct phrase sentence = phrase(
        "In the stretches that delayed others, %s went %s (%s): ", phrase_seconds(entry->late_seconds).text,
        doing, phrase_count(entry->samples, "sample").text);
    if (entry->waiter_share < NEXT_TO_NONE)
        phrase_append(&sentence, "the ranks that waited had next to none.");
    else
        phrase_append(&sentence, "%.1f times as much as on the ranks that waited.", 1 / entry->waiter_share);
    return sentence;
}

static void word_io(const struct saved_result *result, const struct cost_group *group,
                    struct wording *wording)
{
    const struct saved_file *file = &group->entry->io;
    const bool reads = file->bytes_read > file->bytes_written;
    const double bytes = reads ? file->bytes_read : file->bytes_written,
                 calls = reads ? file->reads : file->writes;
    const char *name = !*file->name               ? "files"
                       : strrchr(file->name, '/') ? strrchr(file->name, '/') + 1
                                                  : file->name;
    wording->id = "file_io";
    wording->claim = calls <= 0 ? phrase_late_ranks(result, group, "accesses", "access")
                     : reads    ? phrase_late_ranks(result, group, "reads", "read")
                                : phrase_late_ranks(result, group, "writes", "write");
    phrase_append(&wording->claim, " %s in %s", name, phrase_blamed(group).text);
    if (calls > 0)
        phrase_append(&wording->claim, ", %s in %s", phrase_bytes(bytes).text,
                      phrase_count(calls, reads ? "read" : "write").text);
    wording->evidence = phrase_comparison(group, "into file I/O");
    wording->advice =
        calls > 0 && bytes / calls < SMALL_TRANSFER
            ? "Each call moves little: gather the data into large blocks, in binary, or do this less often."
        : reads ? "Read it once and keep it, read it ahead on another thread, or have every rank read its "
                  "own part."
        : calls > 0 ? "Write less often, have every rank write its own part, or write from another thread "
                      "while the ranks go on."
                    : "Open, flush or close files less often, or keep them on a faster disk.";
    wording->remedy = "Without this I/O";
}

static void word_blocked(const struct saved_result *result, const struct cost_group *group,
                         struct wording *wording)
{
    const struct saved_excess *entry = group->entry;
    const bool sleeps = text_is(entry->detail, "sleep"), locks = text_is(entry->detail, "lock");
    wording->id = sleeps ? "sleep" : locks ? "lock" : "blocked";
    wording->claim = sleeps  ? phrase_late_ranks(result, group, "sleeps", "sleep")
                     : locks ? phrase_late_ranks(result, group, "waits for a lock or a thread",
                                                 "wait for a lock or a thread")
                             : phrase_late_ranks(result, group, "is blocked", "are blocked");
    if (names_callee(group))
        phrase_append(&wording->claim, " in %s, called by %s", entry->callee, phrase_blamed(group).text);
    else
        phrase_append(&wording->claim, " in %s", phrase_blamed(group).text);
    wording->evidence = phrase_comparison(group, sleeps ? "into sleeping" : "into being blocked");
    wording->advice = sleeps  ? "Remove the sleep, or wait for the event itself instead of for a fixed time."
                      : locks ? "Another thread of the rank is the cause: have it hold the lock for less "
                                "time, or finish sooner."
                              : "It waits for something outside MPI, such as a child process, a socket or a "
                                "device: do that less often, or overlap it with work.";
    wording->remedy = sleeps ? "Without the sleep" : "Without this wait";
}

static void word_kernel(const struct saved_result *result, const struct cost_group *group,
                        struct wording *wording)
{
    const struct saved_excess *entry = group->entry;
    const bool faults = text_is(entry->detail, "page_faults");
    wording->id = faults ? "page_faults" : "kernel_time";
    wording->claim =
        faults ? phrase_late_ranks(result, group, "page-faults", "page-fault")
               : phrase_late_ranks(result, group, "spends time in the kernel", "spend time in the kernel");
    if (!faults && names_callee(group))
        phrase_append(&wording->claim, " for %s, called by %s", entry->callee, phrase_blamed(group).text);
    else
        phrase_append(&wording->claim, " in %s", phrase_blamed(group).text);
    wording->evidence = phrase_comparison(group, "into the kernel");
    const double threshold = main_threshold(&group->by_rank);
    double count = 0;
    EACH (seconds, &group->by_rank)
        count += *seconds >= threshold ? number_at(&result->sampling.page_faults, seconds_index) : 0;
    if (count > 0 && (faults || !*group->function))
        phrase_append(&wording->evidence, " The late ranks had %s in all.",
                      phrase_count(count, "page fault").text);
    wording->advice =
        faults ? "Allocate this memory once and reuse it, or use huge pages. If malloc gives it back each "
                 "time, raise MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_."
        : *group->function
            ? "Make fewer or smaller system calls there; strace -c on that rank counts them."
            : "System calls, page faults or interrupts took this time; strace -c on that rank tells which.";
    wording->remedy = "Without this kernel time";
}

static bool is_on_slow_host(const struct saved_result *result, const struct cost_group *group)
{
    const struct rank_groups hosts = collect_groups(result, &result->hosts);
    bool is_slow = judge_hosts(result, &hosts) == HOST_IS_SLOW;
    const double threshold = main_threshold(&group->by_rank);
    EACH (seconds, &group->by_rank)
        is_slow = is_slow && (*seconds < threshold ||
                              text_is(rank_label(&result->hosts, seconds_index), hosts.at[0].name));
    free(hosts.at);
    return is_slow;
}

/* Whether the late ranks did the same work more slowly. `ratio` is their time as a multiple of the others'.
 */
static bool word_slowness(const struct saved_result *result, const struct cost_group *group, double ratio,
                          struct wording *wording)
{
    const struct saved_site *cause = group->cause;
    const bool is_even = !group->entry || (group->entry->has_other_ratio &&
                                           group->entry->other_ratio - 1 >= AS_SLOW_ELSEWHERE * (ratio - 1));
    const bool is_counted = cause->has_instruction_ratio && cause->work_ratio > 1;
    if (is_counted ? cause->instruction_ratio - 1 >= EXPLAINED_BY_INSTRUCTIONS * (cause->work_ratio - 1)
                   : !is_even || !is_on_slow_host(result, group))
        return false;
    wording->id = is_counted && !is_on_slow_host(result, group) ? "slower_instructions" : "slow_host";
    wording->claim =
        phrase_late_ranks(result, group, "runs the same code more slowly", "run the same code more slowly");
    wording->clears_function = is_even;
    if (!is_even)
        phrase_append(&wording->claim, " in %s", phrase_blamed(group).text);
    wording->evidence =
        is_counted
            ? phrase("That took %.2f times as long as on the other ranks, for %.2f times the instructions.",
                     cause->work_ratio, cause->instruction_ratio)
            : phrase("All functions alike took about %.2f times as long as on the ranks that waited.",
                     cause->work_ratio);
    wording->advice = text_is(wording->id, "slow_host")
                          ? "Unless more work was placed there, the host is slow: run once without it."
                          : "The work is even, so look at cache misses, memory placement, denormal numbers "
                            "and the core's clock.";
    wording->remedy = "At an even speed";
    return true;
}

static bool is_every_ranks_turn(const struct cost_group *group)
{
    const struct saved_numbers *by_rank = &group->entry->by_rank;
    size_t taking_turns = 0;
    EACH (seconds, by_rank)
        taking_turns += *seconds >= FAIR_TURN * group->entry->seconds / (double)by_rank->count;
    return taking_turns > 1 && taking_turns == by_rank->count;
}

/* Without a count of instructions, a mild excess that passes, or that all functions or all ranks share, may
 * be the machine's doing. */
static bool word_doubt(const struct saved_result *result, const struct cost_group *group, double ratio,
                       struct wording *wording)
{
    const struct saved_site *cause = group->cause;
    const struct saved_excess *entry = group->entry;
    const bool passes =
        entry->concentration >= PASSING && cause->work_ratio > 0 && cause->work_ratio < STRETCH_BY_NEIGHBOUR;
    const bool is_general = entry->has_other_ratio && entry->other_ratio >= SLOWER_ELSEWHERE &&
                            ratio - 1 < UNEVEN_SLOWDOWN * (entry->other_ratio - 1);
    const bool moves = ratio < STRETCH_BY_NEIGHBOUR && is_every_ranks_turn(group);
    if (cause->has_instruction_ratio || holds_up_threads(cause) || ratio >= FUNCTION_BY_NEIGHBOUR ||
        !(passes || is_general || moves))
        return false;
    *wording = (struct wording){
        .id = passes || moves ? "passing_slowdown" : "general_slowdown",
        .claim = moves    ? phrase("The ranks were slower in turn")
                 : passes ? phrase_late_ranks(result, group, "was slower for a part of the run",
                                              "were slower for a part of the run")
                          : phrase_late_ranks(result, group, "takes longer in all its work",
                                              "take longer in all their work"),
        .evidence = phrase("It shows most in %s, which took %.1f times as long as on the ranks that waited.",
                           phrase_blamed(group).text, ratio),
        .advice = "More data there and a slower or shared core would both look like this. Run again, or set "
                  "TARRY_COUNTERS=instructions.",
        .remedy = "At an even speed",
        .clears_function = true};
    if (entry->has_other_ratio)
        phrase_append(&wording->evidence, " For all other work, the factor is %.1f.", entry->other_ratio);
    return true;
}

static bool word_work(const struct saved_result *result, const struct cost_group *group,
                      struct wording *wording)
{
    const struct saved_excess *entry = group->entry;
    const double ratio = entry ? 1 / fmax(entry->waiter_share, 1e-9) : group->cause->work_ratio;
    if (!holds_up_threads(group->cause) && ratio > 1 && word_slowness(result, group, ratio, wording))
        return true;
    if (!entry)
        return false;
    if (word_doubt(result, group, ratio, wording))
        return true;
    word_by_cause(result, group, wording);
    wording->evidence = phrase_comparison(group, "into it");
    if (holds_up_threads(group->cause)) {
        wording->claim = phrase_late_ranks(result, group, "keeps threads waiting with work",
                                           "keep threads waiting with work");
    } else {
        wording->id = "more_work";
        wording->claim = phrase_late_ranks(result, group, "does more work",
                                           main_rank_count(&group->by_rank) < (size_t)reported_ranks(result)
                                               ? "do more work"
                                               : "in turn do more work");
        if (entry->has_other_ratio)
            phrase_append(&wording->evidence, " For all other work, the factor is %.1f.", entry->other_ratio);
        if (group->cause->has_instruction_ratio)
            phrase_append(&wording->evidence, " The stretch had %.2f times the others' instructions.",
                          group->cause->instruction_ratio);
        else if (ratio < FUNCTION_BY_NEIGHBOUR)
            phrase_append(&wording->evidence, " TARRY_COUNTERS=instructions would rule out a slower core.");
    }
    phrase_append(&wording->claim, " in %s", phrase_blamed(group).text);
    if (text_is(entry->detail, "worker"))
        phrase_append(&wording->evidence,
                      " Most of it was on an OpenMP worker, while the main thread waited.");
    if (is_unnamed(entry->name))
        phrase_append(&wording->evidence, " The binary has no name for it: analyze with --symbols.");
    return true;
}

bool word_by_reason(const struct saved_result *result, const struct cost_group *group,
                    struct wording *wording)
{
    static const struct {
        const char *reason;
        void (*word)(const struct saved_result *, const struct cost_group *, struct wording *);
    } kinds[] = {
        {"io", word_io}, {"blocked", word_blocked}, {"kernel", word_kernel}, {"preempted", word_preemption}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (text_is(group->reason, kinds[i].reason) && (group->entry || kinds[i].word == word_preemption)) {
            kinds[i].word(result, group, wording);
            if (kinds[i].word != word_preemption && group->entry->waiter_share >= NEXT_TO_NONE)
                wording->remedy = "With no more of it than the others";
            return true;
        }
    return text_is(group->reason, "work") && word_work(result, group, wording);
}
