#include "recorder/entry.h"

#include "recorder/callpath/hazards.h"
#include "recorder/jumps.h"
#include "recorder/module.h"
#include "recorder/thread.h"

THREAD_LOCAL struct entry this_entry;

/* Not every jump goes through the C library. When it was made is unknown, and so are the calls since. */
bool entry_was_left(uintptr_t frame)
{
    struct jump jump = {.target = frame, .is_presumed = true};
    if (!jump_reaches(&jump, this_entry.frame) || stack_hazards())
        return false;
    recording_note_unseen(UNSEEN_AFTER_JUMP);
    modules_follow_jump(&jump);
    return true;
}

void entry_run_due(void)
{
    if (this_entry.due & DUE_GIVE_BACK)
        thread_give_back();
    if (this_entry.due & DUE_JUMP)
        jump_resume();
}
