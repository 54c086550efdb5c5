/* A thread's time as one flat run of pieces: its segments, cut at its waits and between its samples. A sample
 * stands for the part of its segment that is nearest to it, and at most its own length away. */
#pragma once

#include "analyzer/graph/graph.h"

/* A stuck piece is a call that the thread never left. Other time is idle, not recorded or Tarry's own. */
enum piece_kind { PIECE_COMPUTING, PIECE_CALL, PIECE_WAIT, PIECE_STUCK, PIECE_OTHER, PIECE_KINDS };
enum { NOT_SAMPLED = SAMPLED_REASONS };

struct piece {
    tick begin, end;
    uint32_t activity;
    uint32_t context; /* the sample's innermost frame of the program's own, or ID_NONE */
    uint32_t track;   /* for whoever gathers pieces */
    uint8_t kind, reason, pattern;
    bool is_mixed; /* it stands for many short ones */
};

typedef TABLE(struct piece) piece_table;

struct piece_reader {
    const struct graph *graph;
    const struct timeline *timeline;
    tick at, to;
    uint32_t segment;
    size_t wait, end_wait, sample;
};

/* For the time from..to of an owned location. */
struct piece_reader read_pieces(const struct graph *graph, uint32_t location, tick from, tick to);
/* False after the last. No piece is empty. */
bool next_piece(struct piece_reader *reader, struct piece *piece);
/* How many pieces the reader has left, roughly, without reading them. */
size_t pieces_left(const struct piece_reader *reader);
/* Appends the reader's pieces, with neighbours of one function joined. Runs of pieces that are shorter than
 * `finest` become mixed ones, each like the longest piece of its main kind. */
void cut_slices_of(struct piece_reader reader, tick finest, piece_table *slices);

/* The index of an owned location's first wait that ends after `time`, or else the end of its waits. */
size_t first_wait_after(const struct graph *graph, uint32_t location, tick time);

/* Keeps the value that has over half of the weight, if one has (Boyer and Moore). Votes can be added up. */
struct vote {
    uint32_t value;
    float lead;
};

static inline void cast_vote(struct vote *vote, uint32_t value, float weight)
{
    vote->lead += vote->value == value ? weight : -weight;
    if (vote->lead < 0)
        *vote = (struct vote){value, -vote->lead};
}
