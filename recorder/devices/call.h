/* A host thread's call that launches or awaits a device's work:
 *
 *     device_call_begin, device_call_launch, (the driver), device_call_resume, notes, device_call_leave,
 *     device_call_finish
 *
 * Calls do not nest: what the driver calls meanwhile passes unrecorded. So a thread has one, which may span
 * several callbacks of a runtime. The Enter is written at once, so a killed job shows where it was. */
#pragma once

#include "recorder/thread.h"

#include <otf2/OTF2_Definitions.h>

struct device_function {
    const char *name;
    OTF2_Paradigm paradigm;
    _Atomic uint32_t region; /* its definition plus 1, or 0 before the first call */
};

struct device_call {
    struct thread *thread;
    uint64_t enter, leave;
    uint32_t region;
    bool is_recorded; /* false in a pause */
    bool has_work;    /* its work is recorded too, which takes a trace */
    int saved_errno;
};

extern THREAD_LOCAL struct device_call device_call;

/* False when the call is to pass untouched. */
bool device_call_begin(struct device_function *function, uintptr_t frame);
void device_call_launch(void);
/* False when the thread has no call, as after a jump out of it. */
bool device_call_resume(void);
/* An id that no other work of this rank has. They rise, and none is 0. */
uint64_t new_work_id(void);
/* `note` is NOTE_LAUNCHES_WORK or NOTE_AWAITS_WORK. */
void device_call_note(enum tarry_note note, uint64_t work);
void device_call_leave(uint64_t time);
/* A noticeable time since the Leave is recorded as the recorder's own. */
void device_call_finish(void);
/* Ends the thread's call, if it is in the driver, with no more than its time. */
void device_call_end(void);
