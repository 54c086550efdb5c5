/* Gives each sample its weight. Those of the waiting threads stay with their owners, who are told the delays'
 * costs. */
#include "analyzer/causes/weights.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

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
    for (size_t i = 0; i < delay->share_count; i++)
        notice->activities[i] = weighing->search->shares.at[delay->first_share + i].activity;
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
        if (!(was_sampled || delay->waiter_was_sampled) || delay->is_of_call || !delay->share_count ||
            delay->cost <= 0)
            continue;
        const struct delay_notice *notice = notice_of(weighing, delay, location);
        weigh_stretch(weighing, notice, location, end, LATE);
        if (delay->waiter_was_sampled)
            exchange_send(&exchange, owner_of_location(trace, delay->waiter), notice, notice->size);
    }
    exchange_close(&exchange);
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
    TABLE_FREE(&weighing.is_in_excess);
    TABLE_FREE(&weighing.late);
    TABLE_FREE(&weighing.waiters);
    TABLE_FREE(&weighing.notice);
}
