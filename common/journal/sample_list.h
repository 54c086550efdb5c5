/* The bytes of a RANK_SAMPLES record. Each sample is a run of numbers, and they come in any order of time. */
#pragma once

#include "common/samples.h"
#include "common/vector.h"

/* All zeros is an empty list. */
struct sample_list {
    byte_vector bytes;
    uint64_t last_time;
};

typedef VECTOR(struct sample) sample_vector;

/* False when memory ran out. */
bool sample_list_add(struct sample_list *list, const struct sample *sample);
/* Appends the samples. MAX_RECORD_SIZE bytes beyond the end must be readable. False for bytes that make no
 * sense, and when memory ran out. */
bool sample_list_read(const unsigned char *bytes, size_t size, sample_vector *samples);
