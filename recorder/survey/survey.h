/* TARRY_MODE=survey: exact totals of the first thread's calls, and bursts of its records in a fixed space.
 * docs/survey.md has the method.
 *
 * Whether a call is recorded is decided when it returns, so a burst has the whole call or stretch in which
 * its moment fell. For some calls after a burst, those are kept that a partner may have waited for within it.
 */
#pragma once

#include "common/journal/survey_layout.h"
#include "recorder/survey/stretch_log.h"
#include "recorder/thread.h"

enum surveyed_call { CALL_OF_ANY_KIND, CALL_OF_COLLECTIVE, CALL_OF_FINALIZE };

enum start_kind { START_OF_MESSAGE, START_OF_COLLECTIVE, START_KINDS };
enum { STARTED_WORDS = 8 };

/* The start of the module's slot: what every call needs. */
struct survey_totals {
    struct survey_head *head;
    uint64_t *in_period;
    uint64_t quiet_until; /* ticks, or 0 in a burst; before this, most calls change only the totals */
    uint64_t least_stall; /* as in slots.h */
    unsigned char *kept;  /* the burst's records up to here fit its slot */
    bool has_overflowed;
    bool awaits_starts;                           /* after a burst */
    uint64_t started[START_KINDS][STARTED_WORDS]; /* then, a bit for each channel that is no longer awaited */
    struct stretch_log *stretches;
};

static inline bool is_surveyed(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_survey];
}

/* Then the thread records nothing, and has no records beyond those that are kept. */
ALWAYS_INLINE bool survey_is_between_bursts(const struct thread *thread)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    return totals && totals->quiet_until;
}

/* A call that has returned, on its way into the totals. */
struct tally {
    const struct survey_totals *totals;
    struct survey_head *head;
    uint64_t enter, leave, stretch;
    uint32_t region;
};

/* The caller sets `leave`. Loads that come before the clock is read cost no time. */
ALWAYS_INLINE struct tally survey_tally(const struct thread *thread, uint64_t enter)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    return (struct tally){
        totals, totals->head, enter, enter, enter - totals->head->end, thread->state->region};
}

/* Whether the call may pass with survey_add_call in place of survey_take_call, unless it starts what is
 * awaited. */
ALWAYS_INLINE bool survey_is_quiet(const struct tally *tally)
{
    return tally->leave < tally->totals->quiet_until &&
           (tally->stretch | (tally->leave - tally->enter)) < tally->totals->least_stall;
}

/* `channel` is a hash. */
static inline unsigned started_bit(uint64_t channel)
{
    return (unsigned)(channel >> 16) % (64 * STARTED_WORDS);
}

ALWAYS_INLINE bool survey_awaits(const struct thread *thread, enum start_kind kind, uint64_t channel)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    const unsigned bit = started_bit(channel);
    return UNLIKELY(totals->awaits_starts) && !(totals->started[kind][bit / 64] >> bit % 64 & 1);
}

/* All but the time by period. */
ALWAYS_INLINE void survey_list_call(const struct tally *tally, bool follows_polls)
{
    struct survey_head *head = tally->head;
    const uint64_t stretch = tally->stretch, length = tally->leave - tally->enter;
    if (LIKELY(!((stretch | length) >> SHORTEST_CLASS_BITS))) {
        head->class_ticks[survey_class(0, false)] += stretch;
        head->class_ticks[survey_class(0, true)] += length;
    } else {
        head->class_ticks[survey_class(stretch, false)] += stretch;
        head->class_ticks[survey_class(length, true)] += length;
        stretch_log_add(tally->totals->stretches, tally->enter - stretch, stretch, follows_polls);
    }
    const uint64_t calls = head->calls;
    head->latest[calls % LAST_CALLS] = (struct last_call){tally->enter, tally->leave, tally->region};
    PUBLISH(head->end, tally->leave);
    PUBLISH(head->calls, calls + 1);
}

ALWAYS_INLINE void survey_add_call(const struct tally *tally)
{
    *tally->totals->in_period += tally->leave - tally->enter;
    survey_list_call(tally, false);
}

/* For a call that follows no polls, and may start anything. False, with nothing done, if it needs
 * survey_take_call. */
ALWAYS_INLINE bool survey_takes_quickly(struct thread *thread, uint64_t enter, uint64_t leave)
{
    struct tally tally = survey_tally(thread, enter);
    tally.leave = leave;
    if (tally.totals->awaits_starts || !survey_is_quiet(&tally))
        return false;
    survey_add_call(&tally);
    return true;
}

/* Whether survey_end_call has anything to do. */
static inline bool survey_has_new_records(const struct thread *thread)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    return thread->recorded || thread->file.cursor != totals->kept || totals->has_overflowed;
}

/* These are for a surveyed thread, around a call's records. The first sets `thread->recorded`. */
void survey_take_call(struct thread *thread, uint64_t enter, uint64_t leave, enum surveyed_call kind);
void survey_end_call(struct thread *thread);
/* The call that is being recorded starts a message or a collective on this channel. */
void survey_note_start(struct thread *thread, enum start_kind kind, uint64_t channel);
