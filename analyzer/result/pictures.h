/* Stretches of timelines as a `picture`, which the page draws. docs/report-format.md has its fields. */
#pragma once

#include "analyzer/chains/pieces.h"
#include "analyzer/result/values.h"

struct track_request {
    uint32_t location;
    uint32_t slices; /* beyond about this many, short pieces are mixed */
    tick from, to;
};

/* Collective, with the same requests everywhere. The root gets the slices of all, by their request's index.
 */
void gather_slices(const struct graph *graph, const struct track_request *requests, size_t count,
                   piece_table *slices);

struct picture_maker {
    struct result *result;
    struct saved_picture *picture;
    tick begin;
    bool with_paths;
    struct id_map labels; /* the caller frees it */
};

struct picture_maker start_picture(struct result *result, struct saved_picture *picture, tick begin,
                                   tick end);
/* Seconds since the picture's beginning, to the nanosecond. */
double offset_value(const struct picture_maker *maker, tick time);
/* A track for the locations first..end. */
struct saved_track *add_track(struct picture_maker *maker, uint32_t first, uint32_t end);
/* Adds the leading slices that have this `track` to the last track, and returns the first that has not. */
const struct piece *add_slices(struct picture_maker *maker, uint32_t track, const struct piece *slices,
                               const struct piece *end);

/* A piece's function, or else its activity, with its reason. */
enum { SUBJECT_REASON_BITS = 3, SUBJECT_IS_NODE = 1 << 30, NO_SUBJECT = INT32_MAX };

static inline uint32_t subject_of(const struct trace *trace, const struct piece *piece)
{
    return (piece->context == ID_NONE || piece->kind != PIECE_COMPUTING
                ? piece->activity << SUBJECT_REASON_BITS
                : SUBJECT_IS_NODE | node_of_context(&trace->functions, piece->context)
                                        << SUBJECT_REASON_BITS) |
           piece->reason;
}

/* The index of the label for a subject that is like this piece in all else. */
uint32_t label_for(struct picture_maker *maker, uint32_t subject, const struct piece *like);
/* Seconds since the selection's beginning, as all moments in a result. */
double moment_value(const struct result *result, tick time);
/* The names of a node of the sampled call paths, from the outermost. */
struct saved_texts node_path(struct result *result, uint32_t node);
