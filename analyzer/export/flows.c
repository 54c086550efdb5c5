#include "analyzer/export/flows.h"

#include "analyzer/support/exchange.h"

struct departure {
    uint64_t key; /* names the receiving location and call */
    tick time;
    uint32_t location;
};

struct gathering {
    const struct graph *graph;
    const struct selection *selection;
    flow_table *flows;
};

static bool is_selected(const struct gathering *gathering, uint32_t location, tick time)
{
    const struct selection *selection = gathering->selection;
    return selection->ranks.at[rank_of(gathering->graph->trace, location)] && time >= selection->from &&
           time < selection->to;
}

static void take_departure(void *context, const void *record, void *answer)
{
    (void)answer;
    const struct gathering *gathering = context;
    const struct departure *departure = record;
    const struct trace *trace = gathering->graph->trace;
    const tick *call =
        &trace->times.at[timeline_of(trace, link_owner(departure->key))->first + (uint32_t)departure->key];
    /* A viewer binds the arrow to the slice at its time, which the call's very end would miss. */
    const tick both_begun = later(call[0], earlier(departure->time, call[1]));
    const struct flow flow = {link_owner(departure->key), departure->location, departure->time,
                              both_begun + (call[1] - both_begun) / 2};
    if (is_selected(gathering, flow.receiver, flow.received))
        TABLE_PUSH(gathering->flows, flow);
}

void gather_flows(flow_table *flows, const struct graph *graph, const struct selection *selection)
{
    const struct trace *trace = graph->trace;
    struct gathering gathering = {graph, selection, flows};
    struct exchange exchange = {
        .record_size = sizeof(struct departure), .receive = take_departure, .context = &gathering};
    exchange_open(&exchange);
    uint32_t location = trace->first_location;
    TABLE_EACH (link, &graph->links) {
        while (timeline_of(trace, location)->last < link->segment)
            location++;
        const struct departure departure = {link->key, trace->times.at[link->segment], location};
        if (link->signals && link_family(link->key) == LINK_MESSAGES &&
            is_selected(&gathering, location, departure.time))
            exchange_send(&exchange, owner_of_location(trace, link_owner(link->key)), &departure,
                          sizeof departure);
    }
    exchange_close(&exchange);
}
