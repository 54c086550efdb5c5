#include "recorder/pause.h"

#include "recorder/clock.h"
#include "recorder/measure/counters.h"
#include "recorder/measure/regions.h"

#include <otf2/OTF2_Events.h>

#define NEVER UINT64_MAX

struct pauses pauses = {.next_edge = NEVER};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool by_program, before_window;
static uint64_t window_end = NEVER, paused_at, resumed_at;

/* With the lock held, after a reason to pause has changed. */
static void settle(uint64_t time)
{
    const bool paused = by_program || before_window || pauses.for_good;
    if (paused == (pauses.changes & 1))
        return;
    *(paused ? &paused_at : &resumed_at) = time;
    if (recording.state->end != END_WRITE_FAILED)
        recording.state->paused_at = paused ? time : 0;
    pauses.changes++;
}

static bool end_recording(enum recording_end reason, uint64_t time)
{
    if (pauses.for_good || recording.state->end != END_NONE)
        return false;
    pauses.for_good = true;
    pauses.next_edge = NEVER;
    recording.state->end = reason;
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
    pthread_mutex_lock(&lock);
    before_window = settings.window_start > 0;
    window_end = ticks_after(now, settings.window_start + settings.window_length);
    pauses.next_edge = before_window ? ticks_after(now, settings.window_start) : window_end;
    settle(now);
    pthread_mutex_unlock(&lock);
}

void pause_check_window(uint64_t now)
{
    if (now < pauses.next_edge)
        return;
    pthread_mutex_lock(&lock);
    if (before_window && now >= pauses.next_edge) {
        before_window = false;
        settle(pauses.next_edge);
        pauses.next_edge = window_end;
    }
    if (now >= pauses.next_edge) {
        end_recording(END_WINDOW, window_end);
        pauses.next_edge = NEVER;
    }
    pthread_mutex_unlock(&lock);
}

void pause_by_program(bool paused)
{
    const uint64_t now = clock_now();
    pause_check_window(now);
    pthread_mutex_lock(&lock);
    by_program = paused;
    settle(now);
    pthread_mutex_unlock(&lock);
}

bool pause_for_good(enum recording_end reason)
{
    pthread_mutex_lock(&lock);
    const bool ended = end_recording(reason, clock_now());
    pthread_mutex_unlock(&lock);
    return ended;
}

void pause_adopt_thread(struct thread *thread)
{
    thread->recorded = true;
    thread->pause_changes = pauses.changes & ~1U;
}

void pause_catch_up(struct thread *thread, uint64_t now)
{
    pause_check_window(now);
    pthread_mutex_lock(&lock);
    const uint32_t changes = pauses.changes;
    const uint64_t off = paused_at, on = resumed_at;
    pthread_mutex_unlock(&lock);
    if (changes == thread->pause_changes)
        return;

    thread_end_polls(thread);
    counters_take(thread, thread->recorded ? off : on);
    if (thread->recorded)
        RECORD(thread, EVENT_MEASUREMENT, off, OTF2_MEASUREMENT_OFF);
    thread->pause_changes = changes;
    thread->recorded = thread->resumed = !(changes & 1);
    /* A paused call that outlasted the pause must not look like computation. */
    if (thread->recorded)
        RECORD(thread, EVENT_MEASUREMENT, on > thread->last_unrecorded ? on : thread->last_unrecorded,
               OTF2_MEASUREMENT_ON);
    regions_catch_up(thread, 0);
    journal_file_commit(&thread->file);
}
