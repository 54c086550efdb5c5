/* Gives the timelines and the waits their times in the whole run. */
#include "analyzer/support/parallel.h"
#include "analyzer/survey/survey.h"

#include <math.h>

#define DEVIATIONS 2.0

static uint64_t scaled(uint64_t count, double factor)
{
    return (uint64_t)fmin((double)count * factor + 0.5, 0x1p62);
}

enum { ONE_VISIT = 256 };

/* How many visits the segment stands for, in fixed point. */
static uint64_t visits_of(const struct survey_facts *facts, tick from, tick to)
{
    const struct burst *burst = burst_after(facts, from - (from == to));
    if (from >= facts->end)
        return ONE_VISIT;
    return burst <= TABLE_LAST(&facts->bursts) && burst->from <= to ? scaled(ONE_VISIT, factor_of(burst)) : 0;
}

static void stretch_timelines(struct survey *survey, struct trace *trace)
{
    enum { RECORDED, STRETCHED, SUMS };
    TABLE(uint64_t) sums = {0};
    TABLE_ZEROS(&sums, SUMS * trace->activities.all.count);
    tick *times = trace->times.at;
    TABLE_EACH (timeline, &trace->timelines)
        for (uint32_t segment = timeline->first; segment <= timeline->last; segment++) {
            uint64_t *sum = &sums.at[SUMS * (size_t)trace->activity_of.at[segment]];
            sum[RECORDED] += ONE_VISIT;
            sum[STRETCHED] +=
                visits_of(&trace->survey, times[segment], times[segment + (segment < timeline->last)]);
            times[segment] = time_in_run(&trace->survey, times[segment]);
        }
    all_reduce(REDUCE_SUM, sums.at, sums.count);
    for (size_t id = 0; id < trace->activities.all.count; id++) {
        const uint64_t *sum = &sums.at[SUMS * id];
        const double factor = fmax((double)sum[STRETCHED] / fmax((double)sum[RECORDED], 1), 1);
        struct activity_counts *counts = &trace->activities.counts.at[id];
        TABLE_PUSH(&survey->factors, factor);
        counts->bytes_sent = scaled(counts->bytes_sent, factor);
        counts->bytes_received = scaled(counts->bytes_received, factor);
    }
    TABLE_FREE(&sums);
}

void survey_stretch(struct survey *survey, struct trace *trace, struct replay *replay)
{
    if (!trace->survey.is_survey)
        return;
    /* Calls at the edges of the bursts lack their partners by design. */
    static const enum problem expected[] = {PROBLEM_UNMATCHED_MESSAGES, PROBLEM_NEVER_RECEIVED,
                                            PROBLEM_UNMATCHED_EPOCHS, PROBLEM_LEFT_OUT};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        replay->problems.counts[expected[i]] = 0;
    if (!trace->survey.bursts.count)
        return;
    name_first_stretches(trace);
    place_samples(trace);
    stretch_timelines(survey, trace);
    TABLE_EACH (wait, &replay->waits) {
        wait->from = time_in_run(&trace->survey, wait->from);
        wait->to = time_in_run(&trace->survey, wait->to);
    }
}

static void add_by_burst(const struct survey_facts *facts, uint64_t *sums, size_t *next, tick from, tick to)
{
    while (*next && facts->bursts.at[*next - 1].new_to > from)
        --*next;
    for (; *next < facts->bursts.count; ++*next) {
        sums[*next] += overlap(from, to, facts->bursts.at[*next].new_from, facts->bursts.at[*next].new_to);
        if (facts->bursts.at[*next].new_to > to)
            return;
    }
}

/* The time in calls is exact, so what is uncertain is the share of it that was waiting. A burst that stands
 * for itself alone adds nothing. */
void survey_find_uncertainty(struct survey *survey, const struct replay *replay)
{
    const struct trace *trace = replay->trace;
    const struct survey_facts *facts = &trace->survey;
    const size_t count = facts->bursts.count;
    if (!count)
        return;
    TABLE(uint64_t) sums = {0};
    TABLE_ZEROS(&sums, 2 * count);
    uint64_t *waited = sums.at, *in_calls = sums.at + count;
    size_t next = 0;
    TABLE_EACH (wait, &replay->waits)
        add_by_burst(facts, waited, &next, wait->from, wait->to);
    for (uint32_t segment = 1; segment + 1 < trace->times.count; segment++)
        if (is_call(trace, segment))
            add_by_burst(facts, in_calls, &next, trace->times.at[segment], trace->times.at[segment + 1]);
    all_reduce(REDUCE_SUM, sums.at, sums.count);
    double all_waited = 0, all_in_calls = 0, variance = 0;
    for (size_t i = 0; i < count; i++) {
        all_waited += (double)waited[i];
        all_in_calls += (double)in_calls[i];
    }
    const double share = all_waited / fmax(all_in_calls, 1);
    for (size_t i = 0; i < count; i++)
        variance += pow((double)waited[i] - share * (double)in_calls[i], 2) *
                    fmax(1 - 1 / factor_of(&facts->bursts.at[i]), 0);
    survey->uncertainty = DEVIATIONS * sqrt(variance) + fabs(survey->misfit) + survey->unseen;
    TABLE_FREE(&sums);
}

void survey_free(struct survey *survey)
{
    TABLE_FREE(&survey->factors);
}
