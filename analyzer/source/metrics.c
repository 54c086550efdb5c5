/* Finds the metrics that are counters: whole numbers that only grow, read on the thread itself. */
#include "analyzer/source/definition_records.h"

#include <otf2/OTF2_Definitions.h>

static uint32_t counter_of(struct definitions *definitions, const struct definition_records *records,
                           uint64_t id)
{
    const struct definition_record *member = definition_find(records, DEFINES_METRIC_MEMBER, id);
    if (!member || member->fields[MEMBER_MODE] != OTF2_METRIC_ACCUMULATED_START ||
        (member->fields[MEMBER_TYPE] != OTF2_TYPE_UINT64 && member->fields[MEMBER_TYPE] != OTF2_TYPE_INT64))
        return ID_NONE;
    const uint32_t name = definition_text(records, member->fields[FIELD_NAME]);
    for (uint32_t counter = 0; counter < definitions->counters.count; counter++)
        if (definitions->counters.at[counter] == name)
            return counter;
    if (definitions->counters.count == MAX_COUNTERS)
        return ID_NONE;
    TABLE_PUSH(&definitions->counters, name);
    return (uint32_t)definitions->counters.count - 1;
}

void resolve_metrics(struct definitions *definitions, const struct definition_records *records)
{
    TABLE_EACH (record, &records->of[DEFINES_METRIC_CLASS]) {
        if (record->fields[CLASS_OCCURRENCE] == OTF2_METRIC_ASYNCHRONOUS)
            continue;
        struct metric metric = {0};
        for (; metric.count < record->fields[GROUP_SIZE] && metric.count < MAX_METRIC_VALUES; metric.count++)
            metric.counters[metric.count] = counter_of(
                definitions, records, records->members.at[record->fields[GROUP_FIRST] + metric.count]);
        id_index_put(&definitions->ids[SPACE_METRIC], record->id, (uint32_t)definitions->metrics.count);
        TABLE_PUSH(&definitions->metrics, metric);
    }
}
