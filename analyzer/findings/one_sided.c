/* The findings for one-sided flaws, in words. */
#include "analyzer/findings/cost_groups.h"

#define NOTABLE_RECORDING 0.2 /* of a flaw's time */
#define NEARLY_ALL 0.9

enum { NAMED_PARTNERS = 3 };

struct facts {
    const struct saved_result *result;
    const struct cost_group *group;
    const struct saved_flaw *flaw;
    struct phrase site;             /* the costliest */
    struct phrase origins, targets; /* "ranks 1-3" */
};

static struct phrase subject(const struct facts *facts, const char *singular, const char *plural)
{
    return phrase_late_ranks(facts->result, facts->group, singular, plural);
}

static struct phrase phrase_waits(const struct saved_flaw *flaw)
{
    return phrase("%s for %s each", phrase_count(flaw->waits, "time").text,
                  phrase_seconds(share_of(flaw->waiting_seconds, flaw->waits)).text);
}

static struct phrase phrase_calls(const struct saved_flaw *flaw, const char *noun)
{
    return phrase("%s took %s each", phrase_count(flaw->calls, noun).text,
                  phrase_seconds(share_of(flaw->seconds, flaw->calls)).text);
}

static struct phrase phrase_operations(const struct saved_flaw *flaw)
{
    return phrase("%s of %s on average", phrase_count(flaw->operations, "operation").text,
                  phrase_bytes(share_of(flaw->bytes, flaw->operations)).text);
}

static void append_behind(const struct facts *facts, struct wording *wording, const char *who)
{
    if (facts->group->behind)
        phrase_append(&wording->evidence, " Meanwhile %s mostly in %s.", who,
                      phrase_blamed(facts->group->behind).text);
}

static void word_no_progress(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "calls no MPI for long", "call no MPI for long");
    if (facts->group->behind)
        phrase_append(&wording->claim, " in %s", phrase_blamed(facts->group->behind).text);
    phrase_append(&wording->claim, ", which stalls one-sided accesses");
    wording->evidence = phrase("In %s, %s stalled %s, and went on when the target called MPI.",
                               facts->site.text, facts->origins.text, phrase_waits(facts->flaw).text);
}

static void word_hot_target(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "is a hot target", "are hot targets");
    phrase_append(&wording->claim, ", whose lock the ranks queue for in %s", facts->site.text);
    wording->evidence = phrase("It gets far more than its share of the operations, and %s waited %s.",
                               facts->origins.text, phrase_waits(facts->flaw).text);
    append_behind(facts, wording, "the holder was");
}

static void word_shared_counter(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "holds a shared counter", "hold shared counters");
    phrase_append(&wording->claim, ", which the ranks take turns at in %s", facts->site.text);
    wording->evidence = phrase("All %s on it address one word; %s paid %s for each.",
                               phrase_count(facts->flaw->operations, "operation").text, facts->origins.text,
                               phrase_seconds(share_of(facts->flaw->seconds, facts->flaw->operations)).text);
    if (facts->flaw->waiting_seconds > facts->flaw->seconds / 2)
        append_behind(facts, wording, "the rank that they waited for was");
}

static void word_exclusive_read(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "waits", "wait");
    phrase_append(&wording->claim, " for exclusive locks that only read, taken by %s", facts->site.text);
    wording->evidence = phrase("They waited %s at %s, and neither they nor the holder wrote in those epochs.",
                               phrase_waits(facts->flaw).text, facts->targets.text);
    append_behind(facts, wording, "the holder was");
}

static void word_spin(const struct facts *facts, struct wording *wording)
{
    const struct saved_flaw *flaw = facts->flaw;
    const bool is_lock = flaw_named(flaw->id) == FLAW_SPIN_LOCK;
    wording->claim = subject(facts, "spins", "spin");
    phrase_append(&wording->claim, " on %s of %s, with %s", is_lock ? "a lock" : "a word",
                  facts->targets.text, facts->site.text);
    wording->evidence =
        phrase("It was %s %s times.", is_lock ? "tried" : "read", phrase_number(flaw->operations).text);
    if (flaw->waits > 0)
        phrase_append(&wording->evidence, " Writes of %s ended the spinning, %s.",
                      phrase_main_ranks(facts->result, &flaw->by_late_rank).text, phrase_waits(flaw).text);
    if (flaw->waiting_seconds < NEARLY_ALL * flaw->seconds)
        phrase_append(&wording->evidence,
                      " For %s of reading, the trace does not show who changed the word, if anyone did.",
                      phrase_seconds(flaw->seconds - flaw->waiting_seconds).text);
    append_behind(facts, wording, is_lock ? "the holder was" : "the writer was");
}

static void word_flush_each(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "completes", "complete");
    phrase_append(&wording->claim, " each small operation alone, with %s", facts->site.text);
    wording->evidence = phrase("Between %s, %s.", phrase_operations(facts->flaw).text,
                               phrase_calls(facts->flaw, "synchronizing call").text);
}

static void word_empty_flushes(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "flushes", "flush");
    phrase_append(&wording->claim, " with nothing to complete, in %s", facts->site.text);
    wording->evidence = phrase("With no operation open, %s.", phrase_calls(facts->flaw, "call").text);
}

static void word_tiny_operations(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "issues", "issue");
    phrase_append(&wording->claim, " many tiny operations that could be one, around %s", facts->site.text);
    wording->evidence =
        phrase("%s went to a target that had others open already, and cost %s each with their completion.",
               phrase_operations(facts->flaw).text,
               phrase_seconds(share_of(facts->flaw->seconds, facts->flaw->operations)).text);
}

static void word_needless_fence(const struct facts *facts, struct wording *wording)
{
    wording->claim = phrase("%s synchronizes ranks that exchange nothing", facts->site.text);
    wording->evidence = phrase("These groups would do:");
    size_t named = 0, pairs = 0;
    EACH (targets, &facts->flaw->partners) {
        pairs += targets->count;
        if (targets->count && named++ < NAMED_PARTNERS)
            phrase_append(&wording->evidence, "%s rank %zu accesses %s", named > 1 ? ";" : "", targets_index,
                          phrase_rank_list(targets).text);
    }
    const double ranks = (double)facts->result->ranks;
    phrase_append(&wording->evidence, "%s. Data moved between %s of all pairs.",
                  named > NAMED_PARTNERS ? "; --section one-sided has the rest" : "",
                  phrase_percent(share_of((double)pairs, ranks * (ranks - 1))).text);
}

static void word_many_windows(const struct facts *facts, struct wording *wording)
{
    wording->claim = subject(facts, "creates and frees", "create and free");
    phrase_append(&wording->claim, " windows again and again, with %s", facts->site.text);
    wording->evidence = phrase("Without their waiting, %s.", phrase_calls(facts->flaw, "such call").text);
}

static const struct {
    void (*word)(const struct facts *facts, struct wording *wording);
    const char *remedy, *advice;
} kinds[FLAW_COUNT] = {
    [FLAW_NO_PROGRESS] =
        {word_no_progress, "If the target made progress",
         "Turn on the library's asynchronous progress, choose a one-sided transport that needs no "
         "target, or call MPI_Iprobe often in that code."},
    [FLAW_HOT_TARGET] = {word_hot_target, "With nobody queueing there",
                         "Spread this data over more ranks, compute outside the lock, or update it with "
                         "MPI_Accumulate under a shared lock."},
    [FLAW_SHARED_COUNTER] = {word_shared_counter, "With its tasks dealt out evenly in advance",
                             "Deal most of the tasks out in advance, take many with each MPI_Fetch_and_op, "
                             "or keep the counter on a rank that does not compute."},
    [FLAW_EXCLUSIVE_READ] = {word_exclusive_read, "With shared locks",
                             "Use MPI_LOCK_SHARED there: readers need not exclude each other."},
    [FLAW_SPIN_LOCK] =
        {word_spin, "With nobody queueing for it",
         "Replace what the lock guards by one atomic operation, compute outside it, or split it so "
         "that ranks need different ones."},
    [FLAW_REMOTE_SPIN] =
        {word_spin, NULL,
         "Have the writer put the flag into the reader's own window, or send a message. That "
         "relieves the target; only an earlier write shortens the wait."},
    [FLAW_FLUSH_EACH_OPERATION] =
        {word_flush_each, "With one flush for each series",
         "Issue all the operations, each with a buffer of its own, and flush once under "
         "MPI_Win_lock_all. That needs them not to depend on each other's results."},
    [FLAW_EMPTY_FLUSHES] =
        {word_empty_flushes, "Without these flushes",
         "Flush only the windows and targets with open operations. If a library such as ARMCI "
         "makes these calls, fence less often, or try another one-sided transport."},
    [FLAW_TINY_OPERATIONS] =
        {word_tiny_operations, "With one operation for each target",
         "Gather the data into one buffer, or describe it with one datatype, and move it with "
         "one operation for each target."},
    [FLAW_NEEDLESS_FENCE] =
        {word_needless_fence, "Synchronizing only those partners",
         "Use MPI_Win_start and complete with the ranks that each accesses, and MPI_Win_post and "
         "wait with those that access it."},
    [FLAW_MANY_WINDOWS] = {word_many_windows, "With the windows kept",
                           "Create a window once and reuse it, or keep many arrays in one window."},
};

void word_flaw(const struct saved_result *result, const struct cost_group *group, struct wording *wording)
{
    const struct saved_flaw *flaw = group->flaw;
    const enum flaw kind = flaw_named(flaw->id);
    const struct facts facts = {result,
                                group,
                                flaw,
                                phrase_site(flaw->sites.at),
                                phrase_main_ranks(result, &flaw->by_rank),
                                phrase_main_ranks(result, &flaw->by_target)};
    *wording = (struct wording){
        .id = flaw->id, .advice = kinds[kind].advice, .remedy = kinds[kind].remedy, .remedy_kind = SCALE};
    kinds[kind].word(&facts, wording);
    if (flaw->sites.count > 1 && flaw->sites.at[0].seconds < NEARLY_ALL * flaw->seconds)
        phrase_append(&wording->evidence, " %s of it is at %s.",
                      phrase_percent(share_of(flaw->sites.at[1].seconds, flaw->seconds)).text,
                      phrase_site(&flaw->sites.at[1]).text);
    if (kind != FLAW_MANY_WINDOWS && !site_is_unrecorded(&flaw->window_site))
        phrase_append(&wording->evidence, " The window%s is %s.",
                      flaw->window_share < NEARLY_ALL ? " with the most" : "",
                      phrase_rma_window(flaw->window_name, &flaw->window_site).text);
    if (flaw->recording_seconds > NOTABLE_RECORDING * flaw->seconds)
        phrase_append(&wording->evidence, " About %s of this time is the recording's own.",
                      phrase_percent(flaw->recording_seconds / flaw->seconds).text);
    if (result->selection.has_phase)
        phrase_append(&wording->evidence, " These figures are of all phases.");
}
