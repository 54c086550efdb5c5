/* A survey lies in the buffer of its rank's first thread, behind the records of MPI_Init: this head, the
 * samples, and the slots. A slot holds one burst as a plain block, whose `buffered` is the burst's number. */
#pragma once

#include "common/samples.h"
#include "common/survey.h"

enum { SURVEY_AT = 1024 };

struct last_call {
    uint64_t enter, leave;
    uint64_t region;
};

struct survey_head {
    uint64_t sample_capacity, sample_count;
    uint64_t slot_size, slot_count; /* the second counts those that were ever used */
    uint64_t origin, end;           /* of the totals: the Leave of MPI_Init, and that of the last call */
    uint64_t calls;
    uint64_t class_ticks[SURVEY_CLASSES];
    uint64_t period_bits;                /* a period has 2^this ticks */
    uint64_t in_calls[SURVEY_PERIODS];   /* ticks */
    struct last_call latest[LAST_CALLS]; /* the n-th call is at n modulo LAST_CALLS */
};

/* From the head. */
static inline uint64_t survey_slot_at(const struct survey_head *head, uint64_t slot)
{
    return sizeof *head + head->sample_capacity * sizeof(struct sample) + slot * head->slot_size;
}
