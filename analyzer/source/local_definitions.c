#include "analyzer/source/local_definitions.h"

#include <math.h>
#include <otf2/OTF2_GeneralDefinitions.h>
#include <otf2/OTF2_IdMap.h>

enum { DEFINES_MAPPING = 5, DEFINES_CLOCK_OFFSET = 6 };

static const uint8_t mapping_types[SPACE_COUNT] = {
    [SPACE_REGION] = OTF2_MAPPING_REGION,       [SPACE_CONTEXT] = OTF2_MAPPING_CALLING_CONTEXT,
    [SPACE_COMM] = OTF2_MAPPING_COMM,           [SPACE_WINDOW] = OTF2_MAPPING_RMA_WIN,
    [SPACE_GROUP] = OTF2_MAPPING_GROUP,         [SPACE_ATTRIBUTE] = OTF2_MAPPING_ATTRIBUTE,
    [SPACE_PARAMETER] = OTF2_MAPPING_PARAMETER, [SPACE_METRIC] = OTF2_MAPPING_METRIC,
    [SPACE_STRING] = OTF2_MAPPING_STRING,
};

static void read_mapping(struct local_definitions *local, struct cursor *body)
{
    const uint8_t *known = memchr(mapping_types, cursor_byte(body), SPACE_COUNT);
    if (!known)
        return;
    const size_t space = (size_t)(known - mapping_types);
    const uint64_t count = cursor_number(body);
    const bool sparse = cursor_byte(body) == OTF2_ID_MAP_SPARSE;
    local->mapped[space] = true;
    for (uint64_t i = 0; i < count && !body->failed; i++) {
        const uint64_t id = sparse ? cursor_number(body) : i;
        id_index_put(&local->mappings[space], id, cursor_id(body));
    }
}

bool local_add_offset(struct local_definitions *local, uint64_t time, int64_t offset)
{
    if (local->offsets.count) {
        struct clock_point *previous = TABLE_LAST(&local->offsets);
        if (time <= previous->time)
            return false;
        previous->slope = (double)(int64_t)((uint64_t)offset - (uint64_t)previous->offset) /
                          (double)(time - previous->time);
    }
    TABLE_PUSH(&local->offsets, (struct clock_point){time, offset, 0});
    return true;
}

static void read_clock_offset(struct local_definitions *local, struct cursor *body)
{
    const uint64_t time = cursor_fixed(body, 8);
    if (!local_add_offset(local, time, (int64_t)cursor_number(body)))
        cursor_fail(body);
}

void local_definitions_read(struct local_definitions *local, struct record_file *file)
{
    local_definitions_free(local);
    for (uint8_t type; (type = record_file_next(file));) {
        struct cursor body = cursor_record(&file->cursor);
        if (type == DEFINES_MAPPING)
            read_mapping(local, &body);
        else if (type == DEFINES_CLOCK_OFFSET)
            read_clock_offset(local, &body);
        if (body.failed)
            record_file_reject(file);
    }

    /* As in libotf2, a lone offset is ignored. */
    bool shifts = false;
    TABLE_EACH (offset, &local->offsets)
        shifts |= offset->offset != 0;
    if (local->offsets.count < 2 || !shifts)
        local->offsets.count = 0;
}

void local_definitions_free(struct local_definitions *local)
{
    for (size_t space = 0; space < SPACE_COUNT; space++)
        id_index_free(&local->mappings[space]);
    TABLE_FREE(&local->offsets);
    *local = (struct local_definitions){0};
}

/* Interpolates between the offsets, and extends the first and last line beyond them. */
uint64_t archive_time(struct local_definitions *local, uint64_t time)
{
    while (local->interval + 2 < local->offsets.count && time > local->offsets.at[local->interval + 1].time)
        local->interval++;
    const struct clock_point *from = &local->offsets.at[local->interval];
    const double drift = rint(from->slope * (double)(int64_t)(time - from->time));
    return time + (uint64_t)from->offset + (uint64_t)(fabs(drift) < 0x1p62 ? (int64_t)drift : 0);
}
