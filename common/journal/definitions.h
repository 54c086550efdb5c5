/* Definitions of every kind have one shape and one run of ids, so that one routine unifies them all. Two are
 * the same when they are equal in every part. */
#pragma once

#include "common/parallel/processes.h"
#include "common/string_table.h"

#include <otf2/OTF2_Definitions.h>

/* New kinds go last.       references                            numbers                 bytes */
enum definition_kind {
    DEFINE_STRING,  /*                                                                  the text */
    DEFINE_REGION,  /* name, file?                           role, paradigm, line, flags */
    DEFINE_GROUP,   /*                                       a device's paradigm, type   struct rank_run[] */
    DEFINE_COMM,    /* name, group, second group?, parent?   sequence, tag */
    DEFINE_WINDOW,  /* name, communicator                    sequence */
    DEFINE_IO_FILE, /* name */
    DEFINE_IO_HANDLE, /* name, file, communicator? */
    DEFINE_STACK, /*                                       what callpath_capture gave; becomes a context */
    /* A reader makes the rest. */
    DEFINE_SOURCE,   /* file                                   line */
    DEFINE_CONTEXT,  /* region, source?, parent?, module?     address (low, high), caller only */
    DEFINE_HOST,     /* name */
    DEFINE_RANK,     /* name, host                             rank */
    DEFINE_LOCATION, /* name, stream?                          rank, thread, events (low, high) */
    DEFINE_PROPERTY, /* name, value                            rank */
    DEFINE_COUNTER,  /* name, unit                             1 if from PAPI; made by the recorder */
    DEFINE_STREAM,   /* name                                   thread, paradigm; by the recorder */
    DEFINITION_KIND_COUNT
};

enum { DEFINITION_PARTS = 4, MAX_STRING_SIZE = 1 << 16 };

struct definition {
    uint32_t kind;
    uint32_t references[DEFINITION_PARTS]; /* ID_NONE where optional; those beyond the kind's are ignored */
    uint32_t numbers[DEFINITION_PARTS];
};

enum { DEFINITION_FIELDS = 2 + 2 * DEFINITION_PARTS };

/* Those of its record, which has `size` bytes. */
static inline void definition_fields(const struct definition *definition, size_t size,
                                     uint64_t fields[DEFINITION_FIELDS])
{
    fields[0] = definition->kind;
    for (size_t i = 0; i < DEFINITION_PARTS; i++) {
        fields[1 + i] = definition->references[i];
        fields[1 + DEFINITION_PARTS + i] = definition->numbers[i];
    }
    fields[DEFINITION_FIELDS - 1] = size;
}

static inline OTF2_LocationType location_type(const struct definition *location)
{
    return location->references[1] == ID_NONE ? OTF2_LOCATION_TYPE_CPU_THREAD
                                              : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

/* A device's groups list no members: one stands for all streams of its paradigm, and one for whichever uses
 * it. */
static inline OTF2_GroupType group_type(const struct definition *group)
{
    return group->numbers[0] ? (OTF2_GroupType)group->numbers[1] : OTF2_GROUP_TYPE_COMM_GROUP;
}

static inline OTF2_Paradigm group_paradigm(const struct definition *group)
{
    return group->numbers[0] ? (OTF2_Paradigm)group->numbers[0] : OTF2_PARADIGM_MPI;
}

/* The ranks first, first + stride, ... of MPI_COMM_WORLD. The stride wraps around, so it can count down. */
struct rank_run {
    uint32_t first, stride, count;
};

/* All zeros is an empty table. */
struct definition_table {
    struct string_table entries;
    VECTOR(uint32_t) otf2_ids; /* by id, once numbered */
    bool out_of_memory;
};

/* ID_NONE when a reference is missing or of the wrong kind, or when memory ran out. */
uint32_t definitions_add(struct definition_table *table, struct definition definition, const void *bytes,
                         size_t size);
/* Cuts a text that is too long. */
uint32_t definitions_add_string(struct definition_table *table, const char *text);

static inline size_t definitions_count(const struct definition_table *table)
{
    return table->entries.strings.count;
}

static inline const struct definition *definitions_get(const struct definition_table *table, uint32_t id)
{
    return (const struct definition *)table->entries.strings.at[id].bytes;
}

/* They are followed by a NUL. */
static inline const void *definitions_bytes(const struct definition_table *table, uint32_t id, size_t *size)
{
    *size = table->entries.strings.at[id].length - sizeof(struct definition);
    return definitions_get(table, id) + 1;
}

/* Collective. Merges all tables into that of process 0 over a tree, and gives every definition its OTF2 id.
 * Ids from an earlier call stay. False when memory ran out, on at least one process. */
bool definitions_unify(struct definition_table *table);
/* Collective. Gives an empty table the root's definitions, numbered. False when memory ran out, on any
 * process. */
bool definitions_copy_to_all(struct definition_table *table, struct definition_table *copy);
void definitions_free(struct definition_table *table);
