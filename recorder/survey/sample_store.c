#include "recorder/survey/sample_store.h"

#include "common/id_map.h"
#include "recorder/base/lock.h"

static struct lock lock;
static struct survey_head *head;
static const struct stretch_log *stretches;
static unsigned halvings;
static uint64_t finished; /* so many samples have their `stretch` */

/* A stretch has no length until the next call has returned. */
static void finish_samples(void)
{
    struct sample *samples = (struct sample *)(head + 1);
    const uint64_t end = __atomic_load_n(&head->end, __ATOMIC_ACQUIRE);
    for (; finished < head->sample_count && samples[finished].time <= end; finished++)
        samples[finished].stretch = stretch_log_find(stretches, samples[finished].time);
}

void sample_store_use(struct survey_head *used, const struct stretch_log *log)
{
    lock_take(&lock);
    if (head)
        finish_samples();
    head = used;
    stretches = log;
    lock_release(&lock);
}

/* By chance, so as to keep step with no pattern among them. */
static bool survives(const struct sample *sample)
{
    return !(hash_mix(hash_mix(sample->time + sample->reason)) >> 32 & ((UINT64_C(1) << halvings) - 1));
}

static struct sample multiplied(struct sample sample, uint64_t factor)
{
    sample.ticks *= factor;
    for (size_t i = 0; i < IO_COUNTS; i++)
        sample.counts[i] *= factor;
    return sample;
}

static void halve(struct sample *samples)
{
    const uint64_t count = __atomic_exchange_n(&head->sample_count, 0, __ATOMIC_SEQ_CST);
    const uint64_t were_finished = finished;
    uint64_t kept = finished = 0;
    halvings++;
    for (uint64_t i = 0; i < count; i++)
        if (survives(&samples[i])) {
            samples[kept++] = multiplied(samples[i], 2);
            finished += i < were_finished;
        }
    __atomic_store_n(&head->sample_count, kept, __ATOMIC_RELEASE);
}

void sample_store_add(const struct sample *sample)
{
    enum { MOST_HALVINGS = 31 };
    lock_take(&lock);
    struct sample *samples = head ? (struct sample *)(head + 1) : NULL;
    if (head && head->sample_count == head->sample_capacity && halvings < MOST_HALVINGS)
        halve(samples);
    if (head && head->sample_count < head->sample_capacity && survives(sample)) {
        samples[head->sample_count] = multiplied(*sample, UINT64_C(1) << halvings);
        __atomic_store_n(&head->sample_count, head->sample_count + 1, __ATOMIC_RELEASE);
    }
    if (head)
        finish_samples();
    lock_release(&lock);
}
