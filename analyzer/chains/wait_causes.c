/* Each wait takes one hop. Then each that was passed on takes over the entry of the wait that it points to,
 * which halves all chains in a round. */
#include "analyzer/chains/wait_causes.h"

#include "analyzer/support/exchange.h"

enum { WAITS_PER_BATCH = 1 << 14, SEGMENTS_PER_HOP = 1 << 12, LONGEST_CHAIN_BITS = 32 };

struct placed_cause {
    uint32_t index;
    struct wait_cause cause;
};

static void store_cause(void *causes, const void *record, void *answer)
{
    (void)answer;
    const struct placed_cause *placed = record;
    ((wait_cause_table *)causes)->at[placed->index] = placed->cause;
}

static void return_hops(const struct trace *trace, const hop_table *hops, wait_cause_table *causes)
{
    struct exchange exchange = {
        .record_size = sizeof(struct placed_cause), .receive = store_cause, .context = causes};
    exchange_open(&exchange);
    TABLE_EACH (hop, hops) {
        const struct part part = main_part(hop);
        const struct placed_cause placed = {hop->index,
                                            {hop->wait.late_location, passes_on(hop) ? hop->next : ID_NONE,
                                             part.ticks ? part.activity : ID_NONE, part.context,
                                             part.reason}};
        exchange_send(&exchange, owner_of_location(trace, hop->location), &placed, sizeof placed);
    }
    exchange_close(&exchange);
}

static void look_up_next(void *causes, const void *record, void *answer)
{
    *(struct wait_cause *)answer =
        ((wait_cause_table *)causes)->at[((const struct placed_cause *)record)->cause.next];
}

static void take_next(void *causes, const void *record, const void *answer)
{
    ((wait_cause_table *)causes)->at[((const struct placed_cause *)record)->index] =
        *(const struct wait_cause *)answer;
}

/* False once no process has a wait that points to another. */
static bool shorten_chains(const struct trace *trace, wait_cause_table *causes)
{
    struct exchange exchange = {.record_size = sizeof(struct placed_cause),
                                .answer_size = sizeof(struct wait_cause),
                                .receive = look_up_next,
                                .take_answer = take_next,
                                .context = causes};
    bool any = false;
    exchange_open(&exchange);
    for (uint32_t i = 0; i < causes->count; i++) {
        const struct placed_cause placed = {i, causes->at[i]};
        if (placed.cause.next == ID_NONE)
            continue;
        any = true;
        exchange_send(&exchange, owner_of_location(trace, placed.cause.location), &placed, sizeof placed);
    }
    exchange_close(&exchange);
    return all_reduce_one(REDUCE_OR, any);
}

void find_wait_causes(const struct graph *graph, wait_cause_table *causes)
{
    const struct trace *trace = graph->trace;
    TABLE_ZEROS(causes, graph->waits.count);
    hop_table starts = {0}, hops = {0};
    uint32_t location = trace->first_location;
    for (size_t next = 0; all_reduce_one(REDUCE_OR, next < graph->waits.count); hops.count = 0) {
        for (; next < graph->waits.count && starts.count < WAITS_PER_BATCH; next++) {
            while (span_of(graph, location)->end_wait <= next)
                location++;
            TABLE_PUSH(&starts, first_hop(graph, 0, location, next));
        }
        follow_chains(graph, &starts, (struct chain_limits){1, SEGMENTS_PER_HOP}, &hops);
        return_hops(trace, &hops, causes);
    }
    TABLE_FREE(&hops);
    for (int round = 0; round < LONGEST_CHAIN_BITS && shorten_chains(trace, causes); round++)
        continue;
}
