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

ALWAYS_INLINE void survey_list_call(struct survey_head *head, uint64_t enter, uint64_t leave, uint32_t region)
{
    head->latest[head->calls % LAST_CALLS] = (struct last_call){enter, leave, region};
    PUBLISH(head->end, leave);
    PUBLISH(head->calls, head->calls + 1);
}

/* Whether a call may pass with survey_add_call in place of survey_take_call, unless it starts what is
 * awaited. */
ALWAYS_INLINE bool survey_is_quiet(const struct thread *thread, uint64_t enter, uint64_t leave)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    return leave < totals->quiet_until &&
           ((enter - totals->head->end) | (leave - enter)) < totals->least_stall;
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

ALWAYS_INLINE void survey_add_lengths(const struct thread *thread, uint64_t stretch, uint64_t length)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    struct survey_head *head = totals->head;
    if (LIKELY(!((stretch | length) >> SHORTEST_CLASS_BITS))) {
        head->class_ticks[survey_class(0, false)] += stretch;
        head->class_ticks[survey_class(0, true)] += length;
    } else {
        head->class_ticks[survey_class(stretch, false)] += stretch;
        head->class_ticks[survey_class(length, true)] += length;
        stretch_log_add(totals->stretches, head->end, stretch, thread->state->polls.site_count);
    }
}

ALWAYS_INLINE void survey_add_call(struct thread *thread, uint64_t enter, uint64_t leave)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    struct survey_head *head = totals->head;
    survey_add_lengths(thread, enter - head->end, leave - enter);
    *totals->in_period += leave - enter;
    survey_list_call(head, enter, leave, thread->state->region);
}

/* The two together, for a call that may start anything. False, with nothing done, if it needs
 * survey_take_call. */
ALWAYS_INLINE bool survey_takes_quickly(struct thread *thread, uint64_t enter, uint64_t leave)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    if (totals->awaits_starts || !survey_is_quiet(thread, enter, leave))
        return false;
    survey_add_call(thread, enter, leave);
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
