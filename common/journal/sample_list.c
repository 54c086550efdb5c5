#include "common/journal/sample_list.h"

#include "common/journal/records.h"

enum { REASON, FLAGS, TIME, TICKS, CALLPATH, SUBJECT, PROBE, COUNTS, FIELDS = COUNTS + IO_COUNTS };

static size_t field_count(uint64_t reason)
{
    return reason == REASON_IO ? FIELDS : COUNTS;
}

bool sample_list_add(struct sample_list *list, const struct sample *sample)
{
    const uint64_t last = list->bytes.count ? list->last_time : 0;
    uint64_t fields[FIELDS] = {[REASON] = sample->reason,
                               [FLAGS] = sample->flags,
                               [TIME] = sample->time >= last ? (sample->time - last) << 1
                                                             : (last - sample->time) << 1 | 1,
                               [TICKS] = sample->ticks,
                               [CALLPATH] = (uint32_t)(sample->callpath + 1),
                               [SUBJECT] = (uint32_t)(sample->subject + 1),
                               [PROBE] = sample->probe};
    memcpy(fields + COUNTS, sample->counts, sizeof sample->counts);
    if (!VECTOR_RESERVE(&list->bytes, list->bytes.count + (size_t)FIELDS * MAX_NUMBER_SIZE))
        return false;
    for (size_t i = 0; i < field_count(sample->reason); i++)
        append_number(&list->bytes, fields[i]);
    list->last_time = sample->time;
    return true;
}

bool sample_list_read(const unsigned char *bytes, size_t size, sample_vector *samples)
{
    uint64_t time = 0;
    for (const unsigned char *at = bytes; at < bytes + size;) {
        uint64_t fields[FIELDS] = {0};
        for (size_t i = 0; i < field_count(fields[REASON]); i++)
            at = decode_number(at, &fields[i]);
        time += fields[TIME] & 1 ? -(fields[TIME] >> 1) : fields[TIME] >> 1;
        struct sample sample = {.time = time,
                                .ticks = fields[TICKS],
                                .reason = (uint32_t)fields[REASON],
                                .flags = (uint8_t)fields[FLAGS],
                                .callpath = (uint32_t)fields[CALLPATH] - 1,
                                .subject = (uint32_t)fields[SUBJECT] - 1,
                                .probe = (uint16_t)fields[PROBE]};
        memcpy(sample.counts, fields + COUNTS, sizeof sample.counts);
        if (at > bytes + size || fields[REASON] >= SAMPLED_REASONS || !VECTOR_PUSH(samples, sample))
            return false;
    }
    return true;
}
