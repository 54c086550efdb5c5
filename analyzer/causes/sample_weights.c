/* Gives each sample its weight. The owners of the late threads are told what the delays cost. */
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

/* What each tick of an activity weighs in a stretch of a late thread. */
struct notice {
    uint32_t location, segment;
    tick since;
    uint32_t activity;
    uint64_t weight; /* in fixed point, so that it does not matter which waits share a notice */
};

struct weighing {
    const struct search *search;
    const struct trace *trace;
    TABLE(const struct share *)
    against;            /* by the waiting thread's activity, for the delay at hand; or NULL */
    TABLE(amount) late; /* by sample */
    weighted_table waiters;
    TABLE(double) least_share; /* by activity */
    TABLE(amount) totals;      /* by activity, then column */
    TABLE(struct notice) notices;
    struct id_map stretch_ids, notice_ids; /* the second is by the first's number and the activity */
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

static bool is_own(const struct weighing *weighing, const struct placed_sample *sample)
{
    return !(sample->flags & SAMPLE_OF_OTHER_THREAD) && shows_own_time(weighing->search->graph, sample);
}

static void take_notice(void *context, const void *record, void *answer)
{
    (void)answer;
    struct weighing *weighing = context;
    const struct trace *trace = weighing->trace;
    const struct notice *notice = record;
    const struct placed_sample *samples = trace->samples.all.at;
    for (size_t i = first_sample_from(trace, notice->location, notice->since);
         i < trace->samples.all.count && samples[i].segment < notice->segment; i++)
        if (trace->activity_of.at[samples[i].segment] == notice->activity && is_own(weighing, &samples[i]))
            weighing->late.at[i] += (amount)notice->weight * samples[i].ticks;
}

/* The waits that share a stretch share its notices. */
static void add_notice(struct weighing *weighing, const struct wait *wait, const struct delay *delay,
                       uint32_t activity)
{
    const uint32_t stretch = index_for(&weighing->stretch_ids, id_pair(wait->late_location, delay->stretch));
    const uint32_t id = index_for(&weighing->notice_ids, id_pair(stretch, activity));
    if (id == weighing->notices.count)
        TABLE_PUSH(&weighing->notices,
                   (struct notice){wait->late_location, wait->late_segment, delay->since, activity, 0});
    weighing->notices.at[id].weight += (uint64_t)fractional_ticks(delay->cost * delay->per_tick);
}

/* `end` is the first of the waiting thread's samples after it began to wait. */
static void weigh_delay(struct weighing *weighing, uint32_t location, size_t index, size_t end)
{
    const struct trace *trace = weighing->trace;
    const struct wait *wait = &weighing->search->graph->waits.at[index];
    const struct delay *delay = &weighing->search->delays.at[index];
    const struct share *shares = &weighing->search->shares.at[delay->first_share];
    for (const struct share *share = shares; share < shares + delay->share_count; share++) {
        if (share->excess_share < weighing->least_share.at[share->activity])
            continue;
        weighing->against.at[share->counterpart] = share;
        amount *totals = &weighing->totals.at[(size_t)share->activity * TOTALS];
        totals[TOTAL_COST] += fractional_ticks(delay->cost * share->fraction);
        totals[TOTAL_TIME] += fractional_ticks(delay->cost * share->fraction / share->excess_share);
        if (delay->late_was_sampled)
            add_notice(weighing, wait, delay, share->activity);
    }
    for (size_t i = end; i-- > timeline_of(trace, location)->first_sample &&
                         sample_time(trace, &trace->samples.all.at[i]) >= delay->since;) {
        const struct placed_sample *sample = &trace->samples.all.at[i];
        const struct share *share = weighing->against.at[trace->activity_of.at[sample->segment]];
        if (share && is_own(weighing, sample))
            TABLE_PUSH(&weighing->waiters,
                       (struct weighted_sample){i, rank_of(trace, wait->late_location), share->activity,
                                                -delay->cost * delay->per_tick * (double)sample->ticks});
    }
    for (const struct share *share = shares; share < shares + delay->share_count; share++)
        weighing->against.at[share->counterpart] = NULL;
}

static void send_notices(struct weighing *weighing, struct exchange *exchange)
{
    TABLE_EACH (notice, &weighing->notices)
        exchange_send(exchange, owner_of_location(weighing->trace, notice->location), notice, sizeof *notice);
    weighing->notices.count = 0;
    id_map_free(&weighing->stretch_ids);
    id_map_free(&weighing->notice_ids);
}

static void weigh_delays(struct weighing *weighing)
{
    const struct trace *trace = weighing->trace;
    const struct graph *graph = weighing->search->graph;
    struct exchange exchange = {
        .record_size = sizeof(struct notice), .receive = take_notice, .context = weighing};
    exchange_open(&exchange);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        size_t end = timeline->first_sample;
        for (size_t i = span_of(graph, location)->first_wait; i < span_of(graph, location)->end_wait; i++) {
            const struct wait *wait = &graph->waits.at[i];
            const struct delay *delay = &weighing->search->delays.at[i];
            while (end < timeline->end_sample && sample_time(trace, &trace->samples.all.at[end]) < wait->from)
                end++;
            if (delay->cost > 0 && delay->share_count && !patterns[wait->pattern]->caused_by_awaited_call)
                weigh_delay(weighing, location, i, end);
            if (weighing->notices.count * sizeof(struct notice) >= batch_sizes.round_bytes)
                send_notices(weighing, &exchange);
        }
    }
    send_notices(weighing, &exchange);
    exchange_close(&exchange);
    TABLE_FREE(&weighing->notices);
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
        weighing->totals.at[(size_t)each->activity * TOTALS + side_of(each)] +=
            fractional_ticks(fabs(each->ticks));
    double *sums = take_totals(weighing);
    size_t kept = 0;
    TABLE_EACH (each, weighted) {
        const uint32_t segment = trace->samples.all.at[each->sample].segment;
        const double *totals = &sums[(size_t)each->activity * TOTALS];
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
    TABLE_ZEROS(&weighing.against, trace->activities.all.count);
    TABLE_ZEROS(&weighing.late, trace->samples.all.count);
    TABLE_ZEROS(&weighing.totals, trace->activities.all.count * TOTALS);
    find_least_shares(&weighing);
    weigh_delays(&weighing);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        for (size_t i = timeline_of(trace, location)->first_sample;
             i < timeline_of(trace, location)->end_sample; i++)
            if (weighing.late.at[i] > 0)
                TABLE_PUSH(weighted,
                           (struct weighted_sample){i, rank_of(trace, location),
                                                    trace->activity_of.at[trace->samples.all.at[i].segment],
                                                    ticks_in(weighing.late.at[i])});
    SORT(weighing.waiters.at, weighing.waiters.count, late_rank_of, NULL);
    SORT(weighing.waiters.at, weighing.waiters.count, leading_u64, NULL);
    TABLE_EACH (waiter, &weighing.waiters)
        TABLE_PUSH(weighted, *waiter);
    scale_to_times(&weighing, weighted);
    TABLE_FREE(&weighing.least_share);
    TABLE_FREE(&weighing.totals);
    TABLE_FREE(&weighing.against);
    TABLE_FREE(&weighing.late);
    TABLE_FREE(&weighing.waiters);
}
