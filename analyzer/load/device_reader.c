#include "analyzer/load/device_reader.h"

#include "analyzer/support/sort.h"

#include <otf2/OTF2_Definitions.h>

/* Until its launch is known. */
enum { UNNAMED = UNRECORDED };

/* NULL outside all of them. */
static struct device_call *open_call(const struct device_reader *reader,
                                     const struct timeline_builder *timeline)
{
    return reader->calls.count && TABLE_LAST(&reader->calls)->segment == timeline->call &&
                   timeline->stack.count >= reader->call_depth
               ? TABLE_LAST(&reader->calls)
               : NULL;
}

void take_stream_reference(struct device_reader *reader, const struct timeline_builder *timeline,
                           const struct event *event)
{
    const struct definitions *definitions = &timeline->trace->definitions;
    const struct rank *rank = &definitions->ranks.at[timeline->rank];
    struct device_call *call = open_call(reader, timeline);
    if (!call || !(event->attributes_set >> SCOREP_STREAM & 1))
        return;
    for (uint32_t stream = rank->first_stream; stream < rank->end_location; stream++)
        call->stream = definitions->locations.at[stream].id == event->value ? stream : call->stream;
}

void enter_device_call(struct device_reader *reader, const struct timeline_builder *timeline,
                       const struct event *event, uint32_t region)
{
    const struct definitions *definitions = &timeline->trace->definitions;
    /* The runtime's calls of the driver are no further launches. */
    if (!open_call(reader, timeline) || timeline->stack.count == reader->call_depth) {
        reader->call_depth = timeline->stack.count;
        TABLE_PUSH(&reader->calls,
                   (struct device_call){timeline->call, TABLE_LAST(&timeline->stack)->own_frame, ID_NONE,
                                        ID_NONE, definitions->regions.at[region].role,
                                        definitions->ours &&
                                            definitions->regions.at[region].paradigm != OTF2_PARADIGM_CUDA});
    }
    take_stream_reference(reader, timeline, event);
}

/* A pause may have hidden the call's Enter. */
void read_device_note(struct device_reader *reader, const struct timeline_builder *timeline,
                      const struct event *note)
{
    struct device_call *call = open_call(reader, timeline);
    if (!call)
        return;
    if (note->subject == NOTE_LAUNCHES_WORK) {
        require_memory(id_map_put(&reader->launches, note->value, (uint32_t)reader->calls.count - 1));
        return;
    }
    call->says_what_it_awaits = true;
    if (activity_at(timeline->trace, call->segment)->kind == ACTIVITY_DEVICE_CALL)
        TABLE_PUSH(&reader->awaited, (struct awaited_work){call->segment, note->value});
}

static void begin_work(struct device_reader *reader, struct timeline_builder *timeline,
                       const struct event *event, struct read_work work)
{
    if (reader->open_work++)
        return;
    builder_add_segment(timeline, event->time, UNNAMED);
    work.segment = builder_segment(timeline);
    work.location = timeline->location;
    work.call = ID_NONE;
    if (event_has(event, ATTRIBUTE_REQUEST)) {
        work.call = id_map_get(&reader->launches, event->attributes[ATTRIBUTE_REQUEST]);
        require_memory(id_map_put(&reader->work_ids, event->attributes[ATTRIBUTE_REQUEST],
                                  (uint32_t)reader->work.count));
    }
    if (work.call != ID_NONE)
        reader->calls.at[work.call].work = (uint32_t)reader->work.count;
    TABLE_PUSH(&reader->work, work);
}

static void end_work(struct device_reader *reader, struct timeline_builder *timeline,
                     const struct event *event)
{
    if (reader->open_work && !--reader->open_work)
        builder_add_segment(timeline, event->time, UNNAMED);
}

/* Score-P can mark a stream's idleness with an artificial region. */
static void read_kernel_event(struct device_reader *reader, struct timeline_builder *timeline,
                              const struct event *event)
{
    const struct definitions *definitions = &timeline->trace->definitions;
    const bool is_context = event->kind == EVENT_CONTEXT_ENTER || event->kind == EVENT_CONTEXT_LEAVE;
    const struct region *region =
        &definitions->regions
             .at[is_context ? definitions->contexts.at[event->subject].region : event->subject];
    if (region->otf2_role == OTF2_REGION_ROLE_ARTIFICIAL)
        return;
    if (event->kind == EVENT_ENTER || event->kind == EVENT_CONTEXT_ENTER)
        begin_work(reader, timeline, event, (struct read_work){.name = region->name});
    else
        end_work(reader, timeline, event);
}

bool read_stream_event(struct device_reader *reader, struct timeline_builder *timeline,
                       const struct event *event)
{
    const uint32_t *copy_names = timeline->trace->definitions.copy_names;
    timeline->unnamed = 0;
    switch (event->kind) {
    case EVENT_ENTER:
    case EVENT_LEAVE:
    case EVENT_CONTEXT_ENTER:
    case EVENT_CONTEXT_LEAVE:
        if (event->subject == ID_NONE)
            return false;
        read_kernel_event(reader, timeline, event);
        break;
    case EVENT_RMA_PUT:
    case EVENT_RMA_GET:
        begin_work(reader, timeline, event,
                   (struct read_work){.name = copy_names[event->kind == EVENT_RMA_PUT],
                                      .is_copy = true,
                                      .bytes = event_bytes_put(event) + event_bytes_got(event)});
        break;
    case EVENT_RMA_COMPLETE_BLOCKING:
    case EVENT_RMA_COMPLETE_LOCAL:
        end_work(reader, timeline, event);
        break;
    case EVENT_NOTE:
        if (event->subject == NOTE_AWAITS_WORK && !reader->open_work)
            TABLE_PUSH(&reader->awaited, (struct awaited_work){builder_segment(timeline), event->value});
        break;
    default:
        break;
    }
    return true;
}

static void name_segment(struct timeline_builder *timeline, uint32_t segment, enum activity_kind kind,
                         uint32_t name, uint32_t launch_frame)
{
    struct trace *trace = timeline->trace;
    const struct frame *launch = &timeline->frames.all.at[launch_frame];
    if (trace->activity_of.at[segment] == UNNAMED)
        trace->activity_of.at[segment] = activity_intern(
            &trace->activities,
            (struct activity){
                .kind = kind,
                .path = path_intern(&trace->activities, timeline->frames.all.at[launch->parent].path, name),
                .source = launch->source});
}

/* Work that was launched in a pause is missing, so nothing is known of the stream around one. `near` follows
 * the main thread. */
static bool spans_pause(const struct trace *trace, uint32_t rank, uint32_t segment, uint32_t *near)
{
    const uint32_t main = trace->definitions.ranks.at[rank].first_location;
    *near = segment_at(trace, main, trace->times.at[segment], *near);
    for (uint32_t at = *near;
         at < timeline_of(trace, main)->last && trace->times.at[at] < trace->times.at[segment + 1]; at++)
        if (trace->activity_of.at[at] == UNRECORDED)
            return true;
    return false;
}

static void add_work(const struct device_reader *reader, struct timeline_builder *timeline,
                     const struct read_work *work, bool follows_pause)
{
    struct trace *trace = timeline->trace;
    const struct device_call launch =
        work->call == ID_NONE ? (struct device_call){.frame = ROOT_FRAME} : reader->calls.at[work->call];
    name_segment(timeline, work->segment, work->is_copy ? ACTIVITY_COPY : ACTIVITY_KERNEL, work->name,
                 launch.frame);
    if (!follows_pause)
        name_segment(timeline, work->segment - 1, ACTIVITY_STREAM_IDLE, trace->definitions.stream_idle_name,
                     launch.frame);
    TABLE_PUSH(&trace->device_work, (struct device_work){work->segment, launch.segment, work->bytes});
    if (launch.segment)
        TABLE_PUSH(&trace->traffic.device_dependences,
                   (struct device_dependence){work->segment - 1, launch.segment});
}

/* A stream is there from the start, so that a prediction can move its first work too. */
static void frame_streams(struct timeline_builder *timeline)
{
    struct trace *trace = timeline->trace;
    const struct rank *rank = &trace->definitions.ranks.at[timeline->rank];
    const struct timeline *main = timeline_of(trace, rank->first_location);
    const tick start = trace->times.at[main->init ? main->init + 1 : main->first];
    for (uint32_t location = rank->first_stream; location < rank->end_location; location++) {
        const struct timeline *stream = timeline_of(trace, location);
        if (stream->first == stream->last)
            continue;
        trace->times.at[stream->first] =
            start ? earlier(trace->times.at[stream->first], start) : trace->times.at[stream->first];
        name_segment(timeline, stream->last - 1, ACTIVITY_STREAM_IDLE, trace->definitions.stream_idle_name,
                     ROOT_FRAME);
    }
}

static void add_awaited(const struct device_reader *reader, struct trace *trace, uint32_t rank)
{
    TABLE_EACH (awaited, &reader->awaited) {
        const uint32_t work = id_map_get(&reader->work_ids, awaited->id);
        if (work != ID_NONE)
            TABLE_PUSH(&trace->traffic.device_dependences,
                       (struct device_dependence){awaited->segment, reader->work.at[work].segment + 1});
    }
    TABLE_EACH (call, &reader->calls)
        if (!call->says_what_it_awaits && call->role >= ROLE_COPY &&
            activity_at(trace, call->segment)->kind == ACTIVITY_DEVICE_CALL)
            infer_awaited(reader, trace, rank, call);
}

void devices_end_rank(struct device_reader *reader, struct timeline_builder *timeline)
{
    struct trace *trace = timeline->trace;
    const size_t first_work = trace->device_work.count,
                 first_dependence = trace->traffic.device_dependences.count;
    if (!trace->definitions.ours && reader->work.count)
        infer_launches(reader, trace, timeline->rank);
    uint32_t near = timeline_of(trace, trace->definitions.ranks.at[timeline->rank].first_location)->first;
    TABLE_EACH (work, &reader->work)
        add_work(reader, timeline, work, spans_pause(trace, timeline->rank, work->segment - 1, &near));
    frame_streams(timeline);
    if (reader->work.count) {
        add_awaited(reader, trace, timeline->rank);
        SORT(trace->device_work.at + first_work, reader->work.count, leading_segment_time, trace);
    }
    if (trace->traffic.device_dependences.count > first_dependence)
        SORT(trace->traffic.device_dependences.at + first_dependence,
             trace->traffic.device_dependences.count - first_dependence, leading_u32, NULL);
    reader->calls.count = reader->work.count = reader->awaited.count = 0;
    id_map_free(&reader->launches);
    id_map_free(&reader->work_ids);
}

void device_reader_free(struct device_reader *reader)
{
    TABLE_FREE(&reader->calls);
    TABLE_FREE(&reader->work);
    TABLE_FREE(&reader->awaited);
    id_map_free(&reader->launches);
    id_map_free(&reader->work_ids);
}
