/* What the converter knows of one traced rank. */
#pragma once

#include "common/archive_names.h"
#include "common/journal/definitions.h"
#include "common/journal/layout.h"
#include "common/symbols/stack_table.h"

struct rank_property {
    uint32_t id, value; /* enum tarry_rank_property, and a string */
};

struct traced_rank {
    uint32_t rank, rank_count;
    const char *folder; /* of its files; NULL when they are missing */
    struct rank_state state;
    struct definition_table *table; /* shared by the ranks of this process */
    VECTOR(uint32_t) ids;           /* in the table, by the journal's id; ID_NONE for a bad definition */
    VECTOR(struct rank_property) properties;
    uint32_t host;
    bool damaged;
    uint64_t foreign_calls;
};

/* Reads the rank's state, and adds its definitions to the table. */
void rank_load(struct traced_rank *rank, const char *const *folders, size_t folder_count,
               struct stack_table *stacks);
/* Adds the rank itself and its host to the table. */
void rank_define(struct traced_rank *rank);
/* Adds its properties, once its events were read. */
void rank_describe(struct traced_rank *rank);
/* Whether the rank, still running, has made definitions since it was loaded. */
bool rank_has_grown(const struct traced_rank *rank);
void rank_free(struct traced_rank *rank);

/* The table's id for one of the journal's, or ID_NONE when that is no definition of this kind. */
static inline uint32_t rank_definition(const struct traced_rank *rank, uint64_t id, enum definition_kind kind)
{
    if (id >= rank->ids.count || rank->ids.at[id] == ID_NONE)
        return ID_NONE;
    return definitions_get(rank->table, rank->ids.at[id])->kind == kind ? rank->ids.at[id] : ID_NONE;
}

static inline struct clock_reading rank_latest_reading(const struct traced_rank *rank)
{
    return rank->state.latest[rank->state.beat & 1];
}

/* Whether the job was killed, or still runs, with this rank's call and requests on view. */
static inline bool rank_is_unfinished(const struct traced_rank *rank)
{
    return !rank->state.finalized && !rank->state.abandoned;
}

/* Ticks per second, or 0 when the journal does not tell. */
double rank_clock_rate(const struct traced_rank *rank);
/* The offsets to the archive's clock, which has that rate, at the start and at the end. */
void rank_clock_offsets(const struct traced_rank *rank, double rate, struct clock_offset offsets[2]);
uint64_t corrected_time(const struct clock_offset offsets[2], uint64_t time);
