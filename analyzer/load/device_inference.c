/* Other tools do not say which call launched some work, or what a call awaited. Order and times tell. */
#include "analyzer/load/device_reader.h"

#include "analyzer/support/sort.h"

/* A device's clock is only fitted to the host's, so work may seem to end this part of a call after it. */
enum { CLOCK_SLACK = 50 };

/* A call or some work, and its index. */
struct candidate {
    uint32_t segment, index;
};

typedef TABLE(struct candidate) candidate_table;

static bool launches(const struct device_call *call, bool copies)
{
    return copies ? call->role == ROLE_COPY || call->role == ROLE_BLOCKING_COPY : call->role == ROLE_LAUNCH;
}

static void pair(struct device_reader *reader, uint32_t call, uint32_t work)
{
    reader->calls.at[call].work = work;
    reader->work.at[work].call = call;
}

/* Equal numbers go together in order, however far the host ran ahead. Otherwise some launch has no work or
 * the reverse, and the order would be off from there on. So work takes the latest launch before it that is
 * left.
 */
static void pair_all(struct device_reader *reader, const struct trace *trace, candidate_table *calls,
                     candidate_table *work)
{
    SORT(calls->at, calls->count, leading_segment_time, trace);
    SORT(work->at, work->count, leading_segment_time, trace);
    size_t next = 0, left = 0;
    for (size_t i = 0; i < work->count; i++) {
        if (calls->count == work->count) {
            pair(reader, calls->at[i].index, work->at[i].index);
            continue;
        }
        while (next < calls->count &&
               trace->times.at[calls->at[next].segment] <= trace->times.at[work->at[i].segment])
            calls->at[left++] = calls->at[next++];
        if (left)
            pair(reader, calls->at[--left].index, work->at[i].index);
    }
}

/* `stream` is ID_NONE for the calls that name none, which take what is left on all streams. */
static void pair_on_stream(struct device_reader *reader, const struct trace *trace, bool copies,
                           uint32_t stream)
{
    candidate_table calls = {0}, work = {0};
    for (uint32_t i = 0; i < reader->calls.count; i++)
        if (launches(&reader->calls.at[i], copies) && reader->calls.at[i].stream == stream)
            TABLE_PUSH(&calls, (struct candidate){reader->calls.at[i].segment, i});
    for (uint32_t i = 0; calls.count && i < reader->work.count; i++) {
        const struct read_work *each = &reader->work.at[i];
        if (each->is_copy == copies && each->call == ID_NONE &&
            (stream == ID_NONE || each->location == stream))
            TABLE_PUSH(&work, (struct candidate){each->segment, i});
    }
    pair_all(reader, trace, &calls, &work);
    TABLE_FREE(&calls);
    TABLE_FREE(&work);
}

/* Whether some launches of that kind name their stream and others do not, so that neither count is whole. */
static bool is_named_in_part(const struct device_reader *reader, bool copies)
{
    bool seen[2] = {false, false};
    TABLE_EACH (call, &reader->calls)
        seen[call->stream == ID_NONE] |= launches(call, copies);
    return seen[false] && seen[true];
}

void infer_launches(struct device_reader *reader, const struct trace *trace, uint32_t rank)
{
    const struct rank *locations = &trace->definitions.ranks.at[rank];
    for (int copies = 0; copies < 2; copies++) {
        const bool is_partial = is_named_in_part(reader, copies);
        TABLE_EACH (call, &reader->calls)
            call->stream = is_partial && launches(call, copies) ? ID_NONE : call->stream;
        for (uint32_t stream = locations->first_stream; stream < locations->end_location; stream++)
            pair_on_stream(reader, trace, copies, stream);
        pair_on_stream(reader, trace, copies, ID_NONE);
    }
}

static bool is_launched_later(const struct device_reader *reader, const struct trace *trace,
                              const struct read_work *work, const struct device_call *call)
{
    return work->call != ID_NONE && &reader->calls.at[work->call] != call &&
           trace->times.at[reader->calls.at[work->call].segment] > trace->times.at[call->segment];
}

/* The end of the last work on a stream that a call can have awaited, or 0. Unless the call `drains` the
 * stream, work that outlasts it was not awaited. */
static uint32_t last_awaited(const struct device_reader *reader, const struct trace *trace,
                             const struct device_call *call, uint32_t stream, bool drains)
{
    const struct read_work *all = reader->work.at;
    const tick leave = trace->times.at[call->segment + 1];
    const tick latest_end = drains ? UINT64_MAX : leave + length_of(trace, call->segment) / CLOCK_SLACK;
    const size_t first =
        COUNT_BELOW(all, reader->work.count, timeline_of(trace, stream)->first, leading_u32, NULL);
    const size_t end =
        COUNT_BELOW(all, reader->work.count, timeline_of(trace, stream)->last, leading_u32, NULL);
    size_t count = COUNT_BELOW(all + first, end - first, leave, leading_segment_time, trace);
    while (count && (trace->times.at[all[first + count - 1].segment + 1] > latest_end ||
                     is_launched_later(reader, trace, &all[first + count - 1], call)))
        count--;
    return count ? all[first + count - 1].segment + 1 : 0;
}

/* A blocking copy may return once its data is staged, a little before the copy ends. */
static uint32_t awaited_by_copy(const struct device_reader *reader, const struct trace *trace,
                                const struct device_call *call)
{
    const struct read_work *own = &reader->work.at[call->work];
    const tick leave = trace->times.at[call->segment + 1];
    if (call->role == ROLE_BLOCKING_COPY)
        return last_awaited(reader, trace, call, own->location, trace->times.at[own->segment] < leave);
    return trace->times.at[own->segment + 1] <= leave ? own->segment + 1 : 0;
}

static void await(struct trace *trace, const struct device_call *call, uint32_t end)
{
    if (end)
        TABLE_PUSH(&trace->traffic.device_dependences, (struct device_dependence){call->segment, end});
}

void infer_awaited(const struct device_reader *reader, struct trace *trace, uint32_t rank,
                   const struct device_call *call)
{
    const struct rank *locations = &trace->definitions.ranks.at[rank];
    if (call->work != ID_NONE) {
        await(trace, call, awaited_by_copy(reader, trace, call));
        return;
    }
    const bool knows_stream =
        call->stream != ID_NONE || locations->end_location - locations->first_stream == 1;
    const bool drains = call->role == ROLE_AWAIT_DEVICE || (call->role == ROLE_AWAIT_STREAM && knows_stream);
    uint32_t latest = 0;
    for (uint32_t stream = locations->first_stream;
         call->role != ROLE_COPY && stream < locations->end_location; stream++) {
        if (call->stream != ID_NONE && call->stream != stream)
            continue;
        const uint32_t end = last_awaited(reader, trace, call, stream, drains);
        if (call->role == ROLE_AWAIT_DEVICE)
            await(trace, call, end);
        else if (trace->times.at[end] > trace->times.at[latest])
            latest = end;
    }
    await(trace, call, latest);
}
