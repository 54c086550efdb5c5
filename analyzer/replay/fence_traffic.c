/* Tells each fence what was aimed at its rank in the epoch that it closes. */
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

static uint64_t instance_of(const void *record, const void *context)
{
    (void)context;
    const struct collective *collective = record;
    return id_pair(collective->scope, collective->number);
}

static void take_traffic(void *context, const void *record, void *answer)
{
    (void)answer;
    struct replay *replay = context;
    const struct trace *trace = replay->trace;
    const struct fence_traffic *traffic = record;
    const size_t first = traffic_of(trace, traffic->target)->collectives;
    const size_t count = traffic_of(trace, traffic->target + 1)->collectives - first;
    const uint64_t instance = id_pair(traffic->scope, traffic->number);
    const size_t before =
        count ? COUNT_UP_TO(trace->traffic.collectives.at + first, count, instance, instance_of, NULL) : 0;
    if (!before || instance_of(&trace->traffic.collectives.at[first + before - 1], NULL) != instance)
        return;
    if (!replay->fence_loads.count)
        TABLE_ZEROS(&replay->fence_loads, trace->traffic.collectives.count);
    struct fence_load *load = &replay->fence_loads.at[first + before - 1];
    load->last_operation = later(load->last_operation, traffic->last_operation);
    load->origins += traffic->origin != traffic->target;
}

void replay_fence_traffic(struct replay *replay, const struct epochs *epochs)
{
    struct exchange exchange = {
        .record_size = sizeof(struct fence_traffic), .receive = take_traffic, .context = replay};
    exchange_open(&exchange);
    TABLE_EACH (traffic, &epochs->fence_traffic)
        exchange_send(&exchange, replay->trace->owner_of_rank.at[traffic->target], traffic, sizeof *traffic);
    exchange_close(&exchange);
}
