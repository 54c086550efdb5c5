/* Gives each sample its weight. Those of the waiting threads stay with their owners, who are told the delays'
 * costs. */
#include "analyzer/causes/weights.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

#include <math.h>

/* A delay brings all of its samples' noise, however small it is. So it is left out where the share of the
 * late thread's time that is excess falls below both of these: a third of what is typical for the activity,
 * and a limit. */
#define FAINT_OF_TYPICAL (1 / 3.0)
#define FAINT_SHARE 0.08

/* The columns of an activity's totals, after those of each side's samples: the cost, the late threads' time,
 * and their shares of excess, all weighted. */
enum { TOTAL_COST = SIDES, TOTAL_TIME, TOTAL_SHARES, TOTALS };

struct delay_notice {
    uint32_t size;
    uint32_t waiter, wait, late_rank;
    tick since;
    double weight;
    uint32_t activity_count, activities[];
};

struct weighing {
    const struct search *search;
    const struct trace *trace;
    TABLE(bool) is_in_excess; /* by activity, for the delay at hand */
    TABLE(double) late;       /* by sample */
    weighted_table waiters;
    TABLE(double) least_share; /* by activity */
    TABLE(amount) totals;      /* by activity, then column */
    TABLE(uint64_t) notice;
};

static uint64_t time_of(const void *sample, const void *trace)
{
    return sample_time(trace, sample);
}

static size_t first_sample_from(const struct trace *trace, uint32_t location, tick time)
{
    const struct timeline *timeline = timeline_of(trace, location);
    const size_t count = timeline->end_sample - timeline->first_sample;
    return timeline->first_sample +
           (count ? COUNT_BELOW(trace->samples.all.at + timeline->first_sample, count, time, time_of, trace)
                  : 0);
}

static void weigh_stretch(struct weighing *weighing, const struct delay_notice *notice, uint32_t location,
                          size_t end, enum side side)
{
    const struct trace *trace = weighing->trace;
    for (size_t i = 0; i < notice->activity_count; i++)
        weighing->is_in_excess.at[notice->activities[i]] = true;
    for (size_t i = first_sample_from(trace, location, notice->since); i < end; i++) {
        const struct placed_sample *sample = &trace->samples.all.at[i];
        const double ticks = notice->weight * (double)sample->ticks;
        if (!weighing->is_in_excess.at[trace->activity_of.at[sample->segment]] ||
            sample->flags & SAMPLE_OF_OTHER_THREAD || !shows_own_time(weighing->search->graph, sample))
            continue;
        if (side == LATE)
            weighing->late.at[i] += ticks;
        else
            TABLE_PUSH(&weighing->waiters, (struct weighted_sample){i, notice->late_rank, -ticks});
    }
    for (size_t i = 0; i < notice->activity_count; i++)
        weighing->is_in_excess.at[notice->activities[i]] = false;
}

static void take_notice(void *context, const void *record, void *answer)
{
    (void)answer;
    struct weighing *weighing = context;
    const struct delay_notice *notice = record;
    const tick end = weighing->search->graph->waits.at[notice->wait].from;
    weigh_stretch(weighing, notice, notice->waiter, first_sample_from(weighing->trace, notice->waiter, end),
                  WAITER);
}

static const struct delay_notice *notice_of(struct weighing *weighing, const struct delay *delay,
                                            uint32_t location)
{
    const size_t words =
        (sizeof(struct delay_notice) + delay->share_count * sizeof(uint32_t)) / sizeof(uint64_t) + 1;
    TABLE_RESERVE(&weighing->notice, words);
    struct delay_notice *notice = (struct delay_notice *)weighing->notice.at;
    *notice = (struct delay_notice){(uint32_t)(words * sizeof(uint64_t)),
                                    delay->waiter,
                                    delay->wait,
                                    rank_of(weighing->trace, location),
                                    delay->since,
                                    delay->cost * delay->per_tick,
                                    delay->share_count};
    notice->activity_count = 0;
    for (size_t i = delay->first_share; i < delay->first_share + delay->share_count; i++) {
        const struct share share = weighing->search->shares.at[i];
        if (share.excess_share < weighing->least_share.at[share.activity])
            continue;
        notice->activities[notice->activity_count++] = share.activity;
        amount *totals = &weighing->totals.at[(size_t)share.activity * TOTALS];
        totals[TOTAL_COST] += fractional_ticks(delay->cost * share.fraction);
        totals[TOTAL_TIME] += fractional_ticks(delay->cost * share.fraction / share.excess_share);
    }
    return notice;
}

static void weigh_delays(struct weighing *weighing)
{
    const struct trace *trace = weighing->trace;
    struct exchange exchange = {.receive = take_notice, .context = weighing};
    exchange_open(&exchange);
    uint32_t location = trace->first_location;
    size_t end = 0; /* of the samples before the awaited moment */
    TABLE_EACH (delay, &weighing->search->delays) {
        while (timeline_of(trace, location)->last < delay->segment)
            location++;
        while (end < trace->samples.all.count && trace->samples.all.at[end].segment < delay->segment)
            end++;
        const bool was_sampled = end > timeline_of(trace, location)->first_sample &&
                                 sample_time(trace, &trace->samples.all.at[end - 1]) >= delay->since;
        if (delay->is_of_call || delay->cost <= 0)
            continue;
        const struct delay_notice *notice = notice_of(weighing, delay, location);
        if (was_sampled)
            weigh_stretch(weighing, notice, location, end, LATE);
        if (delay->waiter_was_sampled && notice->activity_count)
            exchange_send(&exchange, owner_of_location(trace, delay->waiter), notice, notice->size);
    }
    exchange_close(&exchange);
}

/* Collective. Gives every process the sums of all, in ticks, and clears its own. */
static double *take_totals(struct weighing *weighing)
{
    enum { PART_BITS = 32, PARTS = sizeof(amount) * CHAR_BIT / PART_BITS };
    const size_t count = weighing->totals.count;
    TABLE(uint64_t) parts = {0};
    TABLE_ZEROS(&parts, count * PARTS);
    for (size_t i = 0; i < parts.count; i++)
        parts.at[i] = (uint32_t)(weighing->totals.at[i / PARTS] >> i % PARTS * PART_BITS);
    all_reduce(REDUCE_SUM, parts.at, parts.count);
    double *totals = allocate(count, sizeof *totals);
    for (size_t i = 0; i < parts.count; i++)
        totals[i / PARTS] += ticks_in((amount)parts.at[i] << i % PARTS * PART_BITS);
    TABLE_FREE(&parts);
    TABLE_ZEROS(&weighing->totals, count);
    return totals;
}

static void find_least_shares(struct weighing *weighing)
{
    TABLE_EACH (delay, &weighing->search->delays)
        for (size_t i = delay->first_share; i < delay->first_share + delay->share_count; i++) {
            const struct share share = weighing->search->shares.at[i];
            amount *totals = &weighing->totals.at[(size_t)share.activity * TOTALS];
            totals[TOTAL_COST] += fractional_ticks(delay->cost * share.fraction);
            totals[TOTAL_SHARES] += fractional_ticks(delay->cost * share.fraction * share.excess_share);
        }
    double *sums = take_totals(weighing);
    for (const double *totals = sums; totals < sums + weighing->totals.count; totals += TOTALS)
        TABLE_PUSH(&weighing->least_share,
                   totals[TOTAL_COST] > 0
                       ? fmin(FAINT_OF_TYPICAL * totals[TOTAL_SHARES] / totals[TOTAL_COST], FAINT_SHARE)
                       : 0);
    free(sums);
}

/* Within a call, only some kinds of time are sampled. Without samples of the waiting side, the late one's
 * stand for the excess alone. */
static void scale_to_times(struct weighing *weighing, weighted_table *weighted)
{
    const struct trace *trace = weighing->trace;
    TABLE_EACH (each, weighted)
        weighing->totals
            .at[(size_t)trace->activity_of.at[trace->samples.all.at[each->sample].segment] * TOTALS +
                side_of(each)] += fractional_ticks(fabs(each->ticks));
    double *sums = take_totals(weighing);
    size_t kept = 0;
    TABLE_EACH (each, weighted) {
        const uint32_t segment = trace->samples.all.at[each->sample].segment;
        const double *totals = &sums[(size_t)trace->activity_of.at[segment] * TOTALS];
        const double time = side_of(each) == WAITER ? totals[TOTAL_TIME] - totals[TOTAL_COST]
                            : totals[WAITER] > 0    ? totals[TOTAL_TIME]
                                                    : totals[TOTAL_COST];
        if (is_computation_at(trace, segment))
            each->ticks *=
                totals[LATE] > 0 && totals[side_of(each)] > 0 ? fmax(time, 0) / totals[side_of(each)] : 0;
        if (each->ticks != 0)
            weighted->at[kept++] = *each;
    }
    weighted->count = kept;
    free(sums);
}

static uint64_t late_rank_of(const void *weighted, const void *context)
{
    (void)context;
    return ((const struct weighted_sample *)weighted)->late_rank;
}

void weigh_samples(const struct search *search, weighted_table *weighted)
{
    const struct trace *trace = search->graph->trace;
    struct weighing weighing = {.search = search, .trace = trace};
    TABLE_ZEROS(&weighing.is_in_excess, trace->activities.all.count);
    TABLE_ZEROS(&weighing.late, trace->samples.all.count);
    TABLE_ZEROS(&weighing.totals, trace->activities.all.count * TOTALS);
    find_least_shares(&weighing);
    weigh_delays(&weighing);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        for (size_t i = timeline_of(trace, location)->first_sample;
             i < timeline_of(trace, location)->end_sample; i++)
            if (weighing.late.at[i] > 0)
                TABLE_PUSH(weighted,
                           (struct weighted_sample){i, rank_of(trace, location), weighing.late.at[i]});
    /* Notices arrive in an order that depends on the number of processes. */
    SORT(weighing.waiters.at, weighing.waiters.count, late_rank_of, NULL);
    SORT(weighing.waiters.at, weighing.waiters.count, leading_u64, NULL);
    TABLE_EACH (waiter, &weighing.waiters)
        TABLE_PUSH(weighted, *waiter);
    scale_to_times(&weighing, weighted);
    TABLE_FREE(&weighing.least_share);
    TABLE_FREE(&weighing.totals);
    TABLE_FREE(&weighing.is_in_excess);
    TABLE_FREE(&weighing.late);
    TABLE_FREE(&weighing.waiters);
    TABLE_FREE(&weighing.notice);
}
