/* Collects samples for the journal. A profile adds equal ones up, and writes ever less often, so its size
 * hardly grows. */
#include "common/journal/sample_list.h"
#include "recorder/define.h"
#include "recorder/pause.h"
#include "recorder/sampling/sampler.h"
#include "recorder/settings.h"
#include "recorder/survey/sample_store.h"

#include <stdlib.h>

#define TRACE_SECONDS 0.1
#define FIRST_PROFILE_SECONDS 0.75
#define PROFILE_SHARE 0.25 /* of the run so far */

enum { LONGEST_LIST = 32 << 10 };

struct sample_sum {
    uint32_t location;
    struct sample sample;
};

static VECTOR(struct sample_list) lists; /* by location */
static struct string_table sum_keys;
static VECTOR(struct sample_sum) sums;

static void write_list(uint32_t location)
{
    byte_vector *bytes = &lists.at[location].bytes;
    if (bytes->count && recording.live)
        define_samples(location, bytes->at, bytes->count);
    bytes->count = 0;
}

static void add_to_list(uint32_t location, const struct sample *sample)
{
    while (lists.count <= location)
        if (!recording_had_memory(VECTOR_PUSH(&lists, (struct sample_list){0})))
            return;
    recording_had_memory(sample_list_add(&lists.at[location], sample));
    if (lists.at[location].bytes.count > LONGEST_LIST)
        write_list(location);
}

static void add_to_sum(uint32_t location, const struct sample *sample)
{
    const uint32_t key[] = {location, sample->reason, sample->flags, sample->callpath, sample->subject};
    const uint32_t index =
        VECTOR_RESERVE(&sums, sums.count + 1) ? string_table_add_bytes(&sum_keys, key, sizeof key) : ID_NONE;
    if (!recording_had_memory(index != ID_NONE))
        return;
    if (index == sums.count) {
        sums.at[sums.count++] = (struct sample_sum){location, *sample};
        return;
    }
    sums.at[index].sample.ticks += sample->ticks;
    for (size_t i = 0; i < IO_COUNTS; i++)
        sums.at[index].sample.counts[i] += sample->counts[i];
}

void log_sample(uint32_t location, const struct sample *sample)
{
    if (settings.survey && !location)
        sample_store_add(sample);
    else if (settings.survey)
        return;
    else if (!settings.profile)
        add_to_list(location, sample);
    else if (!(pauses.changes & 1))
        add_to_sum(location, sample);
}

void write_samples(bool is_end)
{
    static uint64_t first, last;
    const uint64_t now = sampler.now.ticks;
    if (!first)
        first = last = now;
    const double interval =
        settings.profile ? FIRST_PROFILE_SECONDS * recording.rate + PROFILE_SHARE * (double)(last - first)
                         : TRACE_SECONDS * recording.rate;
    if (!is_end && (double)(now - last) < interval)
        return;
    last = now;
    for (size_t i = 0; i < sums.count; i++)
        add_to_list(sums.at[i].location, &sums.at[i].sample);
    sums.count = 0;
    string_table_free(&sum_keys);
    for (uint32_t location = 0; location < lists.count; location++)
        write_list(location);
    if (!is_end)
        return;
    for (size_t i = 0; i < lists.count; i++)
        free(lists.at[i].bytes.at);
    free(lists.at);
    free(sums.at);
}
