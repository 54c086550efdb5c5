#include "analyzer/source/journal_definitions.h"

#include "common/journal/rank.h"

#include <otf2/OTF2_Definitions.h>

#define ADD(type, id, ...) \
    definition_records_add(records, DEFINES_##type, (struct definition_record){id, {__VA_ARGS__}})

static void add_group(struct definition_records *records, uint32_t self, const struct definition *group,
                      const struct rank_run *runs, size_t size)
{
    const uint32_t first = (uint32_t)records->members.count;
    for (size_t i = 0; i < size / sizeof *runs; i++)
        for (uint32_t step = 0; step < runs[i].count; step++)
            TABLE_PUSH(&records->members, (uint32_t)(runs[i].first + step * runs[i].stride));
    ADD(GROUP, self, first, (uint32_t)records->members.count - first, group_type(group),
        group_paradigm(group));
}

static void add_definition(struct definition_records *records, struct definitions *definitions,
                           const struct definition_table *table, uint32_t id)
{
    const struct definition *definition = definitions_get(table, id);
    const uint32_t self = table->otf2_ids.at[id], *number = definition->numbers;
    uint32_t ref[DEFINITION_PARTS];
    for (size_t i = 0; i < DEFINITION_PARTS; i++)
        ref[i] =
            definition->references[i] == ID_NONE ? ID_NONE : table->otf2_ids.at[definition->references[i]];
    size_t size;
    const void *bytes = definitions_bytes(table, id, &size);
    switch (definition->kind) {
    case DEFINE_STRING:
        definition_records_add_string(records, definitions, self, bytes);
        break;
    case DEFINE_REGION:
        ADD(REGION, self, ref[0], ref[1], number[2], number[0], number[1], number[3]);
        break;
    case DEFINE_GROUP:
        add_group(records, self, definition, bytes, size);
        break;
    case DEFINE_COMM:
        definition_records_add(records, ref[2] == ID_NONE ? DEFINES_COMM : DEFINES_INTER_COMM,
                               (struct definition_record){self, {ref[0], ref[1], ref[2]}});
        break;
    case DEFINE_WINDOW:
        ADD(WINDOW, self, ref[0], ref[1]);
        break;
    case DEFINE_SOURCE:
        ADD(SOURCE_LINE, self, ref[0], number[0]);
        break;
    case DEFINE_CONTEXT:
        ADD(CONTEXT, self, ref[0], ref[1], ref[2]);
        if (ref[3] != ID_NONE)
            ADD(PLACE, self, ref[3], number[0], number[1], number[2]);
        break;
    case DEFINE_HOST:
        ADD(SYSTEM_NODE, self, ref[0]);
        break;
    case DEFINE_RANK:
        ADD(PROCESS, number[0], ref[0], ref[1]);
        break;
    case DEFINE_LOCATION:
        ADD(LOCATION, otf2_location(number[0], number[1]), ref[0], location_type(definition), number[0]);
        break;
    case DEFINE_PROPERTY:
        ADD(PROCESS_PROPERTY, number[0], ref[0], ref[1]);
        break;
    case DEFINE_COUNTER:
        ADD(METRIC_MEMBER, self, ref[0], OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64);
        ADD(METRIC_CLASS, self, (uint32_t)records->members.count, 1, OTF2_METRIC_SYNCHRONOUS);
        TABLE_PUSH(&records->members, self);
        break;
    default:
        break;
    }
}

void records_of_table(struct definition_records *records, struct definitions *definitions,
                      const struct definition_table *table, uint32_t rank_count)
{
    ADD(GROUP, 0, 0, rank_count, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        TABLE_PUSH(&records->members, otf2_location(rank, 0));
    for (uint32_t id = 0; id < definitions_count(table); id++)
        add_definition(records, definitions, table, id);
}
