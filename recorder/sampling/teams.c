/* Decides which samples are kept. The workers of an OpenMP runtime without OMPT have no location, so their
 * samples go to the main thread's; and while a thread waits for them, what one of them does stands for its
 * time. */
#include "common/min_max.h"
#include "recorder/sampling/sampler.h"

#include <string.h>

/* What a worker did at about that time, or NULL. Work says more than the lack of a core. */
static const struct observation *worker_at(uint64_t time)
{
    const struct observation *best = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < sampler.threads.count && !sampler.threads.at[i]->io; i++)
        for (size_t k = 0; k < RECENT_TEAM_SAMPLES; k++) {
            const struct observation *seen = &sampler.threads.at[i]->recent[k];
            const uint64_t distance = max_u64(time, seen->sample.time) - min_u64(time, seen->sample.time);
            const uint64_t order = distance + (seen->place.depth ? 0 : sampler.period);
            if (distance <= sampler.period && order < least) {
                least = order;
                best = seen;
            }
        }
    return best;
}

static struct sample sample_for_team(const struct observation *master, const struct observation *worker)
{
    static struct callpath_sample joined;
    struct sample sample = worker->sample;
    sample.time = master->sample.time;
    sample.flags |= SAMPLE_FOR_TEAM;
    const size_t inner = min_u64(worker->place.depth, worker->depth);
    if (inner) {
        memcpy(mempcpy(joined.addresses, worker->addresses, inner * sizeof *joined.addresses),
               master->addresses, master->depth * sizeof *joined.addresses);
        joined.depth = inner + master->depth;
        sample.callpath = define_sampled_stack(&joined, NULL);
    }
    return sample;
}

static void take_worker_sample(struct sampled_thread *thread, const struct observation *seen)
{
    struct sample sample = seen->sample;
    if (sample.reason != REASON_PREEMPTED && (!seen->place.depth || seen->place.in_openmp))
        return;
    thread->recent[thread->recent_count++ % RECENT_TEAM_SAMPLES] = *seen;
    sample.flags |= SAMPLE_OF_OTHER_THREAD;
    if (sample.callpath != ID_NONE)
        log_sample(0, &sample);
}

void take_sample(struct sampled_thread *thread, const struct observation *seen)
{
    const struct sample *sample = &seen->sample;
    if (!thread->io) {
        take_worker_sample(thread, seen);
        return;
    }
    const bool is_idle = seen->place.in_openmp && !seen->place.depth;
    if (sample->reason == REASON_WORK && seen->place.in_tarry)
        return;
    if (is_idle ||
        ((sample->reason != REASON_WORK || !seen->depth) && was_in_file_call(thread->io, sample->time)))
        return;
    const struct observation *worker =
        seen->place.in_openmp && !seen->place.in_tarry ? worker_at(sample->time) : NULL;
    log_sample(thread->location, worker ? (struct sample[]){sample_for_team(seen, worker)} : sample);
}

void take_plain_sample(struct sampled_thread *thread, uint64_t time, enum reason reason)
{
    static struct observation seen;
    seen.sample = sample_at(time, reason);
    take_sample(thread, &seen);
}

void take_sample_like(struct sampled_thread *thread, uint64_t time, const struct observation *like)
{
    static struct observation seen;
    seen = *like;
    seen.sample.time = time;
    take_sample(thread, &seen);
}
