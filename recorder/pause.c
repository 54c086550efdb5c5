#include "recorder/pause.h"

#include "recorder/base/lock.h"
#include "recorder/clock.h"
#include "recorder/module.h"
#include "recorder/settings.h"

#include <otf2/OTF2_Events.h>

#define NEVER UINT64_MAX

struct pauses pauses = {.next_edge = NEVER};

static struct lock lock;
static bool by_program, before_window;
static uint64_t window_end = NEVER, paused_at, resumed_at;

/* With the lock held, after a reason to pause has changed. */
static void settle(uint64_t time)
{
    const bool paused = by_program || before_window || pauses.for_good;
    if (paused == (pauses.changes & 1))
        return;
    *(paused ? &paused_at : &resumed_at) = time;
    if (!recording.stopped)
        PUBLISH(recording.state->paused_at, paused ? time : 0);
    pauses.changes++;
    pauses.resumes += !paused;
}

static bool end_recording(enum recording_end reason, uint64_t time)
{
    if (pauses.for_good || recording.stopped)
        return false;
    pauses.for_good = true;
    pauses.next_edge = NEVER;
    PUBLISH(recording.state->end, reason);
    settle(time);
    return true;
}

static uint64_t ticks_after(uint64_t start, double seconds)
{
    const double ticks = seconds * recording.rate;
    return ticks < (double)INT64_MAX ? start + (uint64_t)ticks : NEVER;
}

void pause_start_window(uint64_t now)
{
    lock_take(&lock);
    before_window = settings.window_start > 0;
    window_end = ticks_after(now, settings.window_start + settings.window_length);
    pauses.next_edge = before_window ? ticks_after(now, settings.window_start) : window_end;
    settle(now);
    lock_release(&lock);
}

void pause_check_window(uint64_t now)
{
    if (now < pauses.next_edge)
        return;
    lock_take(&lock);
    if (before_window && now >= pauses.next_edge) {
        before_window = false;
        settle(pauses.next_edge);
        pauses.next_edge = window_end;
    }
    if (now >= pauses.next_edge) {
        end_recording(END_WINDOW, window_end);
        pauses.next_edge = NEVER;
    }
    lock_release(&lock);
}

void pause_by_program(bool paused)
{
    const uint64_t now = clock_now();
    pause_check_window(now);
    lock_take(&lock);
    by_program = paused;
    settle(now);
    lock_release(&lock);
}

bool pause_for_good(enum recording_end reason)
{
    lock_take(&lock);
    const bool ended = end_recording(reason, clock_now());
    lock_release(&lock);
    return ended;
}

bool pause_awaits_window(void)
{
    pause_check_window(clock_now());
    lock_take(&lock);
    const bool awaits = before_window;
    lock_release(&lock);
    return awaits;
}

void pause_adopt_thread(struct thread *thread)
{
    thread->recorded = !settings.survey || !thread->index;
    thread->pause_changes = pauses.changes & ~1U;
}

void pause_catch_up(struct thread *thread, uint64_t now)
{
    pause_check_window(now);
    lock_take(&lock);
    const uint32_t changes = pauses.changes;
    const uint64_t off = paused_at, on = resumed_at;
    lock_release(&lock);
    if (changes == thread->pause_changes)
        return;

    thread_end_polls(thread);
    CALL_MODULES(pause, thread, thread->recorded ? off : on);
    if (thread->recorded)
        RECORD(thread, EVENT_MEASUREMENT, off, OTF2_MEASUREMENT_OFF);
    thread->pause_changes = changes;
    thread->recorded = !(changes & 1);
    /* A paused call that outlasted the pause must not look like computation. */
    if (thread->recorded) {
        RECORD(thread, EVENT_MEASUREMENT, on > thread->last_unrecorded ? on : thread->last_unrecorded,
               OTF2_MEASUREMENT_ON);
        CALL_MODULES(resume, thread);
    }
    journal_file_commit(&thread->file);
}
