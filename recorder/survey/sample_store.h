/* A survey's samples, which are of the whole run. When their room is full, half of them stand for all. */
#pragma once

#include "common/journal/survey_layout.h"

/* NULL ends that, and returns once no thread writes there. */
void sample_store_use(struct survey_head *used);
/* From any thread. */
void sample_store_add(const struct sample *sample);
