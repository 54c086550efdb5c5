/* What a reader knows of one traced rank. */
#pragma once

#include "common/events.h"
#include "common/journal/definitions.h"
#include "common/journal/job_file.h"
#include "common/journal/layout.h"
#include "common/symbols/stack_table.h"

struct rank_property {
    uint32_t id, value; /* enum tarry_rank_property, and a string */
};

/* What events call a definition. */
struct bound_id {
    uint32_t id;
    enum field_type type; /* FIELD_NUMBER where no field may name it */
};

/* A RANK_SAMPLES record. */
struct stored_samples {
    uint32_t thread;
    size_t offset, size;
};

struct traced_rank {
    uint32_t rank, rank_count;
    const char *folder; /* of its files; NULL when they are missing */
    uint32_t host_file; /* as host_of_rank gives it */
    struct rank_state state;
    struct definition_table *table; /* shared by the ranks of this process */
    VECTOR(uint32_t) ids;           /* in the table, by the journal's id; ID_NONE for a bad definition */
    VECTOR(struct bound_id) bound;  /* by the journal's id */
    VECTOR(struct rank_property) properties;
    VECTOR(struct stored_samples) sample_lists;
    byte_vector sample_bytes; /* padded */
    uint32_t host;
    bool damaged;
};

/* Reads the rank's state, and unless `stacks` is NULL, adds its definitions to the table. */
void rank_load(struct traced_rank *rank, const struct journal_files *files, struct stack_table *stacks);
/* Once the table is numbered: chooses the ids for the rank's events. Without `renumber`, they are OTF2's. */
void rank_bind(struct traced_rank *rank,
               uint32_t (*renumber)(const void *context, enum field_type type, uint32_t otf2_id),
               const void *context);
/* Adds the rank itself, its host, its locations and its properties to the table. `events` is by thread, or
 * NULL; `foreign_calls` is the sum over the threads' states. */
void rank_describe(struct traced_rank *rank, const uint64_t *events, uint64_t foreign_calls);
/* "" when the rank's files are missing. */
void rank_thread_path(const struct traced_rank *rank, uint32_t thread, char path[PATH_MAX]);
/* As journal_read_state. */
bool rank_read_thread_state(const struct traced_rank *rank, uint32_t thread, struct thread_state *state);
/* Whether the rank, still running, has made definitions since it was loaded. */
bool rank_has_grown(const struct traced_rank *rank);
/* `id` is an enum tarry_rank_property. */
void rank_add_property(struct traced_rank *rank, uint32_t id, const char *text);
void rank_free(struct traced_rank *rank);

/* The table's id for one of the journal's, or ID_NONE when that is no definition of this kind. */
static inline uint32_t rank_definition(const struct traced_rank *rank, uint64_t id, enum definition_kind kind)
{
    if (id >= rank->ids.count || rank->ids.at[id] == ID_NONE)
        return ID_NONE;
    return definitions_get(rank->table, rank->ids.at[id])->kind == kind ? rank->ids.at[id] : ID_NONE;
}

/* An id_lookup, whose context is the rank. It gives ID_NONE for a bad id. */
static inline uint32_t rank_lookup(const void *context, enum field_type type, uint64_t id, bool *sound)
{
    const struct traced_rank *rank = context;
    if (id < rank->bound.count && rank->bound.at[id].type == type)
        return rank->bound.at[id].id;
    *sound = false;
    return ID_NONE;
}

static inline uint64_t otf2_location(uint32_t rank, uint32_t thread)
{
    return id_pair(thread, rank);
}

static inline uint32_t thread_of_location(uint64_t otf2_id)
{
    return (uint32_t)(otf2_id >> 32);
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
