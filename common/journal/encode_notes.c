/* The records that stand for Tarry's additions to OTF2. */
#include "common/journal/encoder.h"

static bool translate_reference(const struct traced_rank *rank, uint64_t id, enum definition_kind kind,
                                uint32_t *otf2_id)
{
    const uint32_t definition = rank_definition(rank, id, kind);
    if (definition != ID_NONE)
        *otf2_id = rank->table->otf2_ids.at[definition];
    return definition != ID_NONE;
}

static bool translate_value(const struct traced_rank *rank, OTF2_Type type, uint64_t number,
                            OTF2_AttributeValue *value)
{
    switch (type) {
    case OTF2_TYPE_CALLING_CONTEXT:
        return translate_reference(rank, number, DEFINE_CONTEXT, &value->callingContextRef);
    case OTF2_TYPE_COMM:
        return translate_reference(rank, number, DEFINE_COMM, &value->commRef);
    case OTF2_TYPE_RMA_WIN:
        return translate_reference(rank, number, DEFINE_WINDOW, &value->rmaWinRef);
    case OTF2_TYPE_GROUP:
        return translate_reference(rank, number, DEFINE_GROUP, &value->groupRef);
    case OTF2_TYPE_REGION:
        return translate_reference(rank, number, DEFINE_REGION, &value->regionRef);
    case OTF2_TYPE_UINT8:
        value->uint8 = (uint8_t)number;
        return true;
    case OTF2_TYPE_UINT32:
        value->uint32 = (uint32_t)number;
        return true;
    default:
        value->uint64 = number;
        return true;
    }
}

bool encode_attribute(struct encoder *encoder, uint64_t attribute, uint64_t value)
{
#define ATTRIBUTE_TYPE(id, name, type) type,
    static const OTF2_Type types[] = {TARRY_ATTRIBUTES(ATTRIBUTE_TYPE)};
    OTF2_AttributeValue typed = {0};
    if (attribute >= ATTRIBUTE_COUNT ||
        OTF2_AttributeList_TestAttributeByID(encoder->attributes, attribute) ||
        !translate_value(encoder->rank, types[attribute], value, &typed))
        return false;
    OTF2_AttributeList_AddAttribute(encoder->attributes, attribute, types[attribute], typed);
    return true;
}

/* ID_NONE when the world rank is no member. */
static uint32_t place_in_group(const struct definition_table *table, uint32_t group, uint32_t world_rank)
{
    size_t size;
    const struct rank_run *runs = definitions_bytes(table, group, &size);
    uint32_t before = 0;
    for (size_t i = 0; i < size / sizeof *runs; before += runs[i++].count) {
        const int64_t distance = (int64_t)world_rank - runs[i].first;
        const int64_t stride = (int32_t)runs[i].stride;
        const int64_t steps = stride ? distance / stride : 0;
        if (steps * stride == distance && steps >= 0 && steps < runs[i].count)
            return before + (uint32_t)steps;
    }
    return ID_NONE;
}

bool encode_group_note(struct encoder *encoder, const struct record *record)
{
    const struct definition_table *table = encoder->rank->table;
    const uint32_t window = rank_definition(encoder->rank, record->fields[2], DEFINE_WINDOW);
    const uint32_t members =
        definitions_get(table, definitions_get(table, window)->references[1])->references[1];
    size_t size;
    const struct rank_run *runs =
        definitions_bytes(table, rank_definition(encoder->rank, record->fields[3], DEFINE_GROUP), &size);
    for (size_t i = 0; i < size / sizeof *runs; i++)
        for (uint32_t step = 0; step < runs[i].count; step++) {
            const uint32_t peer = place_in_group(table, members, runs[i].first + step * runs[i].stride);
            if (peer == ID_NONE || !encode_attribute(encoder, ATTRIBUTE_WINDOW, record->fields[2]) ||
                !encode_attribute(encoder, ATTRIBUTE_PEER, peer) ||
                !ENCODE(encoder, EVENT_NOTE, 0, record->fields[0], record->fields[1]))
                return false;
        }
    return true;
}

/* Each site gets a part of the run's span in proportion to the time inside its polls. */
bool encode_polls(struct encoder *encoder, const struct record *record)
{
    enum { REGION, CALLPATH, COUNT, TICKS };
    const uint64_t start = encoder->time, span = record->fields[0];
    if (span > INT64_MAX - start || record->count % POLL_SITE_FIELDS != 1)
        return false;
    double total = 0, done = 0;
    for (size_t at = 1; at < record->count; at += POLL_SITE_FIELDS)
        total += (double)record->fields[at + TICKS] + 1;
    for (size_t at = 1; at < record->count; at += POLL_SITE_FIELDS) {
        const uint64_t *site = &record->fields[at];
        done += (double)site[TICKS] + 1;
        const uint64_t part = (uint64_t)((double)span * (done / total));
        if (!ENCODE(encoder, EVENT_ENTER, 0, site[REGION], site[CALLPATH]))
            return false;
        encode_attribute(encoder, ATTRIBUTE_POLLS, site[COUNT]);
        encode_attribute(encoder, ATTRIBUTE_POLL_TICKS, site[TICKS]);
        ENCODE(encoder, EVENT_LEAVE, start + (part < span ? part : span), site[REGION]);
    }
    return true;
}
