/* The global definition file as written, for definitions.c to resolve: archives may refer to a definition
 * before they give it. */
#pragma once

#include "analyzer/source/definitions.h"

/* The values are OTF2's record types. */
enum definition_type {
    DEFINES_CLOCK = 5,
    DEFINES_STRING = 10,
    DEFINES_ATTRIBUTE = 11,
    DEFINES_SYSTEM_NODE = 12,
    DEFINES_PROCESS = 13,
    DEFINES_LOCATION = 14,
    DEFINES_REGION = 15,
    DEFINES_GROUP = 18,
    DEFINES_METRIC_MEMBER = 19,
    DEFINES_METRIC_CLASS = 20,
    DEFINES_COMM = 22,
    DEFINES_PARAMETER = 23,
    DEFINES_WINDOW = 24,
    DEFINES_PROCESS_PROPERTY = 28,
    DEFINES_SOURCE_LINE = 33,
    DEFINES_CONTEXT = 34,
    DEFINES_CONTEXT_PROPERTY = 35,
    DEFINES_INTER_COMM = 43,
    DEFINES_PLACE, /* not OTF2's: a journal's form of all the properties of a context */
    DEFINITION_TYPES
};

/* The fields that the analysis uses. Each type's order is in definition_records.c. */
struct definition_record {
    uint64_t id;
    uint32_t fields[6];
};

struct definition_records {
    TABLE(struct definition_record) of[DEFINITION_TYPES];
    struct id_index by_id[DEFINITION_TYPES]; /* of equal ids, the last; for strings, into the string table */
    TABLE(uint64_t) members;
};

/* These two are for the sources. */
void definition_records_add_string(struct definition_records *records, struct definitions *definitions,
                                   uint32_t id, const char *text);
void definition_records_add(struct definition_records *records, enum definition_type type,
                            struct definition_record record);
/* From an OTF2 file. Also sets the clock, the strings and the fault of `definitions`. */
bool definition_records_read(struct definition_records *records, struct definitions *definitions,
                             const char *path, size_t chunk_size);
/* `file` is for messages. Here as above, a failure goes to fail_later. */
bool definitions_resolve(struct definitions *definitions, const struct definition_records *records,
                         const char *file);
void definition_records_free(struct definition_records *records);

void resolve_metrics(struct definitions *definitions, const struct definition_records *records);

/* NULL when there is none. */
static inline const struct definition_record *definition_find(const struct definition_records *records,
                                                              enum definition_type type, uint64_t id)
{
    const uint32_t index = id_index_get(&records->by_id[type], id);
    return index == ID_NONE ? NULL : &records->of[type].at[index];
}

static inline uint32_t definition_text(const struct definition_records *records, uint32_t string_id)
{
    const uint32_t text = id_index_get(&records->by_id[DEFINES_STRING], string_id);
    return text == ID_NONE ? NO_TEXT : text;
}

enum { FIELD_NAME };
enum { PROCESS_NODE = 1, PROCESS_CREATOR };
enum { LOCATION_TYPE = 1, LOCATION_PROCESS };
enum { REGION_FILE = 1, REGION_LINE, REGION_ROLE, REGION_PARADIGM, REGION_FLAGS };
enum { GROUP_FIRST, GROUP_SIZE, GROUP_TYPE, GROUP_PARADIGM, GROUP_FLAGS };
enum { MEMBER_MODE = 1, MEMBER_TYPE };
enum { CLASS_OCCURRENCE = 2 }; /* after its members, as a group has them */
enum { COMM_GROUP = 1, COMM_REMOTE_GROUP };
enum { WINDOW_COMM = 1 };
enum { PROCESS_PROPERTY_VALUE = 1 };
enum { SOURCE_FILE, SOURCE_LINE };
enum { CONTEXT_REGION, CONTEXT_SOURCE, CONTEXT_PARENT };
enum { VALUE_LOW = 1, VALUE_HIGH }; /* of a context's property, and of a place */
enum { PLACE_MODULE, PLACE_CALLER_ONLY = 3 };
