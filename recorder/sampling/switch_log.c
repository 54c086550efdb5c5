/* Samples from perf events. The log of switches divides a thread's time exactly into running, preempted and
 * blocked. While it runs, the kernel samples it; a sample that fails to come fell into the kernel's own code,
 * or into time that a hypervisor took. The other two conditions get a sample whenever they have added up to a
 * period. */
#include "common/min_max.h"
#include "recorder/base/peek.h"
#include "recorder/sampling/sampler.h"
#include "recorder/tasks.h"

/* In periods: how long a stack stands for later moments of its kind. */
enum {
    NEXT_SAMPLE = 2,
    FAULT_AGE = PERIODS_PER_LOOK + 1,
    HINT_AGE = 400,
    BRIEF_BLOCK = 2 * PERIODS_PER_LOOK
};
/* Shares of a period: how long a sample may take to come, and how soon after that Python's frames still stand
 * for it. */
enum { GRACE_SHARE = 48, PROMPT_SHARE = 8 };
enum { MAX_MISSING = 256, WATCHED_PERIODS = 30 };

/* The samples that failed to come since the last look. */
static uint64_t missing[MAX_MISSING];
static size_t missing_count;

static uint64_t time_of(const struct ring_record *record)
{
    return record->nanoseconds > sampler.now.nanoseconds
               ? sampler.now.ticks + ticks_of_nanoseconds(record->nanoseconds - sampler.now.nanoseconds)
               : sampler.now.ticks - ticks_of_nanoseconds(sampler.now.nanoseconds - record->nanoseconds);
}

static bool is_near(const struct observation *seen, uint64_t time, uint64_t periods)
{
    return seen->sample.time && seen->sample.time + periods * sampler.period > time &&
           time + periods * sampler.period > seen->sample.time;
}

static void sample_blocked(struct sampled_thread *thread, uint64_t time)
{
    if (thread->blocked.sample.time >= thread->since)
        take_sample_like(thread, time, &thread->blocked);
    else if (is_near(&thread->briefly_blocked, time, HINT_AGE))
        take_sample_like(thread, time, &thread->briefly_blocked);
    else
        take_plain_sample(thread, time, REASON_BLOCKED);
}

static bool runs_python(const struct sampled_thread *thread)
{
    return thread->io && thread->io->python_state;
}

static bool is_in_mpi(const struct sampled_thread *thread)
{
    return PEEK(thread_at(thread->location)->state->enter) != 0;
}

static void sample_kernel(struct sampled_thread *thread, uint64_t time)
{
    if (!thread->io || was_in_file_call(thread->io, time))
        return;
    const bool faults = is_near(&thread->page_fault, time, FAULT_AGE);
    if (faults && !runs_python(thread)) {
        take_sample_like(thread, time, &thread->page_fault);
        return;
    }
    if (thread->in_kernel.sample.time != time)
        thread->in_kernel.sample = sample_at(time, REASON_KERNEL);
    thread->in_kernel.sample.flags = faults ? SAMPLE_PAGE_FAULTS : 0;
    take_sample(thread, &thread->in_kernel);
    thread->last_in_kernel = is_in_mpi(thread) ? thread->last_in_kernel : time;
}

static void count_until(struct sampled_thread *thread, uint64_t time)
{
    static const enum reason reasons[] = {REASON_WORK, REASON_PREEMPTED, REASON_BLOCKED};
    const enum thread_condition condition = thread->condition;
    const uint64_t span = time > thread->cursor ? time - thread->cursor : 0;
    thread->cursor += span;
    if (condition == CONDITION_UNKNOWN)
        return;
    thread->running += condition == CONDITION_RUNNING ? span : 0;
    sampler.busy_ticks += condition == CONDITION_BLOCKED ? 0 : span;
    const int64_t period = (int64_t)sampler.period;
    int64_t *credit = &thread->credit[reasons[condition]];
    for (*credit += (int64_t)span; *credit >= period; *credit -= period) {
        const uint64_t due = thread->cursor - (uint64_t)(*credit - period);
        if (condition == CONDITION_BLOCKED) {
            sample_blocked(thread, due);
        } else if (condition == CONDITION_PREEMPTED) {
            take_plain_sample(thread, due, REASON_PREEMPTED);
        } else {
            thread->overdue = thread->overdue ? thread->overdue : due;
            if (*credit < period + period / 2)
                break;
            if (missing_count < MAX_MISSING)
                missing[missing_count++] = thread->overdue;
            thread->overdue = 0;
        }
    }
}

static void change_condition(struct sampled_thread *thread, enum thread_condition condition)
{
    /* The sampler sees only some of the brief stretches, and those stand for the rest. */
    if (thread->condition == CONDITION_BLOCKED && thread->blocked.sample.time >= thread->since &&
        thread->cursor - thread->since < BRIEF_BLOCK * sampler.period && !thread->blocked.place.in_tarry)
        thread->briefly_blocked = thread->blocked;
    thread->blocks += condition == CONDITION_BLOCKED && condition != thread->condition;
    if (condition != thread->condition)
        thread->since = thread->cursor;
    thread->condition = condition;
}

static bool follows_system_call(const struct snapshot *snapshot)
{
    enum { SYSCALL_INSTRUCTION = 0x050f };
    return (uint16_t)peek_word(snapshot->registers.ip - 1 - sizeof(uint16_t)) == SYSCALL_INSTRUCTION;
}

static void take_clock_sample(struct sampled_thread *thread, const struct ring_record *record)
{
    static struct observation seen;
    seen.sample = sample_at(thread->cursor, record->kind == RING_SAMPLE ? REASON_WORK : REASON_KERNEL);
    seen.sample.probe = probe_of_core(record->cpu);
    observe(thread, &record->snapshot, NULL, &seen);
    if (record->kind == RING_KERNEL_SAMPLE && is_near(&thread->page_fault, thread->cursor, FAULT_AGE) &&
        !follows_system_call(&record->snapshot))
        seen.sample.flags |= SAMPLE_PAGE_FAULTS;
    take_sample(thread, &seen);
    thread->credit[REASON_WORK] = 0;
    thread->overdue = 0;
    thread->outer_frame = max_u64(thread->outer_frame, record->snapshot.registers.sp);
}

static void read_faults(struct sampled_thread *thread)
{
    ring_begin(&thread->fault_ring);
    for (struct ring_record record; ring_next(&thread->fault_ring, &record);)
        if (record.kind == RING_SAMPLE) {
            thread->page_fault.sample = sample_at(time_of(&record), REASON_KERNEL);
            thread->page_fault.sample.flags = SAMPLE_PAGE_FAULTS;
            if (!runs_python(thread))
                observe(thread, &record.snapshot, NULL, &thread->page_fault);
        }
}

static void read_switches(struct sampled_thread *thread)
{
    static const enum thread_condition conditions[] = {[RING_PREEMPTED] = CONDITION_PREEMPTED,
                                                       [RING_BLOCKED] = CONDITION_BLOCKED,
                                                       [RING_LOST] = CONDITION_UNKNOWN};
    const bool was_full = ring_begin(&thread->clock_ring);
    for (struct ring_record record; ring_next(&thread->clock_ring, &record);) {
        if (record.kind != RING_LOST)
            count_until(thread, time_of(&record));
        change_condition(thread, conditions[record.kind]);
        if (record.kind == RING_SAMPLE || record.kind == RING_KERNEL_SAMPLE)
            take_clock_sample(thread, &record);
    }
    if (was_full)
        change_condition(thread, CONDITION_UNKNOWN);
}

/* The scheduler's clock of a thread stops while a hypervisor has its processor, and the log of switches does
 * not. */
static void sample_missing(struct sampled_thread *thread, uint64_t scheduled)
{
    const int64_t period = (int64_t)sampler.period;
    int64_t stolen = (int64_t)thread->running - (int64_t)ticks_of_nanoseconds(scheduled - thread->scheduled);
    int64_t *credit = &thread->credit[REASON_KERNEL];
    stolen = thread->scheduled ? stolen + *credit : 0;
    for (size_t i = 0; i < missing_count; i++)
        if (thread->clock_ring.sees_kernel || stolen >= period / 2) {
            take_plain_sample(thread, missing[i], REASON_PREEMPTED);
            stolen -= period;
        } else {
            sample_kernel(thread, missing[i]);
        }
    *credit = stolen > 0 ? stolen / 2 : 0;
    thread->scheduled = scheduled;
    thread->running = 0;
}

bool follow_switches(struct sampled_thread *thread)
{
    uint64_t scheduled;
    const bool is_alive = read_task_clock(thread->id, TASK_SCHEDULED, &scheduled);
    missing_count = 0;
    read_faults(thread);
    read_switches(thread);
    if (!is_alive)
        return false;
    if (thread->condition == CONDITION_UNKNOWN) {
        count_until(thread, sampler.now.ticks);
        change_condition(thread, read_blocked_task(thread->id, &(struct blocked_task){0})
                                     ? CONDITION_BLOCKED
                                     : CONDITION_RUNNING);
    }
    if (thread->condition == CONDITION_BLOCKED && thread->blocked.sample.time < thread->since && thread->io &&
        !thread->io->since) {
        if (observe_blocked(thread, &thread->blocked) && !ring_has_news(&thread->clock_ring))
            thread->blocked.sample.time = max_u64(sampler.now.ticks, thread->since);
        else
            thread->blocked.sample.time = 0;
    }
    count_until(thread, sampler.now.ticks);
    sample_missing(thread, scheduled);
    if (thread->io && thread->overdue + sampler.period / PROMPT_SHARE > sampler.now.ticks &&
        thread->in_kernel.sample.time != thread->overdue && !thread->io->since && !is_in_mpi(thread)) {
        thread->in_kernel.sample = sample_at(thread->overdue, REASON_KERNEL);
        observe_in_kernel(thread, &thread->in_kernel.sample);
    }
    return true;
}

uint64_t ticks_until_overdue(const struct sampled_thread *thread)
{
    const uint64_t period = sampler.period, run = (uint64_t)thread->credit[REASON_WORK];
    if (!runs_python(thread) && thread->last_in_kernel + WATCHED_PERIODS * period < sampler.now.ticks)
        return UINT64_MAX;
    return thread->condition == CONDITION_BLOCKED ? period : period - run % period + period / GRACE_SHARE;
}
