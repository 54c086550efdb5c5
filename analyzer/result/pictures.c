#include "analyzer/result/pictures.h"

#include "analyzer/chains/gather.h"
#include "analyzer/support/sort.h"

#include <math.h>

static uint64_t track_of(const void *piece, const void *context)
{
    (void)context;
    return ((const struct piece *)piece)->track;
}

void gather_slices(const struct graph *graph, const struct track_request *requests, size_t count,
                   piece_table *slices)
{
    for (uint32_t track = 0; track < count; track++) {
        const struct track_request *request = &requests[track];
        if (!is_owned(graph->trace, request->location))
            continue;
        const struct piece_reader reader = read_pieces(graph, request->location, request->from, request->to);
        const size_t first = slices->count;
        cut_slices_of(reader,
                      pieces_left(&reader) > request->slices ? (request->to - request->from) / request->slices
                                                             : 0,
                      slices);
        for (size_t i = first; i < slices->count; i++)
            slices->at[i].track = track;
    }
    TABLE_GATHER(slices);
    SORT(slices->at, slices->count, track_of, NULL);
}

double moment_value(const struct result *result, tick time)
{
    return seconds_of(result->trace, (double)(int64_t)(time - result->selection->begin));
}

struct saved_texts node_path(struct result *result, uint32_t node)
{
    const struct function_node *nodes = result->trace->functions.nodes.at;
    size_t depth = 0;
    for (uint32_t at = node; at != ROOT_NODE; at = nodes[at].parent)
        depth++;
    const struct saved_texts path = {pool_allocate(result->pool, depth, sizeof(saved_text)), depth, depth};
    for (; node != ROOT_NODE; node = nodes[node].parent)
        path.at[--depth] = function_name(result, nodes[node].function);
    return path;
}

struct picture_maker start_picture(struct result *result, struct saved_picture *picture, tick begin, tick end)
{
    *picture = (struct saved_picture){.begin = moment_value(result, begin),
                                      .seconds = seconds_value(result, (double)(end - begin))};
    return (struct picture_maker){result, picture, begin, .with_paths = false};
}

double offset_value(const struct picture_maker *maker, tick time)
{
    return round(1e9 * seconds_of(maker->result->trace, (double)(int64_t)(time - maker->begin))) / 1e9;
}

struct saved_track *add_track(struct picture_maker *maker, uint32_t first, uint32_t end)
{
    const struct trace *trace = maker->result->trace;
    struct saved_track track = {.rank = rank_of(trace, first)};
    if (end - first > 1)
        SET(&track, last_rank, rank_of(trace, end - 1));
    else if (has_threads_or_streams(trace))
        SET(&track, thread, thread_number(trace, first));
    if (end - first == 1 && is_stream(trace, first))
        SET(&track, stream, first - trace->definitions.ranks.at[track.rank].first_stream);
    APPEND(maker->result->pool, &maker->picture->tracks, track);
    return TABLE_LAST(&maker->picture->tracks);
}

static saved_text end_of_gap(struct result *result, struct source_line source, uint32_t function)
{
    return source.file != NO_TEXT ? source_value(result, source) : name_value(result, function);
}

static void name_activity(struct picture_maker *maker, struct saved_label *label, uint32_t id)
{
    struct result *result = maker->result;
    const struct activity *activity = &result->trace->activities.all.at[id];
    label->name = activity_name(result, id);
    if (activity->kind == ACTIVITY_BETWEEN)
        SET(label, source,
            text_value(result->pool,
                       phrase("%s \xe2\x86\x92 %s", end_of_gap(result, activity->source, activity->after),
                              end_of_gap(result, activity->source_end, activity->before))
                           .text));
    else if (activity->source.file != NO_TEXT)
        SET(label, source, source_value(result, activity->source));
    if (maker->with_paths)
        SET(label, path, site_value(result, id).path);
}

uint32_t label_for(struct picture_maker *maker, uint32_t subject, const struct piece *like)
{
    static const char *const kinds[PIECE_KINDS] = {"computing", "call", "wait", "stuck", "other"};
    struct result *result = maker->result;
    const uint32_t index = index_for(
        &maker->labels, id_pair(subject, (like->pattern * PIECE_KINDS + like->kind) * 2 + like->is_mixed));
    if (index < maker->picture->labels.count)
        return index;
    struct saved_label label = {.kind = kinds[like->kind], .name = ""};
    const uint32_t id = (subject & ~SUBJECT_IS_NODE) >> SUBJECT_REASON_BITS,
                   reason = subject & ((1U << SUBJECT_REASON_BITS) - 1);
    if (subject != NO_SUBJECT && subject & SUBJECT_IS_NODE) {
        label.name = function_name(result, result->trace->functions.nodes.at[id].function);
        if (maker->with_paths)
            SET(&label, path, node_path(result, id));
    } else if (subject != NO_SUBJECT) {
        name_activity(maker, &label, id);
    }
    if (reason < SAMPLED_REASONS)
        SET(&label, reason, reason_names[reason]);
    if (like->kind == PIECE_WAIT)
        SET(&label, pattern, patterns[like->pattern]->id);
    if (like->is_mixed)
        SET(&label, mixed, true);
    APPEND(result->pool, &maker->picture->labels, label);
    return index;
}

const struct piece *add_slices(struct picture_maker *maker, uint32_t track, const struct piece *slices,
                               const struct piece *end)
{
    struct result *result = maker->result;
    struct saved_numbers *numbers = PUT(TABLE_LAST(&maker->picture->tracks), slices);
    for (; slices != end && slices->track == track; slices++) {
        APPEND(result->pool, numbers, offset_value(maker, slices->begin));
        APPEND(result->pool, numbers, offset_value(maker, slices->end));
        APPEND(result->pool, numbers, label_for(maker, subject_of(result->trace, slices), slices));
    }
    return slices;
}
