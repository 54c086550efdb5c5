/* A recording's definitions, checked and renumbered densely. Every process holds the same ones.
 * References are indices into these tables, or ID_NONE where the archive gives none or a bad one. */
#pragma once

#include "analyzer/source/call_role.h"
#include "analyzer/support/table.h"
#include "common/events.h"
#include "common/openmp_names.h"
#include "common/string_table.h"

#include <stdlib.h>

enum { MAX_LOCATIONS = 1 << 24, MAX_DEFINITIONS = 1 << 26, DEEPEST_CALL_PATH = 1 << 14 };

/* String 0 is empty, and stands in for any that is missing. */
enum { NO_TEXT = 0 };

/* What an id in an event can refer to. */
enum id_space {
    SPACE_REGION,
    SPACE_CONTEXT,
    SPACE_COMM,   /* to a scope */
    SPACE_WINDOW, /* to a scope */
    SPACE_GROUP,
    SPACE_ATTRIBUTE, /* to an enum tarry_attribute */
    SPACE_PARAMETER, /* to an enum tarry_note */
    SPACE_METRIC,
    SPACE_STRING,
    SPACE_COUNT
};

/* From the archive's ids, which are mostly small and dense, to indices. */
struct id_index {
    TABLE(uint32_t) small; /* index + 1 */
    struct id_map large;
};

static inline uint32_t id_index_get(const struct id_index *index, uint64_t id)
{
    return id < index->small.count ? index->small.at[id] - 1 : id_map_get(&index->large, id);
}

void id_index_put(struct id_index *index, uint64_t id, uint32_t value);
void id_index_free(struct id_index *index);

struct region {
    uint32_t name, file, line;
    enum call_role role;
    enum construct construct;
    uint8_t otf2_role, paradigm;
    bool is_phase;
};

/* Further ones are skipped. */
enum { MAX_COUNTERS = 32, MAX_METRIC_VALUES = ATTRIBUTE_COUNT };

/* What each value of a metric record is: a counter, or ID_NONE. */
struct metric {
    uint32_t count;
    uint32_t counters[MAX_METRIC_VALUES];
};

struct context {
    uint32_t region, parent;
    uint32_t file, line; /* of the call made in `region` */
    /* As in a struct code_place. The module is NO_TEXT for a frame that debug information has named. */
    uint32_t module;
    bool caller_only;
    uint64_t address;
};

struct group {
    size_t first; /* in `members` */
    uint32_t size;
    bool self;        /* stands for whichever rank uses it */
    bool world_peers; /* events name its members by their world ranks */
};

/* A communicator or a window: a set of ranks with its own sequence of collectives. */
struct scope {
    uint32_t groups[2]; /* the second is ID_NONE except for an inter-communicator */
    uint32_t name;
    bool is_window;
};

/* Scope 0 holds all ranks, for MPI_Finalize. */
enum { FINALIZE_SCOPE = 0 };
/* Score-P's attribute for the stream that a call concerns. An event has the location's id in `value`. */
enum { SCOREP_STREAM = ATTRIBUTE_COUNT };
_Static_assert(SCOREP_STREAM < 32, "an event has a bit for each attribute");

/* In place of a scope: OTF2 uses one-sided records for copies to accelerators, and for SHMEM, too. */
#define WINDOW_OUTSIDE_MPI (ID_NONE - 1)

enum location_kind {
    LOCATION_MAIN_THREAD,
    LOCATION_OTHER_THREAD,
    /* Of OpenMP, and so idle outside all regions. No definition says that, since a location may pass to
     * another thread: its owner sets it at the first record of joining another thread's team. */
    LOCATION_WORKER,
    LOCATION_STREAM, /* of a device */
};

struct location {
    uint64_t id; /* names its files */
    uint32_t rank;
    enum location_kind kind;
    uint32_t name; /* of a stream */
};

struct rank {
    uint32_t first_location, end_location; /* the first is the main thread */
    uint32_t first_stream;                 /* the locations from here on are streams */
    uint32_t host;
    uint32_t properties[PROPERTY_COUNT];
};

struct rank_warning {
    uint32_t rank, text;
};

struct definitions {
    char creator[128];
    bool ours;         /* written by Tarry's recorder */
    const char *fault; /* what is wrong with the file, if only a part could be used */
    uint64_t ticks_per_second;
    uint64_t
        latest_plausible_time; /* by the span that an archive declares; a journal has one for each rank */

    struct string_table strings;
    uint32_t team_name, idle_name; /* the strings for a parallel region, and for a worker between two */
    uint32_t stream_idle_name, copy_names[2]; /* those for a copy to the device, and to the host */
    TABLE(struct region) regions;
    TABLE(struct context) contexts; /* a parent precedes its children */
    TABLE(struct group) groups;
    TABLE(uint32_t) members; /* world ranks */
    TABLE(struct scope) scopes;
    bool has_other_paradigms;         /* windows of neither MPI nor a device, or streams of no rank */
    TABLE(struct location) locations; /* threads and streams, by rank */
    uint32_t stream_count;
    TABLE(struct rank) ranks;
    TABLE(struct rank_warning) warnings; /* by rank */
    TABLE(uint32_t) symbol_warnings;     /* texts */
    TABLE(uint32_t) counters;            /* names */
    TABLE(struct metric) metrics;
    struct id_index ids[SPACE_COUNT];
};

void global_definitions_free(struct definitions *definitions);

static inline const char *text_of(const struct definitions *definitions, uint32_t string)
{
    return string_table_text(&definitions->strings, string);
}

/* Of a property that is a whole number; 0 when the rank lacks it. */
static inline uint64_t rank_number(const struct definitions *definitions, const struct rank *rank,
                                   enum tarry_rank_property property)
{
    return strtoull(text_of(definitions, rank->properties[property]), NULL, 10);
}

static inline const struct group *scope_group(const struct definitions *definitions, uint32_t scope, int side)
{
    return &definitions->groups.at[definitions->scopes.at[scope].groups[side]];
}

static inline bool scope_is_inter(const struct definitions *definitions, uint32_t scope)
{
    return definitions->scopes.at[scope].groups[1] != ID_NONE;
}

/* The members of both sides. */
static inline uint32_t scope_size(const struct definitions *definitions, uint32_t scope)
{
    return scope_group(definitions, scope, 0)->size +
           (scope_is_inter(definitions, scope) ? scope_group(definitions, scope, 1)->size : 0);
}

/* Only a corrupt time stamp lies far beyond the length that a recording declares. */
static inline uint64_t latest_plausible_time(const struct definitions *definitions, uint64_t start,
                                             uint64_t length)
{
    const double latest = (double)start + 1000 * ((double)length + (double)definitions->ticks_per_second);
    return latest < 0x1p63 ? (uint64_t)latest : INT64_MAX;
}

/* SPACE_COUNT for a type of field that the analysis does not look up. */
static inline enum id_space space_of(enum field_type type)
{
    return type == FIELD_NOTE      ? SPACE_PARAMETER
           : type == FIELD_REGION  ? SPACE_REGION
           : type == FIELD_CONTEXT ? SPACE_CONTEXT
           : type == FIELD_COMM    ? SPACE_COMM
           : type == FIELD_WINDOW  ? SPACE_WINDOW
           : type == FIELD_GROUP   ? SPACE_GROUP
           : type == FIELD_METRIC  ? SPACE_METRIC
           : type == FIELD_STRING  ? SPACE_STRING
                                   : SPACE_COUNT;
}
