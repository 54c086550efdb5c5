/* One thread of the recorder takes the samples of all others, without a signal. All here is for that thread
 * alone, and times are ticks. docs/sampling.md has the method. */
#pragma once

#include "common/samples.h"
#include "recorder/callpath/callpath.h"
#include "recorder/callpath/python_peek.h"
#include "recorder/sampling/file_io.h"
#include "recorder/sampling/perf_ring.h"

enum { PERIODS_PER_LOOK = 4, TEAM_STACK_DEPTH = 128, RECENT_TEAM_SAMPLES = 2 * PERIODS_PER_LOOK };

enum thread_condition { CONDITION_RUNNING, CONDITION_PREEMPTED, CONDITION_BLOCKED, CONDITION_UNKNOWN };

/* What a look at a thread's stack showed. */
struct observation {
    struct sample sample; /* its time is 0 if there was none yet */
    struct stack_place place;
    uintptr_t addresses[TEAM_STACK_DEPTH]; /* the innermost, for teams.c */
    size_t depth;
};

struct sampled_thread {
    pid_t id;
    uint32_t location;    /* its index among the recorded threads, or ID_NONE */
    struct thread_io *io; /* NULL without a location */
    struct perf_ring clock_ring, fault_ring;

    bool is_let_off;       /* see pace_by_device_calls */
    uint64_t device_calls; /* at the last look */
    uint64_t blocks;       /* since then */

    enum thread_condition condition;
    uint64_t since;  /* in that condition */
    uint64_t cursor; /* all time before this has been counted */
    /* By reason: ticks that no sample stands for yet. */
    int64_t credit[SAMPLED_REASONS];
    uint64_t overdue;                         /* when the sample was due that has not come, or 0 */
    uint64_t scheduled, user, system, queued; /* the kernel's nanoseconds at the last look */
    uint64_t running;                         /* ticks since then, by the switches */

    struct observation blocked, briefly_blocked, page_fault;
    struct observation in_kernel;                   /* at the time of `overdue` */
    uint64_t last_in_kernel;                        /* when a sample last failed to come for a system call */
    uintptr_t outer_frame;                          /* the highest stack pointer of its samples */
    struct observation recent[RECENT_TEAM_SAMPLES]; /* of a thread without a location */
    unsigned recent_count;
};

struct sampler {
    uint64_t period;
    struct clock_reading now;
    VECTOR(struct sampled_thread *) threads; /* those without a location come first */
    uint64_t busy_ticks;                     /* for which they ran or were ready to, summed */
};

extern struct sampler sampler;

static inline uint64_t ticks_of_nanoseconds(uint64_t nanoseconds)
{
    return (uint64_t)((double)nanoseconds * recording.rate / 1e9);
}

static inline struct sample sample_at(uint64_t time, enum reason reason)
{
    return (struct sample){
        .time = time, .ticks = sampler.period, .reason = reason, .callpath = ID_NONE, .subject = ID_NONE};
}

/* Each brings a thread's samples up to now: the first from its rings, the second where there are none. False
 * when the thread is gone. */
bool follow_switches(struct sampled_thread *thread);
bool follow_counters(struct sampled_thread *thread);
/* From the last look until the thread's next sample will have failed to come, if it runs on. UINT64_MAX where
 * that moment needs no look. */
uint64_t ticks_until_overdue(const struct sampled_thread *thread);

/* core_speed.c */

void probe_core(void);
/* The probe's nanoseconds on that core since the last look, or 0 if the sampler ran elsewhere. */
uint16_t probe_of_core(uint32_t cpu);

/* stacks.c */

/* Fills in all of `seen` but its sample's time, ticks and reason. `python` may be NULL, for the frames as
 * they are now. */
void observe(const struct sampled_thread *thread, const struct snapshot *snapshot,
             const struct python_stack *python, struct observation *seen);
/* Gives the sample what can be seen of a thread with a location that runs in the kernel. */
void observe_in_kernel(const struct sampled_thread *thread, struct sample *sample);
/* False when the thread is not blocked. */
bool observe_blocked(const struct sampled_thread *thread, struct observation *seen);
/* The journal's id for a stack from callpath_sample_program. `python` may be NULL. */
uint32_t define_sampled_stack(const struct callpath_sample *stack, const struct python_stack *python);
void stacks_free(void);

/* teams.c */

/* Passes a thread's sample on to its log, unless other means cover that time. */
void take_sample(struct sampled_thread *thread, const struct observation *seen);
void take_plain_sample(struct sampled_thread *thread, uint64_t time, enum reason reason);
/* With the stack of another moment. */
void take_sample_like(struct sampled_thread *thread, uint64_t time, const struct observation *like);

/* sample_log.c */

void log_sample(uint32_t location, const struct sample *sample);
/* Moves the samples to the journal if that is due, or at the end. */
void write_samples(bool is_end);
