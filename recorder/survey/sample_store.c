#include "recorder/survey/sample_store.h"

#include "common/id_map.h"
#include "recorder/base/lock.h"

static struct lock lock;
static struct survey_head *head;
static unsigned halvings;

void sample_store_use(struct survey_head *used)
{
    lock_take(&lock);
    head = used;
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
    uint64_t kept = 0;
    halvings++;
    for (uint64_t i = 0; i < count; i++)
        if (survives(&samples[i]))
            samples[kept++] = multiplied(samples[i], 2);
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
    lock_release(&lock);
}
