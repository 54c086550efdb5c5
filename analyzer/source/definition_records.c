#include "analyzer/source/definition_records.h"

#include "analyzer/source/record_file.h"
#include "analyzer/support/parallel.h"

#include <otf2/OTF2_Definitions.h>
#include <stdio.h>

/* What follows a record's id: `n` a number and `b` a byte to keep, `N` and `B` ones to skip. What follows a
 * `|` was added by a later OTF2, and may be absent. */
static const char *const layouts[DEFINITION_TYPES] = {
    [DEFINES_ATTRIBUTE] = "n",         [DEFINES_SYSTEM_NODE] = "n",      [DEFINES_PROCESS] = "nBn|n",
    [DEFINES_LOCATION] = "nbNn",       [DEFINES_REGION] = "nNBnnN|Nbbn", [DEFINES_COMM] = "nn",
    [DEFINES_PARAMETER] = "n",         [DEFINES_WINDOW] = "nn",          [DEFINES_PROCESS_PROPERTY] = "nn",
    [DEFINES_SOURCE_LINE] = "nn",      [DEFINES_CONTEXT] = "nnn",        [DEFINES_INTER_COMM] = "nnn",
    [DEFINES_METRIC_MEMBER] = "nNBbb",
};

static void read_fields(struct cursor *body, const char *layout, uint32_t *field)
{
    for (; *layout && (*layout != '|' || cursor_left(body)); layout++) {
        if (*layout == '|')
            continue;
        const uint32_t value = *layout == 'b' || *layout == 'B' ? cursor_byte(body) : cursor_id(body);
        if (*layout == 'n' || *layout == 'b')
            *field++ = value;
    }
}

static void read_group(struct definition_records *records, struct cursor *body, uint32_t *fields)
{
    cursor_number(body); /* the name */
    cursor_byte(body);   /* the type, as OTF2 1.1 had it */
    fields[GROUP_FIRST] = (uint32_t)records->members.count;
    fields[GROUP_SIZE] = cursor_id(body);
    for (uint32_t i = 0; i < fields[GROUP_SIZE] && !body->failed; i++)
        TABLE_PUSH(&records->members, cursor_number(body));
    read_fields(body, "|bbn", &fields[GROUP_TYPE]);
}

static void read_metric_class(struct definition_records *records, struct cursor *body, uint32_t *fields)
{
    fields[GROUP_FIRST] = (uint32_t)records->members.count;
    fields[GROUP_SIZE] = cursor_byte(body);
    for (uint32_t i = 0; i < fields[GROUP_SIZE]; i++)
        TABLE_PUSH(&records->members, cursor_id(body));
    fields[CLASS_OCCURRENCE] = cursor_byte(body);
}

/* Tarry's own have one of these two types. */
static void read_context_property(struct definition_records *records, struct cursor *body)
{
    const uint32_t context = cursor_id(body), name = cursor_id(body);
    const uint8_t type = cursor_byte(body);
    if (type != OTF2_TYPE_STRING && type != OTF2_TYPE_UINT64)
        return;
    const uint64_t value = cursor_number(body);
    if (!body->failed)
        definition_records_add(
            records, DEFINES_CONTEXT_PROPERTY,
            (struct definition_record){context, {name, (uint32_t)value, (uint32_t)(value >> 32)}});
}

static void read_clock(struct definitions *definitions, struct cursor *body)
{
    definitions->ticks_per_second = cursor_number(body);
    const uint64_t start = cursor_number(body);
    definitions->latest_plausible_time = latest_plausible_time(definitions, start, cursor_number(body));
}

void definition_records_add_string(struct definition_records *records, struct definitions *definitions,
                                   uint32_t id, const char *text)
{
    const uint32_t string = string_table_add(&definitions->strings, text);
    require_memory(string != ID_NONE);
    id_index_put(&records->by_id[DEFINES_STRING], id, string);
}

void definition_records_add(struct definition_records *records, enum definition_type type,
                            struct definition_record record)
{
    id_index_put(&records->by_id[type], record.id, (uint32_t)records->of[type].count);
    TABLE_PUSH(&records->of[type], record);
}

static void read_record(struct definition_records *records, struct definitions *definitions, uint8_t type,
                        struct cursor *body)
{
    if (type == DEFINES_CLOCK) {
        read_clock(definitions, body);
    } else if (type == DEFINES_STRING) {
        const uint32_t id = cursor_id(body);
        definition_records_add_string(records, definitions, id, cursor_string(body));
    } else if (type == DEFINES_CONTEXT_PROPERTY) {
        read_context_property(records, body);
    } else if (type == DEFINES_GROUP || type == DEFINES_METRIC_CLASS ||
               (type < DEFINITION_TYPES && layouts[type])) {
        struct definition_record record = {.id = cursor_number(body)};
        if (type == DEFINES_GROUP)
            read_group(records, body, record.fields);
        else if (type == DEFINES_METRIC_CLASS)
            read_metric_class(records, body, record.fields);
        else
            read_fields(body, layouts[type], record.fields);
        if (!body->failed)
            definition_records_add(records, type, record);
    }
}

bool definition_records_read(struct definition_records *records, struct definitions *definitions,
                             const char *path, size_t chunk_size)
{
    struct record_file file = {0};
    record_file_open(&file, path, chunk_size);
    size_t count = 0;
    bool within_limits = true;
    for (uint8_t type; within_limits && (type = record_file_next(&file));) {
        struct cursor body = cursor_record(&file.cursor);
        read_record(records, definitions, type, &body);
        if (body.failed)
            record_file_reject(&file);
        within_limits = ++count <= MAX_DEFINITIONS && records->members.count < INT32_MAX &&
                        records->of[DEFINES_LOCATION].count <= MAX_LOCATIONS;
    }
    definitions->fault = file.fault;
    record_file_close(&file);
    record_file_free(&file);

    if (!within_limits)
        return fail_later("%s is beyond Tarry's limits of %d threads, %d definitions and 2^31 group members",
                          path, MAX_LOCATIONS, MAX_DEFINITIONS);
    return true;
}

void definition_records_free(struct definition_records *records)
{
    for (size_t type = 0; type < DEFINITION_TYPES; type++) {
        TABLE_FREE(&records->of[type]);
        id_index_free(&records->by_id[type]);
    }
    TABLE_FREE(&records->members);
}
