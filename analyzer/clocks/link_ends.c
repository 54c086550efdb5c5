#include "analyzer/clocks/link_ends.h"

#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

/* The links that are sampled in each stretch, of messages and again of collectives. */
enum { MIN_SAMPLES = 2048, SAMPLES_PER_RANK = 32 };

struct sampling {
    const struct trace *trace;
    const struct stretches *stretches;
    TABLE(uint64_t) totals; /* by class_of */
};

static bool is_guaranteed(const struct link *link)
{
    return link_family(link->key) <= LINK_EXPOSURE && !link->is_observed;
}

static size_t class_of(const struct sampling *sampling, const struct link *link)
{
    const tick time = sampling->trace->times.at[link->segment + link->awaits];
    return 2 * (size_t)stretch_of(sampling->stretches, time) + (link_family(link->key) == LINK_COLLECTIVE);
}

/* Goes by the key, so that partners choose alike. The keys of epochs differ with the number of processes. */
static bool is_sampled(const struct sampling *sampling, const struct link *link)
{
    const uint64_t wanted = MIN_SAMPLES + SAMPLES_PER_RANK * sampling->trace->definitions.ranks.count;
    const double lot = (double)(uint32_t)hash_mix(hash_mix(link->key)) * 0x1p-32;
    return link_family(link->key) <= LINK_COLLECTIVE && is_guaranteed(link) &&
           lot * (double)sampling->totals.at[class_of(sampling, link)] < (double)wanted;
}

static void take_end(void *ends, const void *record, void *answer)
{
    (void)answer;
    TABLE_PUSH((end_table *)ends, *(const struct link_end *)record);
}

static void send_ends(struct exchange *exchange, const struct trace *trace, const struct link *link,
                      uint32_t host)
{
    for (uint32_t awaits = !link->signals; awaits <= link->awaits; awaits++)
        exchange_send(exchange, home_of_link(trace, link->key),
                      &(struct link_end){link->key, trace->times.at[link->segment + awaits], host, awaits},
                      sizeof(struct link_end));
}

static uint64_t order_within_key(const void *record, const void *context)
{
    (void)context;
    const struct link_end *end = record;
    return id_pair(end->awaits, end->host);
}

/* Keeps the tightest end of each host, and drops the keys that stay on one. */
static void condense(end_table *ends)
{
    struct link_end *all = ends->at;
    SORT(all, ends->count, leading_u64, NULL);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < ends->count; first = end) {
        bool crosses = false;
        for (; end < ends->count && all[end].key == all[first].key; end++)
            crosses |= all[end].host != all[first].host;
        if (!crosses)
            continue;
        SORT(all + first, end - first, order_within_key, NULL);
        all[kept++] = all[first];
        for (size_t i = first + 1; i < end; i++) {
            struct link_end *last = &all[kept - 1];
            if (order_within_key(last, NULL) != order_within_key(&all[i], NULL))
                all[kept++] = all[i];
            else
                last->time = last->awaits ? earlier(last->time, all[i].time) : later(last->time, all[i].time);
        }
    }
    ends->count = kept;
}

void gather_link_ends(end_table *ends, const struct trace *trace, const link_table *links,
                      const uint32_t *host_of_rank, const struct stretches *stretches)
{
    struct sampling sampling = {.trace = trace, .stretches = stretches};
    TABLE_ZEROS(&sampling.totals, 2 * (size_t)stretches->count);
    TABLE_EACH (link, links)
        if (is_guaranteed(link))
            sampling.totals.at[class_of(&sampling, link)]++;
    all_reduce(REDUCE_SUM, sampling.totals.at, sampling.totals.count);

    struct exchange exchange = {.record_size = sizeof(struct link_end), .receive = take_end, .context = ends};
    exchange_open(&exchange);
    TABLE_EACH (link, links) {
        if (!is_sampled(&sampling, link))
            continue;
        const size_t threads =
            COUNT_UP_TO(trace->timelines.at, trace->timelines.count, link->segment, leading_u32, NULL);
        const uint32_t rank = rank_of(trace, trace->first_location + (uint32_t)threads - 1);
        if (!(trace->rank_states.at[rank] & RANK_DAMAGED))
            send_ends(&exchange, trace, link, host_of_rank[rank]);
    }
    exchange_close(&exchange);
    TABLE_FREE(&sampling.totals);
    condense(ends);
}
