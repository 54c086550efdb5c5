/* Samples where perf events are refused. The kernel's counters say how a thread's time divides since the last
 * look, though not in which order, and only a blocked thread shows its stack. */
#include "common/min_max.h"
#include "recorder/sampling/sampler.h"
#include "recorder/tasks.h"

#include <stdlib.h>
#include <string.h>

static uint64_t ticks_gained(uint64_t *kept, uint64_t nanoseconds)
{
    const uint64_t gain = nanoseconds > *kept ? nanoseconds - *kept : 0;
    *kept += gain;
    return ticks_of_nanoseconds(gain);
}

static uint64_t nanoseconds_queued(pid_t thread_id)
{
    char text[128];
    const char *second = read_task_file(thread_id, "schedstat", text, sizeof text) ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) : 0;
}

/* Spreads the samples over the last `span` ticks. */
static void add_credit(struct sampled_thread *thread, enum reason reason, uint64_t ticks, uint64_t span)
{
    thread->credit[reason] += (int64_t)ticks;
    const uint64_t count = (uint64_t)thread->credit[reason] / sampler.period;
    thread->credit[reason] -= (int64_t)(count * sampler.period);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t time = sampler.now.ticks - span * (2 * (count - i) - 1) / (2 * count);
        if (reason == REASON_BLOCKED)
            take_sample_like(thread, time, &thread->blocked);
        else
            take_plain_sample(thread, time, reason);
    }
}

bool follow_counters(struct sampled_thread *thread)
{
    uint64_t scheduled, user, both;
    if (!read_task_clock(thread->id, TASK_SCHEDULED, &scheduled) ||
        !read_task_clock(thread->id, TASK_USER, &user) ||
        !read_task_clock(thread->id, TASK_USER_AND_SYSTEM, &both))
        return false;
    const uint64_t running = ticks_gained(&thread->scheduled, scheduled),
                   queued = ticks_gained(&thread->queued, nanoseconds_queued(thread->id));
    const uint64_t in_user = ticks_gained(&thread->user, user),
                   in_system = ticks_gained(&thread->system, both - min_u64(user, both));
    const uint64_t span = sampler.now.ticks - thread->cursor;
    const bool is_first = thread->condition == CONDITION_UNKNOWN;
    thread->condition = CONDITION_RUNNING;
    thread->cursor = sampler.now.ticks;
    if (is_first)
        return true;
    sampler.busy_ticks += running + queued;
    if (!thread->io)
        return true;
    add_credit(thread, REASON_WORK, in_user, span);
    add_credit(thread, REASON_KERNEL, in_system, span);
    /* Time in the queue is booked only when it ends. */
    add_credit(thread, REASON_PREEMPTED, queued, max_u64(span, queued));
    if (!thread->io->since && observe_blocked(thread, &thread->blocked))
        add_credit(thread, REASON_BLOCKED, span, 0);
    return true;
}
