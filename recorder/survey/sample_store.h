/* A survey's samples, which are of the whole run. When their room is full, half of them stand for all. */
#pragma once

#include "common/journal/survey_layout.h"
#include "recorder/survey/stretch_log.h"

/* NULL ends that, and returns once no thread writes there. */
void sample_store_use(struct survey_head *used, const struct stretch_log *log);
/* From any thread. */
void sample_store_add(const struct sample *sample);
