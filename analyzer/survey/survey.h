/* Makes a survey's bursts stand for its whole run. Each is stretched over the time that it represents, after
 * the replay has found its waiting, so that all later stages see an ordinary trace. docs/survey.md has the
 * method.
 */
#pragma once

#include "analyzer/replay/replay.h"

enum { EXACT_PERIODS = 32 };

/* Ticks, summed over the ranks, and the same in every process. */
struct survey {
    tick begin, end; /* of the time that the bursts stand for */
    uint64_t calls;
    tick class_ticks[SURVEY_CLASSES];
    tick in_calls[EXACT_PERIODS];

    double coverage;
    double unseen; /* in calls and stretches of lengths that no burst has */
    double misfit; /* between the time in calls, and that of the stretched bursts */
    double uncertainty;
    double count_factor;   /* exact calls for each one in a burst */
    TABLE(double) factors; /* by activity: the visits that each recorded one stands for */
};

/* All are collective, and do nothing unless the trace is a survey. The first comes before the replay; it
 * finds and weighs the bursts. Without any, the trace stays as it was recorded. */
void survey_weigh(struct survey *survey, struct trace *trace);
/* After the polling loops were joined. */
void survey_stretch(struct survey *survey, struct trace *trace, struct replay *replay);
/* After the waits were settled. */
void survey_find_uncertainty(struct survey *survey, const struct replay *replay);
void survey_free(struct survey *survey);

/* For the files of this folder. The first is collective, and gives the bursts no new times. */
void find_bursts(struct trace *trace, tick begin, tick end);
void name_first_stretches(struct trace *trace);
/* Before the times change; it gives the samples their new ticks and offsets. */
void place_samples(struct trace *trace);

/* The first that ends after `time`; the end of the table if none does. */
const struct burst *burst_after(const struct survey_facts *facts, tick time);

static inline double factor_of(const struct burst *burst)
{
    return (double)(burst->new_to - burst->new_from) / (double)(burst->to - burst->from);
}
