/* What a thread knows of the regions, phases and instrumented functions that it has met. */
#pragma once

#include "common/string_table.h"
#include "recorder/callpath/callpath.h"

enum marker_kind { MARKER_FUNCTION, MARKER_REGION, MARKER_PHASE };

enum marker_state {
    MARKER_NEW,      /* not yet defined in the journal */
    MARKER_ON_TRIAL, /* recorded, unless it proves tiny and hot */
    MARKER_KEPT,
    MARKER_IGNORED, /* filtered or throttled */
};

struct marker {
    enum marker_kind kind;
    enum marker_state state;
    uintptr_t address; /* of a function */
    const char *name;  /* of the others */
    uint32_t region;   /* its definition */
    uint32_t calls;    /* in the current trial */
    uint64_t ticks;
};

/* All zeros is an empty table. */
struct markers {
    VECTOR(struct marker) all;
    struct id_map by_address, by_name;
    struct string_table names;
    uint64_t unloads; /* for which `by_address` holds */
};

/* Loads the file that TARRY_FILTER names. */
void markers_read_settings(void);

/* An index into `all`, or ID_NONE. Allocates nothing. */
static inline uint32_t marker_known_function(const struct markers *markers, uintptr_t address)
{
    return markers->unloads == callpath_unloads() ? id_map_get(&markers->by_address, address) : ID_NONE;
}

/* Both give an index into `all`, or ID_NONE when memory ran out. */
uint32_t marker_of_function(struct markers *markers, uintptr_t address);
uint32_t marker_of_name(struct markers *markers, enum marker_kind kind, const char *name, size_t length);

/* Takes a marker out of MARKER_NEW, while the recording is live. */
void marker_define(struct marker *marker);
/* Counts a call of a function on trial. True when this one gets it throttled. */
bool marker_count_call(struct marker *marker, uint64_t ticks);
void markers_free(struct markers *markers);
