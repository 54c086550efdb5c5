/* TARRY_MODE=survey: exact totals of the first thread's calls, and bursts of its records in a fixed space.
 * docs/survey.md has the method.
 *
 * Whether a call is recorded is decided when it returns, so a burst has the whole call or stretch in which
 * its moment fell. For some calls after a burst, those are kept that a partner may have waited for within it.
 */
#pragma once

#include "common/journal/survey_layout.h"
#include "recorder/thread.h"

enum surveyed_call { CALL_OF_ANY_KIND, CALL_OF_COLLECTIVE, CALL_OF_FINALIZE };

/* The start of the module's slot: what every call needs. */
struct survey_totals {
    struct survey_head *head;
    uint64_t *in_period;
    uint64_t quiet_until; /* ticks; before this, a short call changes only the totals */
    unsigned char *kept;  /* the burst's records up to here fit its slot */
    bool has_overflowed;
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
    head->end = leave;
    PUBLISH(head->calls, head->calls + 1);
}

/* In place of survey_take_call, for a short call between bursts. False, with nothing done, for any other. */
ALWAYS_INLINE bool survey_takes_quickly(struct thread *thread, uint64_t enter, uint64_t leave)
{
    const struct survey_totals *totals = thread->of_module[SLOT_OF_survey];
    struct survey_head *head = totals->head;
    const uint64_t stretch = enter - head->end, length = leave - enter;
    if (leave >= totals->quiet_until || (stretch | length) >> SHORTEST_CLASS_BITS)
        return false;
    head->class_ticks[survey_class(0, false)] += stretch;
    head->class_ticks[survey_class(0, true)] += length;
    *totals->in_period += length;
    survey_list_call(head, enter, leave, thread->state->region);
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
void survey_note_start(struct thread *thread, uint64_t channel);
