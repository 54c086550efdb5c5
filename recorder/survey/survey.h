/* TARRY_MODE=survey: exact totals of the first thread's calls, and bursts of its records in a fixed space.
 * docs/survey.md has the method.
 *
 * Whether a call is recorded is decided when it returns, so a burst has the whole call or stretch in which
 * its moment fell. For some calls after a burst, those are kept that a partner may have waited for within it.
 */
#pragma once

#include "recorder/thread.h"

enum surveyed_call { CALL_OF_ANY_KIND, CALL_OF_COLLECTIVE, CALL_OF_FINALIZE };

static inline bool is_surveyed(const struct thread *thread)
{
    return thread->of_module[SLOT_OF_survey];
}

/* These are for a surveyed thread, around a call's records. The first sets `thread->recorded`. */
void survey_take_call(struct thread *thread, uint64_t enter, uint64_t leave, enum surveyed_call kind);
void survey_end_call(struct thread *thread);
/* The call that is being recorded starts a message or a collective on this channel. */
void survey_note_start(struct thread *thread, uint64_t channel);
