/* The records that OTF2 3.2 has for probes. A matching probe posts the receive, whose envelope it knows. */
#include "analyzer/load/traffic_builder.h"

#include "analyzer/support/allocate.h"

static void add_probe(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    struct traffic *traffic = &builder->timeline->trace->traffic;
    struct message message = traffic_message(builder, event, call, 0);
    if (event->value != OTF2_UNDEFINED_UINT64) {
        require_memory(id_map_put(&builder->claimed, event->value, (uint32_t)traffic->receives.count));
        TABLE_PUSH(&traffic->receives, message);
    } else if (builder->timeline->role == ROLE_PROBE && message.kind == MESSAGE) {
        message.kind = MESSAGE_PROBED;
        message.done = call;
        TABLE_PUSH(&traffic->receives, message);
    }
}

static void receive(struct traffic_builder *builder, uint32_t index, const struct event *event, uint32_t call)
{
    builder->timeline->trace->traffic.receives.at[index].done = call;
    measures_add_bytes(&builder->timeline->trace->measures, call, event->received, true);
    traffic_counts(builder, call)->bytes_received += event->received;
}

void add_probe_record(struct traffic_builder *builder, const struct event *event, uint32_t call)
{
    if (event->kind == EVENT_PROBE) {
        add_probe(builder, event, call);
        return;
    }
    const uint32_t index =
        id_map_take(event->kind == EVENT_IMRECV ? &builder->claimed_requests : &builder->claimed,
                    event->kind == EVENT_IMRECV_REQUEST ? event->sent : event->value);
    if (index == ID_NONE)
        traffic_reject(builder);
    else if (event->kind == EVENT_IMRECV_REQUEST)
        require_memory(id_map_put(&builder->claimed_requests, event->value, index));
    else
        receive(builder, index, event, call);
}
