/* Makes an ordinary run of records of a survey: its bursts in order, with pauses between, and then notes. */
#pragma once

#include "common/journal/record_reader.h"
#include "common/journal/sample_list.h"

/* For a reader that was just opened. False when memory ran out. */
bool survey_read(struct record_reader *reader, bool is_finished, sample_vector *samples);
