/* What the selected ranks did with their windows, and the flaws in that. docs/one-sided.md has the rules. */
#pragma once

#include "analyzer/replay/replay.h"

/* The windows that one place made, under one name. */
struct window_place {
    uint32_t activity; /* UNRECORDED if the trace lacks their creation */
    uint32_t name;     /* a string */
    uint64_t windows;
};

/* What a cell's count and sum are. */
enum window_figure {
    FIGURE_CALLS,     /* and their ticks without waiting */
    FIGURE_WAITS,     /* and their ticks */
    FIGURE_ISSUED,    /* operations, and their bytes */
    FIGURE_COMPLETED, /* operations */
    FIGURES
};

/* Then follow the sizes of operations: up to 1 byte, 2, 4, and so on. */
enum { COUNT_OF_FLUSHES, COUNT_OF_EPOCHS, FIRST_SIZE };

/* What the columns of a flaw's row are. The sums are ticks with waiting, unless said otherwise. */
enum flaw_facet {
    FACET_TOTALS,  /* enum flaw_total */
    FACET_AVOIDED, /* activities, with the own time that they would lose without the flaw */
    FACET_TASKS,   /* the activities that follow a counter's calls, without time */
    FACET_SITE,    /* activities */
    FACET_PLACE,
    FACET_RANK,
    FACET_TARGET,
    FACET_LATE_RANK, /* waiting only */
    FACETS
};

enum flaw_total {
    TOTAL_OWN, /* and the count of calls */
    TOTAL_WAITING,
    TOTAL_OPERATIONS, /* their count and bytes */
    TOTAL_RECORDING,  /* the part of the own time that the recorder added */
};

/* The sums are on the root. */
struct windows {
    TABLE(struct window_place) places;
    id_table place_of_scope;
    struct sparse_sums by_function, by_target; /* rows by figure_row; a function is one of its activities */
    struct sparse_sums counts;                 /* rows are places */
    struct sparse_sums flaws;                  /* rows by flaw_row */
};

static inline uint64_t figure_row(uint32_t place, enum window_figure figure)
{
    return (uint64_t)place * FIGURES + figure;
}

static inline uint64_t flaw_row(enum flaw flaw, enum flaw_facet facet)
{
    return (uint64_t)flaw * FACETS + facet;
}

/* Collective. Fills all-zero windows from a settled replay and its traffic, and gives the waits their flaws.
 */
void windows_examine(struct windows *windows, struct replay *replay);
void windows_free(struct windows *windows);
