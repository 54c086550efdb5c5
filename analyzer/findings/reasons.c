/* The findings that samples support: one kind for each reason. */
#include "analyzer/findings/cost_groups.h"

#include <math.h>
#include <string.h>

#define NEXT_TO_NONE 0.05     /* of the late ranks' time */
#define SMALL_TRANSFER 4096.0 /* bytes */

static bool is_unnamed(const char *function)
{
    return strstr(function, "+0x") != NULL;
}

struct phrase phrase_blamed(const struct cost_group *group)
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

static bool word_work(const struct saved_result *result, const struct cost_group *group,
                      struct wording *wording)
{
    const struct saved_excess *entry = group->entry;
    const double ratio = entry ? 1 / fmax(entry->waiter_share, 1e-9) : group->cause->work_ratio;
    if (!holds_up_threads(group->cause) && ratio > 1 && word_slowness(result, group, ratio, wording))
        return true;
    if (!entry)
        return false;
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
        append_other_ratio(&wording->evidence, entry);
        if (group->cause->has_instruction_ratio)
            phrase_append(&wording->evidence, " The stretch had %.2f times the others' instructions.",
                          group->cause->instruction_ratio);
        else if (ratio < FUNCTION_BY_NEIGHBOUR && entry->has_core_ratio)
            append_core_ratio(&wording->evidence, entry->core_ratio);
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
            wording->remedy_kind = SCALE;
            if (kinds[i].word != word_preemption && group->entry->waiter_share >= NEXT_TO_NONE)
                set_even_remedy(wording, "With no more of it than the others",
                                1 / group->entry->waiter_share);
            return true;
        }
    return text_is(group->reason, "work") && word_work(result, group, wording);
}
