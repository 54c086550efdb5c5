/* Taking a sample holds its thread up. A visit of some microseconds is then late for that alone, so the late
 * threads would have all samples, and those that waited none. Such a sample goes to a visit nearby. */
#pragma once

#include "analyzer/load/trace.h"

/* Seconds. Interrupts are dear in a virtual machine, and a sample of Python also wakes the sampler. */
#define MOST_SAMPLE_COST 40e-6

/* Moves them, each to a visit of the same activity that a sample could have made as long as its own. */
void spread_samples_of_short_visits(struct trace *trace);
/* Restores the order of a thread's samples. */
void sort_samples(struct trace *trace, const struct timeline *timeline);
