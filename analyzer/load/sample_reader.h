/* Takes the notes that are samples. */
#pragma once

#include "analyzer/load/timeline_builder.h"

static inline bool is_sample(const struct event *note)
{
    return note->subject - NOTE_SAMPLE_WORK < SAMPLED_REASONS;
}

/* Before any thread is read. */
void samples_start(struct trace *trace);
/* False for one that makes no sense. */
bool read_sample(struct timeline_builder *builder, const struct event *note);
/* After the Leave of a run of polls, which began the segment `call`. */
void unfold_samples(struct timeline_builder *builder, uint32_t call);
