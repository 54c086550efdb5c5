/* Decides how much of the run each burst stands for. It starts from the time around the burst, and is then
 * raked until the stretched bursts have the exact totals: by length of call and stretch, and by part of the
 * run. */
#include "analyzer/replay/polling.h"
#include "analyzer/support/parallel.h"
#include "analyzer/survey/survey.h"

#include <math.h>

#define USUAL_SHARE 0.25 /* of the median burst's length: a shorter one starts with less weight */

enum {
    RAKINGS = 200,
    BURSTS_PER_PART = 4,
    MOST_PARTS = 16,
    MARGINS = SURVEY_CLASSES + 2 * MOST_PARTS, /* then each part's time outside calls, and in them */
};

struct weighing {
    struct survey *survey;
    struct trace *trace;
    size_t parts;
    TABLE(uint64_t) ticks; /* by burst, then margin; and last the count of calls in all bursts */
    double exact[MARGINS];
    TABLE(double) factors; /* by burst */
};

static tick accounted_end(const struct trace *trace, const struct rank_totals *totals)
{
    const struct timeline *timeline =
        timeline_of(trace, trace->definitions.ranks.at[totals->rank].first_location);
    tick end = timeline->init ? trace->times.at[timeline->init + 1] : trace->wall_begin;
    for (size_t class = 0; class < SURVEY_CLASSES; class ++)
        end += totals->class_ticks[class];
    return end;
}

/* Once a rank has stopped or got stuck, the bursts say nothing about the others' time. */
static void find_span(struct survey *survey, const struct trace *trace)
{
    tick end = trace->wall_end;
    TABLE_EACH (totals, &trace->survey.ranks)
        if (!timeline_of(trace, trace->definitions.ranks.at[totals->rank].first_location)->finalize)
            end = earlier(end, accounted_end(trace, totals));
    survey->begin = trace->wall_begin;
    survey->end = later(all_reduce_one(REDUCE_MIN, end), survey->begin);
}

static tick boundary(const struct survey *survey, size_t index, size_t count)
{
    return survey->begin + (survey->end - survey->begin) / count * index +
           (index == count ? (survey->end - survey->begin) % count : 0);
}

static void add_periods(struct survey *survey, const struct rank_totals *totals, tick length)
{
    for (size_t own = 0; own < SURVEY_PERIODS; own++) {
        const tick from = earlier(own << totals->period_bits, length),
                   to = earlier((own + 1) << totals->period_bits, length);
        for (size_t period = 0; from < to && period < EXACT_PERIODS; period++)
            survey->in_calls[period] += (tick)((double)totals->in_calls[own] / (double)(to - from) *
                                               (double)overlap(survey->begin + from, survey->begin + to,
                                                               boundary(survey, period, EXACT_PERIODS),
                                                               boundary(survey, period + 1, EXACT_PERIODS)));
    }
}

static void add_up_totals(struct survey *survey, const struct trace *trace)
{
    TABLE_EACH (totals, &trace->survey.ranks) {
        tick length = 0;
        for (size_t class = 0; class < SURVEY_CLASSES; class ++) {
            survey->class_ticks[class] += totals->class_ticks[class];
            length += totals->class_ticks[class];
        }
        survey->calls += totals->calls;
        add_periods(survey, totals, length);
    }
    all_reduce(REDUCE_SUM, &survey->calls, 1);
    all_reduce(REDUCE_SUM, survey->class_ticks, SURVEY_CLASSES);
    all_reduce(REDUCE_SUM, survey->in_calls, EXACT_PERIODS);
}

static void add_to_bursts(struct weighing *weighing, tick from, tick to, bool is_call)
{
    const struct survey_facts *facts = &weighing->trace->survey;
    for (const struct burst *burst = burst_after(facts, from);
         burst <= TABLE_LAST(&facts->bursts) && burst->from < to; burst++) {
        uint64_t *margins = &weighing->ticks.at[(size_t)(burst - facts->bursts.at) * MARGINS];
        margins[survey_class(to - from, is_call)] += overlap(from, to, burst->from, burst->to);
        *TABLE_LAST(&weighing->ticks) += is_call && from >= burst->from;
        for (size_t part = 0; part < weighing->parts; part++)
            margins[SURVEY_CLASSES + 2 * part + is_call] +=
                overlap(later(from, burst->from), earlier(to, burst->to),
                        boundary(weighing->survey, part, weighing->parts),
                        boundary(weighing->survey, part + 1, weighing->parts));
    }
}

/* As the recorder divides a thread's time. */
static void measure_timeline(struct weighing *weighing, const struct timeline *timeline)
{
    const struct trace *trace = weighing->trace;
    const tick *times = trace->times.at;
    tick since = times[timeline->first];
    for (uint32_t segment = timeline->first; segment <= timeline->last; segment++) {
        const bool counts_as_call = is_call(trace, segment) && !failed_polls_in(trace, segment);
        if (!counts_as_call && trace->activity_of.at[segment] > DAMAGED)
            continue;
        add_to_bursts(weighing, since, times[segment], false);
        if (counts_as_call)
            add_to_bursts(weighing, times[segment], times[segment + 1], true);
        since = times[segment + (segment < timeline->last)];
    }
}

static void set_margins(struct weighing *weighing)
{
    const struct survey *survey = weighing->survey;
    const double ranks = (double)all_reduce_one(REDUCE_SUM, weighing->trace->survey.ranks.count);
    const double all = ranks * (double)(survey->end - survey->begin);
    double totalled = 0;
    for (size_t class = 0; class < SURVEY_CLASSES; class ++)
        totalled += (double)survey->class_ticks[class];
    for (size_t class = 0; class < SURVEY_CLASSES; class ++)
        weighing->exact[class] = (double)survey->class_ticks[class] * all / fmax(totalled, 1);
    for (size_t period = 0; period < EXACT_PERIODS; period++) {
        double *part = &weighing->exact[SURVEY_CLASSES + 2 * (period * weighing->parts / EXACT_PERIODS)];
        part[true] += (double)survey->in_calls[period];
        part[false] += fmax(all / EXACT_PERIODS - (double)survey->in_calls[period], 0);
    }
}

static int by_value(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

/* Each gap is shared by its two neighbours. Ranks whose bursts barely overlap leave slivers, which are too
 * short to be typical. */
static void guess_factors(struct weighing *weighing)
{
    const struct survey_facts *facts = &weighing->trace->survey;
    const struct burst *bursts = facts->bursts.at;
    const size_t count = facts->bursts.count;
    TABLE_EACH (burst, &facts->bursts)
        TABLE_PUSH(&weighing->factors, (double)(burst->to - burst->from));
    qsort(weighing->factors.at, count, sizeof(double), by_value);
    const double usual = USUAL_SHARE * weighing->factors.at[count / 2];
    for (size_t i = 0; i < count; i++) {
        const double before = i ? (double)(bursts[i].from - bursts[i - 1].to) / 2
                                : (double)(bursts[i].from - weighing->survey->begin);
        const double after = i + 1 < count ? (double)(bursts[i + 1].from - bursts[i].to) / 2
                                           : (double)(weighing->survey->end - bursts[i].to);
        weighing->factors.at[i] = 1 + (before + after) / fmax((double)(bursts[i].to - bursts[i].from), usual);
    }
}

static void find_fitted(const struct weighing *weighing, double fitted[MARGINS])
{
    memset(fitted, 0, MARGINS * sizeof *fitted);
    for (size_t i = 0; i < weighing->factors.count * MARGINS; i++)
        fitted[i % MARGINS] += weighing->factors.at[i / MARGINS] * (double)weighing->ticks.at[i];
}

/* A burst grows by the mean shortfall of the margins that it fills, but always stands for itself at least. */
static void rake(struct weighing *weighing)
{
    double fitted[MARGINS];
    find_fitted(weighing, fitted);
    for (size_t burst = 0; burst < weighing->factors.count; burst++) {
        const uint64_t *ticks = &weighing->ticks.at[burst * MARGINS];
        double wanted = 0, all = 0;
        for (size_t margin = 0; margin < MARGINS; margin++) {
            wanted += ticks[margin] ? (double)ticks[margin] * weighing->exact[margin] / fitted[margin] : 0;
            all += (double)ticks[margin];
        }
        weighing->factors.at[burst] = all > 0 ? fmax(weighing->factors.at[burst] * wanted / all, 1) : 1;
    }
}

/* The time beyond the bursts' own is shared out in proportion. */
static void lay_out(struct weighing *weighing)
{
    struct survey *survey = weighing->survey;
    struct survey_facts *facts = &weighing->trace->survey;
    double own = 0, added = 0;
    for (size_t i = 0; i < facts->bursts.count; i++) {
        own += (double)(facts->bursts.at[i].to - facts->bursts.at[i].from);
        added += (double)(facts->bursts.at[i].to - facts->bursts.at[i].from) * (weighing->factors.at[i] - 1);
    }
    const double span = (double)(survey->end - survey->begin);
    double laid = 0;
    for (size_t i = 0; i < facts->bursts.count; i++) {
        struct burst *burst = &facts->bursts.at[i];
        weighing->factors.at[i] =
            added > 0 ? 1 + (weighing->factors.at[i] - 1) * (span - own) / added : span / own;
        burst->new_from = i ? burst[-1].new_to : survey->begin;
        laid += weighing->factors.at[i] * (double)(burst->to - burst->from);
        burst->new_to =
            i + 1 < facts->bursts.count ? earlier(survey->begin + (tick)laid, survey->end) : survey->end;
    }
    facts->end = survey->end;
    survey->coverage = own / span;
}

/* A length near the edge of its class may have been seen in the next. */
static void judge_fit(struct weighing *weighing)
{
    double fitted[MARGINS];
    find_fitted(weighing, fitted);
    for (size_t class = 0; class < SURVEY_CLASSES; class ++) {
        const bool is_seen = fitted[class] > 0 ||
                             (class % LENGTH_CLASSES && fitted[class - 1] > weighing->exact[class - 1]) ||
                             ((class + 1) % LENGTH_CLASSES && fitted[class + 1] > weighing->exact[class + 1]);
        weighing->survey->unseen += is_seen ? 0 : weighing->exact[class];
        weighing->survey->misfit += class >= LENGTH_CLASSES ? fitted[class] - weighing->exact[class] : 0;
    }
    weighing->survey->count_factor =
        (double)weighing->survey->calls / fmax((double)*TABLE_LAST(&weighing->ticks), 1);
}

void survey_weigh(struct survey *survey, struct trace *trace)
{
    if (!trace->survey.is_survey)
        return;
    find_span(survey, trace);
    add_up_totals(survey, trace);
    find_bursts(trace, survey->begin, survey->end);
    const size_t count = trace->survey.bursts.count;
    if (!count)
        return;
    struct weighing weighing = {.survey = survey, .trace = trace, .parts = 1};
    while (weighing.parts < MOST_PARTS && 2 * weighing.parts * BURSTS_PER_PART <= count)
        weighing.parts *= 2;
    TABLE_ZEROS(&weighing.ticks, count * MARGINS + 1);
    TABLE_EACH (timeline, &trace->timelines)
        measure_timeline(&weighing, timeline);
    all_reduce(REDUCE_SUM, weighing.ticks.at, weighing.ticks.count);
    set_margins(&weighing);
    guess_factors(&weighing);
    for (int i = 0; i < RAKINGS; i++)
        rake(&weighing);
    lay_out(&weighing);
    judge_fit(&weighing);
    TABLE_FREE(&weighing.ticks);
    TABLE_FREE(&weighing.factors);
}
