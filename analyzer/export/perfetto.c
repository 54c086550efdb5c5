#include "analyzer/export/perfetto.h"

#include "analyzer/chains/wait_causes.h"
#include "analyzer/export/flows.h"
#include "analyzer/export/slices.h"
#include "analyzer/result/values.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 16 };

/* Whole events on their way to the root. */
struct chunk_head {
    uint32_t size, length;
};

struct writer {
    const struct graph *graph;
    const struct selection *selection;
    const struct trace *trace;
    tick origin;
    TABLE(char *) quoted; /* by string, made on first use */
    wait_cause_table causes;
    byte_table chunk;
    struct exchange exchange;
};

struct destination {
    FILE *out;
    bool begun;
};

/* Each event comes after a comma, which the first must lose. */
static void write_chunk(void *context, const void *record, void *answer)
{
    (void)answer;
    struct destination *destination = context;
    const struct chunk_head *head = record;
    const size_t skipped = head->length && !destination->begun;
    fwrite((const char *)(head + 1) + skipped, 1, head->length - skipped, destination->out);
    destination->begun |= head->length > 0;
}

static void send_chunk(struct writer *writer)
{
    struct chunk_head head = {.length = (uint32_t)(writer->chunk.count - sizeof head)};
    head.size = (uint32_t)((writer->chunk.count + sizeof head - 1) / sizeof head * sizeof head);
    TABLE_RESERVE(&writer->chunk, head.size);
    memcpy(writer->chunk.at, &head, sizeof head);
    exchange_send(&writer->exchange, 0, writer->chunk.at, head.size);
    writer->chunk.count = sizeof head;
}

__attribute__((format(printf, 2, 3))) static void put(struct writer *writer, const char *format, ...)
{
    byte_table *chunk = &writer->chunk;
    for (size_t length = 0, room = 0; length >= room;) {
        TABLE_RESERVE(chunk, chunk->count + length + 1);
        room = chunk->capacity - chunk->count;
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(chunk->at + chunk->count, room, format, arguments);
        va_end(arguments);
        chunk->count += length < room ? length : 0;
    }
}

/* The string as JSON, without its opening and closing quotes. */
static const char *escaped(struct writer *writer, uint32_t string)
{
    char **text = &writer->quoted.at[string];
    if (!*text) {
        struct pool pool = {0};
        json_t *value = json_string(text_value(&pool, text_of(&writer->trace->definitions, string)));
        *text = json_dumps(value, JSON_ENCODE_ANY);
        json_decref(value);
        pool_free(&pool);
        if (!*text)
            abort_analysis("out of memory");
        (*text)[strlen(*text) - 1] = '\0';
    }
    return *text + 1;
}

static uint64_t nanoseconds(const struct writer *writer, tick time)
{
    return (uint64_t)llround(seconds_of(writer->trace, (double)(time - writer->origin)) * 1e9);
}

static void put_microseconds(struct writer *writer, const char *key, uint64_t span)
{
    put(writer, ",\"%s\":%" PRIu64 ".%03u", key, span / 1000, (unsigned)(span % 1000));
}

/* Viewers take 0 for the idle process, and want a thread's id to be unique in the whole file. */
static void begin_event(struct writer *writer, char phase, uint32_t location)
{
    if (writer->chunk.count >= CHUNK_BYTES)
        send_chunk(writer);
    const uint32_t rank = rank_of(writer->trace, location);
    const uint32_t first = writer->trace->definitions.ranks.at[rank].first_location;
    put(writer, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u", phase, first + 1, location + 1);
}

static void put_names(struct writer *writer, uint32_t location)
{
    const uint32_t number = rank_of(writer->trace, location);
    const struct rank *rank = &writer->trace->definitions.ranks.at[number];
    if (location == rank->first_location) {
        begin_event(writer, 'M', location);
        put(writer, ",\"name\":\"process_name\",\"args\":{\"name\":\"rank %u%s%s\"}}", number,
            rank->host == NO_TEXT ? "" : " on ", escaped(writer, rank->host));
        begin_event(writer, 'M', location);
        put(writer, ",\"name\":\"process_sort_index\",\"args\":{\"sort_index\":%u}}", number);
    }
    begin_event(writer, 'M', location);
    put(writer, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
    if (is_stream(writer->trace, location))
        put(writer, "stream %s\"}}", escaped(writer, writer->trace->definitions.locations.at[location].name));
    else
        put(writer, "thread %u\"}}", location - rank->first_location);
}

static void put_activity(struct writer *writer, uint32_t id)
{
    const struct activities *activities = &writer->trace->activities;
    const struct activity *activity = &activities->all.at[id];
    if (activity->path == ROOT_PATH) {
        put(writer, ",\"cat\":\"tarry\",\"name\":\"%s\"", activity_label(id));
        return;
    }
    put(writer, ",\"cat\":\"%s\",\"name\":\"%s\"", activity_kind_name(activity->kind),
        escaped(writer, activities->paths.at[activity->path].name));
    if (activity->source.file != NO_TEXT)
        put(writer, ",\"args\":{\"source\":\"%s:%u\"}", escaped(writer, activity->source.file),
            activity->source.line);
}

static const char *function_of(struct writer *writer, uint32_t context)
{
    const struct functions *functions = &writer->trace->functions;
    return escaped(writer,
                   functions->all.at[functions->nodes.at[node_of_context(functions, context)].function].name);
}

static void put_source(struct writer *writer, const char *key, struct source_line source)
{
    if (source.file != NO_TEXT && source.line)
        put(writer, ",\"%s\":\"%s:%u\"", key, escaped(writer, source.file), source.line);
}

static struct source_line line_of(const struct trace *trace, uint32_t context)
{
    const struct context *frame =
        context == ID_NONE ? &(struct context){0} : &trace->definitions.contexts.at[context];
    return (struct source_line){frame->file, frame->line};
}

static void put_samples(struct writer *writer, const struct slice *slice)
{
    put(writer, ",\"cat\":\"sample\",\"name\":\"%s\",\"args\":{\"reason\":\"%s\"",
        slice->subject == ID_NONE ? reason_names[slice->reason] : function_of(writer, slice->subject),
        reason_names[slice->reason]);
    put_source(writer, "source", line_of(writer->trace, slice->subject));
    put(writer, "}");
}

static void put_cause(struct writer *writer, const struct wait_cause *cause)
{
    const struct trace *trace = writer->trace;
    const struct activity *activity = &trace->activities.all.at[cause->activity];
    put(writer, ",\"cause_rank\":%u,\"cause\":\"%s\"", rank_of(trace, cause->location),
        cause->context != ID_NONE     ? function_of(writer, cause->context)
        : activity->path == ROOT_PATH ? activity_label(cause->activity)
                                      : escaped(writer, trace->activities.paths.at[activity->path].name));
    if (has_threads_or_streams(trace))
        put(writer, ",\"cause_thread\":%u", thread_number(trace, cause->location));
    put_source(writer, "cause_source",
               cause->context != ID_NONE ? line_of(trace, cause->context) : activity->source);
    if (cause->context == ID_NONE)
        put_source(writer, "cause_source_end", activity->source_end);
    if (cause->reason != NOT_SAMPLED)
        put(writer, ",\"cause_reason\":\"%s\"", reason_names[cause->reason]);
}

static void put_slice(struct writer *writer, uint32_t location, const struct slice *slice)
{
    begin_event(writer, 'X', location);
    put_microseconds(writer, "ts", nanoseconds(writer, slice->begin));
    put_microseconds(writer, "dur", nanoseconds(writer, slice->end) - nanoseconds(writer, slice->begin));
    if (slice->kind == SLICE_FUNCTION) {
        put(writer, ",\"cat\":\"function\",\"name\":\"%s\"",
            escaped(writer, writer->trace->activities.paths.at[slice->subject].name));
    } else if (slice->kind == SLICE_ACTIVITY) {
        put_activity(writer, slice->subject);
    } else if (slice->kind == SLICE_SAMPLES) {
        put_samples(writer, slice);
    } else {
        const struct wait_cause *cause = &writer->causes.at[slice->subject];
        const struct wait *wait = &writer->graph->waits.at[slice->subject];
        put(writer, ",\"cat\":\"wait\",\"name\":\"%s\",\"args\":{\"late_rank\":%u",
            patterns[wait->pattern]->id, rank_of(writer->trace, wait->late_location));
        if (cause->next == ID_NONE && cause->activity != ID_NONE)
            put_cause(writer, cause);
        put(writer, "}");
    }
    put(writer, "}");
}

static void put_flow(struct writer *writer, const struct flow *flow, uint64_t id)
{
    for (int end = 0; end < 2; end++) {
        begin_event(writer, end ? 'f' : 's', end ? flow->receiver : flow->sender);
        put_microseconds(writer, "ts", nanoseconds(writer, end ? flow->received : flow->sent));
        put(writer, ",\"cat\":\"message\",\"name\":\"message\",\"id\":%" PRIu64 "%s}", id,
            end ? ",\"bp\":\"e\"" : "");
    }
}

static void put_threads(struct writer *writer)
{
    const struct trace *trace = writer->trace;
    slice_table slices = {0};
    progress_expect(trace->end_location - trace->first_location);
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        progress_advance(1);
        if (!writer->selection->ranks.at[rank_of(trace, location)])
            continue;
        put_names(writer, location);
        cut_slices(&slices, writer->graph, writer->selection, location);
        TABLE_EACH (slice, &slices)
            put_slice(writer, location, slice);
    }
    TABLE_FREE(&slices);
}

/* Viewers drop what lies before time 0, as MPI_Init would. */
static tick first_event(const struct trace *trace)
{
    tick first = UINT64_MAX;
    TABLE_EACH (timeline, &trace->timelines)
        if (timeline->first < timeline->last)
            first = earlier(first, trace->times.at[timeline->first]);
    return earlier(all_reduce_one(REDUCE_MIN, first), trace->first_init_leave);
}

void write_perfetto(FILE *out, const struct graph *graph, const struct selection *selection)
{
    progress_phase("following the waits");
    struct destination destination = {out, false};
    flow_table flows = {0};
    gather_flows(&flows, graph, selection);
    struct writer writer = {.graph = graph,
                            .selection = selection,
                            .trace = graph->trace,
                            .origin = first_event(graph->trace),
                            .exchange = {.receive = write_chunk, .context = &destination}};
    find_wait_causes(graph, &writer.causes);
    progress_phase("writing the timeline");
    TABLE_ZEROS(&writer.quoted, graph->trace->definitions.strings.strings.count);
    TABLE_ZEROS(&writer.chunk, sizeof(struct chunk_head));
    if (is_root_process())
        fprintf(out,
                "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"mpi_init_leave_ns\":%" PRIu64
                "},\"traceEvents\":[",
                nanoseconds(&writer, graph->trace->first_init_leave));

    exchange_open(&writer.exchange);
    put_threads(&writer);
    /* A flow attaches to slices that the file has already opened. */
    send_chunk(&writer);
    exchange_close(&writer.exchange);
    writer.exchange = (struct exchange){.receive = write_chunk, .context = &destination};
    exchange_open(&writer.exchange);
    for (size_t i = 0; i < flows.count; i++)
        put_flow(&writer, &flows.at[i], 1 + i * (uint64_t)process_count() + (uint64_t)process_index());
    send_chunk(&writer);
    exchange_close(&writer.exchange);
    if (is_root_process())
        fputs("\n]}\n", out);

    TABLE_EACH (text, &writer.quoted)
        free(*text);
    TABLE_FREE(&writer.quoted);
    TABLE_FREE(&writer.chunk);
    TABLE_FREE(&writer.causes);
    TABLE_FREE(&flows);
}
