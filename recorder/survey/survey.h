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

/* The start of the module's slot: what every call needs. */
struct survey_totals {
    struct survey_head *head;
    uint64_t *in_period;
    uint64_t quiet_until; /* ticks; before this, most calls change only the totals */
    uint64_t least_stall; /* as in slots.h */
    unsigned char *kept;  /* the burst's records up to here fit its slot */
    uint64_t kept_time;
    const unsigned char *burst_limit; /* with records beyond this, it ends */
    bool in_burst, has_overflowed;
    bool awaits_starts; /* after a burst */
    struct stretch_log *stretches;
};

static inline bool is_surveyed(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_survey];
}

ALWAYS_INLINE struct survey_totals *survey_totals_of(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_survey];
}

/* All but the time by period. */
ALWAYS_INLINE void survey_list_call(const struct thread *thread, const struct survey_totals *totals,
                                    uint64_t enter, uint64_t leave)
{
    struct survey_head *head = totals->head;
    const uint64_t stretch = enter - head->end, length = leave - enter, calls = head->calls;
    head->latest[calls % LAST_CALLS] = (struct last_call){enter, leave, thread->state->region};
    if (LIKELY(!((stretch | length) >> SHORTEST_CLASS_BITS))) {
        head->class_ticks[survey_class(0, false)] += stretch;
        head->class_ticks[survey_class(0, true)] += length;
    } else {
        head->class_ticks[survey_class(stretch, false)] += stretch;
        head->class_ticks[survey_class(length, true)] += length;
        stretch_log_add(totals->stretches, enter - stretch, stretch, thread->state->polls.site_count);
    }
    PUBLISH(head->end, leave);
    PUBLISH(head->calls, calls + 1);
}

/* In place of survey_take_call, for a call that follows no polls and starts nothing that is awaited. False,
 * with nothing done, unless it changes only the totals. */
ALWAYS_INLINE bool survey_count_call(const struct thread *thread, uint64_t enter, uint64_t leave)
{
    const struct survey_totals *totals = survey_totals_of(thread);
    if (UNLIKELY(leave >= totals->quiet_until ||
                 ((enter - totals->head->end) | (leave - enter)) >= totals->least_stall))
        return false;
    *totals->in_period += leave - enter;
    survey_list_call(thread, totals, enter, leave);
    return true;
}

ALWAYS_INLINE void survey_keep_records(struct survey_totals *totals, const struct thread *thread)
{
    totals->kept = thread->file.cursor;
    totals->kept_time = thread->file.time;
}

/* In place of survey_end_call. False, with nothing done, where a burst may end or records are to be dropped.
 */
ALWAYS_INLINE bool survey_ends_quickly(const struct thread *thread)
{
    struct survey_totals *totals = survey_totals_of(thread);
    if (totals->has_overflowed)
        return false;
    if (!thread->recorded)
        return thread->file.cursor == totals->kept;
    if (!totals->in_burst || thread->file.cursor > totals->burst_limit)
        return false;
    survey_keep_records(totals, thread);
    return true;
}

/* These are for a surveyed thread, around a call's records. The first sets `thread->recorded`. */
void survey_take_call(struct thread *thread, uint64_t enter, uint64_t leave, enum surveyed_call kind);
void survey_end_call(struct thread *thread);
/* The call that is being recorded starts a message or a collective on the channel with this hash. */
void survey_note_start(struct thread *thread, enum start_kind kind, uint64_t channel);
