/* What the builder's files share. */
#pragma once

#include "common/string_table.h"
#include "tests/builder/builder.h"

#define MUST(condition) ((condition) ? (void)0 : builder_fail(#condition, __FILE__, __LINE__))
#define WRITE_EVENT(record, attributes, ...) \
    MUST(OTF2_EvtWriter_##record(event_writer(), attributes, __VA_ARGS__) == OTF2_SUCCESS)

_Noreturn void builder_fail(const char *condition, const char *file, int line);

struct built_location {
    OTF2_EvtWriter *writer;
    int rank, thread;
    bool is_stream;
    uint64_t events;
    const char *open_call; /* an unfinished one */
};

struct built_epochs {
    uint32_t window, posted, started;
};

struct built_rank {
    bool ended;
    OTF2_StringRef host;
    VECTOR(struct built_epochs) epochs;
};

struct built_group {
    uint64_t *members;
    uint32_t count;
};

struct built_comm {
    uint32_t group, remote_group; /* the second is 0 except for inter-communicators */
};

struct built_context {
    OTF2_RegionRef region;
    OTF2_StringRef file;
    uint32_t line, parent;
};

struct built_property {
    int rank;
    OTF2_StringRef name, value;
};

extern struct builder {
    struct trace_options options;
    OTF2_Archive *archive;
    OTF2_AttributeList *attributes; /* libotf2 empties it with each record that takes it */
    int64_t latest;
    size_t current;
    struct built_rank *ranks;
    struct string_table strings, regions, paths;
    VECTOR(struct built_location) locations;
    VECTOR(struct built_group) groups;
    VECTOR(struct built_comm) comms;
    VECTOR(uint32_t) windows; /* their communicators */
    VECTOR(struct built_context) contexts;
    VECTOR(struct built_property) properties;
    VECTOR(struct call) requests; /* the call that started each, by id less one */
    bool has_streams;
    void (*more_definitions)(OTF2_GlobalDefWriter *);
} builder;

static inline struct built_location *current_location(void)
{
    return &builder.locations.at[builder.current];
}

/* Numbered as Score-P does. */
static inline OTF2_LocationRef location_id(const struct built_location *location)
{
    return id_pair((uint32_t)location->thread, (uint32_t)location->rank);
}

/* The list of locations takes the first id. */
static inline OTF2_GroupRef group_id(uint32_t group)
{
    return group + 1;
}

/* Beyond those of any test. */
enum { DEVICE_WINDOW = 1000, STREAM_ATTRIBUTE = 100, FIRST_STREAM = 50 };

void write_definitions(void);
