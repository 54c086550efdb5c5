/* What a thread can spend time on, named as the report names it. Ids are local to a process until
 * activities_unify. Names and files are strings of the definitions. */
#pragma once

#include "analyzer/source/call_role.h"
#include "analyzer/support/table.h"
#include "common/string_table.h"

enum activity_kind {
    ACTIVITY_UNKNOWN, /* the recording was off, or is damaged */
    ACTIVITY_FLUSH,
    ACTIVITY_CALL, /* of MPI */
    ACTIVITY_REGION,
    ACTIVITY_BETWEEN,
    ACTIVITY_OPENMP,      /* a call of that runtime */
    ACTIVITY_IDLE,        /* a worker between teams */
    ACTIVITY_DEVICE_CALL, /* of a device's runtime, on a thread */
    ACTIVITY_KERNEL,      /* this and the rest are on streams, and have the path and the line of the launch */
    ACTIVITY_COPY,
    ACTIVITY_STREAM_IDLE, /* before that work */
};

/* The same in every process. SUMMED is the stretch that a profile has totals for. */
enum { UNRECORDED, DAMAGED, RECORDER_FLUSH, SUMMED, FIXED_ACTIVITIES };
enum { ROOT_PATH = 0, MAX_ACTIVITIES = 1 << 24 };

struct path {
    uint32_t parent, name;
};

struct source_line {
    uint32_t file, line;
};

struct activity {
    enum activity_kind kind;
    enum call_role role; /* ROLE_USER unless it is a call */
    uint32_t path;
    struct source_line source, source_end;
    uint32_t after, before; /* the functions on either side of ACTIVITY_BETWEEN */
};

static inline bool computes(const struct activity *activity)
{
    return activity->kind == ACTIVITY_BETWEEN || activity->kind == ACTIVITY_REGION;
}

static inline bool is_on_stream(const struct activity *activity)
{
    return activity->kind >= ACTIVITY_KERNEL;
}

static inline bool is_device_work(const struct activity *activity)
{
    return activity->kind == ACTIVITY_KERNEL || activity->kind == ACTIVITY_COPY;
}

/* Summed over all threads, once the trace is loaded. */
struct activity_counts {
    uint64_t entries; /* of a region */
    uint64_t bytes_sent, bytes_received;
    uint64_t polls, poll_runs, poll_ticks;
};

struct activities {
    TABLE(struct path) paths; /* a parent precedes its children */
    TABLE(struct activity) all;
    TABLE(struct activity_counts) counts;
    struct id_map path_ids;
    struct string_table activity_ids;
};

/* The key's number in a map that numbers its keys from 0. A new key gets the next one. */
static inline uint32_t index_for(struct id_map *indices, uint64_t key)
{
    uint32_t index = id_map_get(indices, key);
    if (index == ID_NONE) {
        index = (uint32_t)indices->count;
        require_memory(id_map_put(indices, key, index));
    }
    return index;
}

void activities_start(struct activities *activities);
void activities_free(struct activities *activities);

uint32_t path_intern(struct activities *activities, uint32_t parent, uint32_t name);
uint32_t activity_intern(struct activities *activities, struct activity activity);

/* The same for calls of one function from one line, whatever led there. */
uint64_t call_site_key(const struct activities *activities, uint32_t id);

/* Collective. Gives every process the same tables, and `renumbered` this process's new id for each old one.
 * Nothing can be interned afterwards. */
void activities_unify(struct activities *activities, id_table *renumbered);
