#include "analyzer/chains/pieces.h"

#include "analyzer/support/sort.h"

static uint64_t end_of_wait(const void *wait, const void *context)
{
    (void)context;
    return ((const struct wait *)wait)->to;
}

size_t first_wait_after(const struct graph *graph, uint32_t location, tick time)
{
    const struct thread_span *span = span_of(graph, location);
    const size_t count = span->end_wait - span->first_wait;
    return span->first_wait +
           (count ? COUNT_UP_TO(graph->waits.at + span->first_wait, count, time, end_of_wait, NULL) : 0);
}

static uint64_t moment_of(const void *sample, const void *trace)
{
    return sample_time(trace, sample);
}

static size_t first_sample_after(const struct trace *trace, const struct timeline *timeline, tick time)
{
    const size_t first = timeline->first_sample, count = timeline->end_sample - first;
    return first + (count ? COUNT_UP_TO(trace->samples.all.at + first, count, time, moment_of, trace) : 0);
}

static bool is_usable(const struct graph *graph, const struct placed_sample *sample)
{
    return !(sample->flags & SAMPLE_OF_OTHER_THREAD) && shows_own_time(graph, sample) &&
           (sample->reason != REASON_WORK || is_computation_at(graph->trace, sample->segment));
}

struct piece_reader read_pieces(const struct graph *graph, uint32_t location, tick from, tick to)
{
    const struct trace *trace = graph->trace;
    const struct timeline *timeline = timeline_of(trace, location);
    struct piece_reader reader = {graph,
                                  timeline,
                                  later(from, trace->times.at[timeline->first]),
                                  earlier(to, trace->times.at[timeline->last]),
                                  segment_at(trace, location, from, timeline->first),
                                  first_wait_after(graph, location, from),
                                  span_of(graph, location)->end_wait,
                                  first_sample_after(trace, timeline, from)};
    while (reader.sample > timeline->first_sample &&
           trace->samples.all.at[reader.sample - 1].segment == reader.segment)
        if (is_usable(graph, &trace->samples.all.at[--reader.sample]))
            break;
    return reader;
}

static tick end_of_sample(const struct piece_reader *reader, const struct placed_sample *sample)
{
    const struct trace *trace = reader->graph->trace;
    const tick time = sample_time(trace, sample);
    for (const struct placed_sample *next = sample + 1;
         next < trace->samples.all.at + reader->timeline->end_sample && next->segment == sample->segment;
         next++)
        if (is_usable(reader->graph, next))
            return time + earlier(sample->ticks, (later(sample_time(trace, next), time) - time) / 2);
    return time + sample->ticks;
}

static void cut_at_sample(struct piece_reader *reader, struct piece *piece)
{
    const struct trace *trace = reader->graph->trace;
    for (; reader->sample < reader->timeline->end_sample; reader->sample++) {
        const struct placed_sample *sample = &trace->samples.all.at[reader->sample];
        if (sample->segment > reader->segment)
            return;
        const tick end = sample->segment == reader->segment && is_usable(reader->graph, sample)
                             ? end_of_sample(reader, sample)
                             : 0;
        if (end <= piece->begin)
            continue;
        const tick time = sample_time(trace, sample), begin = time - earlier(time, sample->ticks);
        piece->end = earlier(piece->end, begin > piece->begin ? begin : end);
        if (begin > piece->begin)
            return;
        const uint32_t context = sample_context(trace, sample);
        piece->reason = sample->reason;
        piece->context = context == ID_NONE ? ID_NONE : trace->functions.of_context.at[context].context;
        return;
    }
}

bool next_piece(struct piece_reader *reader, struct piece *piece)
{
    static const uint8_t kinds[] = {[ACTIVITY_UNKNOWN] = PIECE_OTHER,     [ACTIVITY_FLUSH] = PIECE_OTHER,
                                    [ACTIVITY_CALL] = PIECE_CALL,         [ACTIVITY_REGION] = PIECE_COMPUTING,
                                    [ACTIVITY_BETWEEN] = PIECE_COMPUTING, [ACTIVITY_OPENMP] = PIECE_CALL,
                                    [ACTIVITY_IDLE] = PIECE_OTHER,        [ACTIVITY_DEVICE_CALL] = PIECE_CALL,
                                    [ACTIVITY_KERNEL] = PIECE_COMPUTING,  [ACTIVITY_COPY] = PIECE_CALL,
                                    [ACTIVITY_STREAM_IDLE] = PIECE_OTHER};
    const struct trace *trace = reader->graph->trace;
    const struct wait *waits = reader->graph->waits.at;
    const tick at = reader->at;
    if (at >= reader->to)
        return false;
    while (trace->times.at[reader->segment + 1] <= at)
        reader->segment++;
    while (reader->wait < reader->end_wait && waits[reader->wait].to <= at)
        reader->wait++;
    const uint32_t segment = reader->segment;
    *piece = (struct piece){.begin = at,
                            .end = earlier(trace->times.at[segment + 1], reader->to),
                            .activity = trace->activity_of.at[segment],
                            .context = ID_NONE,
                            .kind = segment == reader->timeline->unfinished
                                        ? PIECE_STUCK
                                        : kinds[activity_at(trace, segment)->kind],
                            .reason = NOT_SAMPLED};
    const struct wait *wait = reader->wait < reader->end_wait ? &waits[reader->wait] : NULL;
    if (wait)
        piece->end = earlier(piece->end, wait->from > at ? wait->from : wait->to);
    if (wait && wait->from <= at) {
        piece->kind = counts_as_waiting(wait) ? PIECE_WAIT : PIECE_OTHER;
        piece->pattern = wait->pattern;
    } else if (piece->kind <= PIECE_CALL) {
        cut_at_sample(reader, piece);
    }
    reader->at = piece->end;
    return true;
}

size_t pieces_left(const struct piece_reader *reader)
{
    const struct trace *trace = reader->graph->trace;
    if (reader->at >= reader->to)
        return 0;
    const size_t samples = first_sample_after(trace, reader->timeline, reader->to);
    return COUNT_BELOW(trace->times.at + reader->segment, reader->timeline->last - reader->segment,
                       reader->to, leading_u64, NULL) +
           (samples > reader->sample ? samples - reader->sample : 0);
}

static bool continues(const struct trace *trace, const struct piece *last, const struct piece *piece)
{
    return last->kind == piece->kind && last->activity == piece->activity && last->reason == piece->reason &&
           last->is_mixed == piece->is_mixed && last->pattern == piece->pattern &&
           (piece->kind == PIECE_COMPUTING || piece->is_mixed || piece->reason != NOT_SAMPLED) &&
           node_of_context(&trace->functions, last->context) ==
               node_of_context(&trace->functions, piece->context);
}

struct slicing {
    const struct trace *trace;
    piece_table *slices;
    size_t first;
    /* The run of short pieces at hand. */
    size_t count;
    tick begin, end, ticks[PIECE_KINDS];
    struct piece longest[PIECE_KINDS];
};

static void add_slice(struct slicing *slicing, struct piece piece)
{
    if (slicing->slices->count > slicing->first &&
        continues(slicing->trace, TABLE_LAST(slicing->slices), &piece))
        TABLE_LAST(slicing->slices)->end = piece.end;
    else
        TABLE_PUSH(slicing->slices, piece);
}

static void close_run(struct slicing *slicing)
{
    if (!slicing->count)
        return;
    size_t kind = 0;
    for (size_t other = 1; other < PIECE_KINDS; other++)
        kind = slicing->ticks[other] > slicing->ticks[kind] ? other : kind;
    struct piece piece = slicing->longest[kind];
    piece.begin = slicing->begin;
    piece.end = slicing->end;
    piece.is_mixed = slicing->count > 1;
    add_slice(slicing, piece);
    *slicing = (struct slicing){slicing->trace, slicing->slices, slicing->first, .count = 0};
}

void cut_slices_of(struct piece_reader reader, tick finest, piece_table *slices)
{
    struct slicing slicing = {reader.graph->trace, slices, slices->count, .count = 0};
    for (struct piece piece; next_piece(&reader, &piece);) {
        const tick length = piece.end - piece.begin;
        if (length >= finest) {
            close_run(&slicing);
            add_slice(&slicing, piece);
            continue;
        }
        slicing.begin = slicing.count++ ? slicing.begin : piece.begin;
        slicing.end = piece.end;
        slicing.ticks[piece.kind] += length;
        if (length > slicing.longest[piece.kind].end - slicing.longest[piece.kind].begin)
            slicing.longest[piece.kind] = piece;
        if (slicing.end - slicing.begin >= finest)
            close_run(&slicing);
    }
    close_run(&slicing);
}
