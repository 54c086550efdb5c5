/* Where the ranks of an unfinished run stood, and whom they waited for. Only the root's is filled.
 * docs/hangs.md has the rules. Ranks are world ranks; what is absent or a wildcard is ID_NONE. */
#pragma once

#include "analyzer/replay/replay.h"

/* A thread in a call, or else the main thread of a rank. */
struct position {
    uint32_t rank, thread;
    uint32_t call;      /* an activity */
    uint32_t outside;   /* the activity that a stack sample showed */
    uint32_t last_call; /* the activity of the call that it left last */
    bool any_will_do;   /* the call returns when one of its requests completes */
    tick since;         /* ticks in the call, or since the last one */
};

/* A message, collective or one-sided synchronization that a rank has begun and not completed. */
struct open_item {
    uint32_t rank, thread;
    enum tarry_note note;
    uint32_t scope, peer, tag, function;
    uint32_t number; /* of a collective, on its scope */
    uint32_t crowd;  /* those whom it needs, in place of `peer` */
    bool awaited;    /* by the call that the thread is in */
    bool posted;     /* a receive that the replay tried to match */
    bool matched;    /* its partners have done their part */
    bool certain;    /* if it is not matched, it needs every rank that it names */
};

/* Ranks that many items wait for: the members missing from a collective, or those who could send. */
struct crowd {
    size_t first, end; /* in `crowd_ranks`, rising */
};

/* What a rank had done on a scope, or towards one peer on a window. */
struct standing {
    uint32_t rank, scope, peer;
    uint32_t collectives, posts, starts, completes;
    enum access_kind lock; /* that it holds, or else ACCESS_UNLOCK */
};

enum near_miss_kind { MISS_TAG, MISS_COMM, MISS_COLLECTIVE };

struct near_miss {
    enum near_miss_kind kind;
    uint32_t item;
    uint32_t other; /* an item for MISS_COLLECTIVE, else an entry of `unreceived` */
};

struct hang {
    const struct trace *trace;
    TABLE(struct position) positions; /* by rank and thread, as are the items */
    TABLE(struct open_item) items;
    TABLE(struct standing) standings; /* by rank, scope and peer */
    loose_table unreceived, unanswered;

    TABLE(struct crowd) crowds;
    id_table crowd_ranks;
    TABLE(struct near_miss) near_misses;
    id_table cycles; /* ranks, each waiting for the next; ID_NONE ends a cycle */
};

/* Collective. Needs the traffic, and leaves `hang` empty unless some rank is unfinished. */
void hang_diagnose(struct hang *hang, const struct replay *replay);
void hang_free(struct hang *hang);

/* The steps. The first is collective, and the others run on the root. */
void gather_standstill(struct hang *hang, const struct replay *replay);
void find_awaited_messages(struct hang *hang);
void find_awaited_collectives(struct hang *hang);
void find_awaited_epochs(struct hang *hang);
void find_cycles(struct hang *hang);

/* All zeros, and no lock, if the rank did nothing there. */
struct standing standing_of(const struct hang *hang, uint32_t rank, uint32_t scope, uint32_t peer);
/* Where the ends for this receiver begin, once the messages were matched. */
size_t first_end_to(const loose_table *ends, uint32_t receiver);
/* NULL if the thread has none. */
const struct position *position_of(const struct hang *hang, const struct open_item *item);
/* Makes a crowd of the ranks that were pushed since the last one. */
uint32_t close_crowd(struct hang *hang);

/* Whether the item keeps its thread in the call. */
static inline bool is_unmet(const struct open_item *item)
{
    return item->awaited && !item->matched;
}

/* Whether the trace holds everything that the rank began. */
static inline bool is_recorded_to_end(const struct hang *hang, uint32_t rank)
{
    return !(hang->trace->rank_states.at[rank] & (RANK_ENDS_PAUSED | RANK_DAMAGED));
}

/* A sort key for positions and items. */
static inline uint64_t thread_order(const void *record, const void *context)
{
    (void)context;
    return id_pair(((const uint32_t *)record)[0], ((const uint32_t *)record)[1]);
}
