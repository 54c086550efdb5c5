#include "recorder/measure/markers.h"

#include "recorder/base/lock.h"
#include "recorder/define.h"
#include "recorder/measure/filter.h"
#include "recorder/recording.h"
#include "recorder/settings.h"

#include <otf2/OTF2_Definitions.h>
#include <stdlib.h>
#include <string.h>

/* A function is throttled once this many calls in a row took less than this on average. */
enum { TRIAL_CALLS = 10000, MAX_NAME_LENGTH = 1024 };
#define TINY_SECONDS 10e-6

static struct filter filter;

void markers_read_settings(void)
{
    if (settings.filter && !filter_load(&filter, settings.filter))
        settings_warn("TARRY_FILTER=%.100s is not used: %s", settings.filter, filter.error);
}

static uint32_t add_marker(struct markers *markers, struct id_map *map, uint64_t key, struct marker marker)
{
    const uint32_t index = (uint32_t)markers->all.count;
    return VECTOR_PUSH(&markers->all, marker) && id_map_put(map, key, index) ? index : ID_NONE;
}

uint32_t marker_of_function(struct markers *markers, uintptr_t address)
{
    uint32_t index = marker_known_function(markers, address);
    if (index != ID_NONE)
        return index;
    struct interruptions before;
    interruptions_hold(&before);
    const uint64_t unloads = callpath_unloads();
    if (unloads != markers->unloads)
        id_map_free(&markers->by_address);
    markers->unloads = unloads;
    index = add_marker(markers, &markers->by_address, address,
                       (struct marker){.kind = MARKER_FUNCTION, .address = address});
    interruptions_allow(&before);
    return index;
}

uint32_t marker_of_name(struct markers *markers, enum marker_kind kind, const char *name, size_t length)
{
    const uint32_t text =
        string_table_add_bytes(&markers->names, name, length < MAX_NAME_LENGTH ? length : MAX_NAME_LENGTH);
    if (text == ID_NONE)
        return ID_NONE;
    const uint32_t known = id_map_get(&markers->by_name, id_pair(kind, text));
    return known != ID_NONE
               ? known
               : add_marker(markers, &markers->by_name, id_pair(kind, text),
                            (struct marker){.kind = kind, .name = string_table_text(&markers->names, text)});
}

static void define_function(struct marker *marker)
{
    struct source_frame frame;
    const char *symbol;
    marker->state = MARKER_IGNORED;
    if (!callpath_name_function(marker->address, &frame, &symbol))
        return;
    const enum filter_verdict verdict =
        filter_judge(&filter, (struct filtered_function){frame.function, symbol, frame.file});
    if (verdict == FILTER_EXCLUDED)
        return;
    marker->state = settings.throttle && verdict != FILTER_NAMED ? MARKER_ON_TRIAL : MARKER_KEPT;
    const struct definition region = {
        DEFINE_REGION,
        {define_string(frame.function), frame.file ? define_string(frame.file) : ID_NONE},
        {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, frame.line}};
    marker->region = define(region, NULL, 0);
}

static void define_mark(struct marker *marker)
{
    const uint32_t flags = marker->kind == MARKER_PHASE ? OTF2_REGION_FLAG_PHASE : OTF2_REGION_FLAG_NONE;
    const struct definition region = {DEFINE_REGION,
                                      {define_string(*marker->name ? marker->name : "(unnamed)"), ID_NONE},
                                      {OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER, 0, flags}};
    marker->region = define(region, NULL, 0);
    marker->state = MARKER_KEPT;
}

void marker_define(struct marker *marker)
{
    if (marker->kind == MARKER_FUNCTION)
        define_function(marker);
    else
        define_mark(marker);
    if (marker->region == ID_NONE)
        marker->state = MARKER_IGNORED;
}

bool marker_count_call(struct marker *marker, uint64_t ticks)
{
    marker->ticks += ticks;
    if (++marker->calls < TRIAL_CALLS)
        return false;
    if ((double)marker->ticks < TRIAL_CALLS * TINY_SECONDS * recording.rate)
        marker->state = MARKER_IGNORED;
    marker->calls = 0;
    marker->ticks = 0;
    return marker->state == MARKER_IGNORED;
}

void markers_free(struct markers *markers)
{
    free(markers->all.at);
    id_map_free(&markers->by_address);
    id_map_free(&markers->by_name);
    string_table_free(&markers->names);
}
