#include "analyzer/source/anchor.h"
#include "analyzer/source/definition_records.h"
#include "analyzer/source/otf2_events.h"
#include "analyzer/source/source.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "common/files.h"
#include "common/min_max.h"
#include "common/packed_reader.h"

#include <inttypes.h>

/* Opening a location costs about as much as reading this many bytes. */
enum { BATCH = 64, LOCATION_COST = 4096 };

struct archive_source {
    struct source source;
    struct anchor anchor;
    bool has_local_definitions;
    uint32_t location;
    struct event_reader reader;
    struct event batch[BATCH];
};

static void location_path(const struct archive_source *archive, size_t location, const char *extension,
                          char path[PATH_MAX])
{
    format_path(path, "%s/%" PRIu64 ".%s", archive->anchor.stem,
                archive->source.definitions->locations.at[location].id, extension);
}

static void weigh(struct source *source, uint64_t *by_rank)
{
    const struct definitions *definitions = source->definitions;
    for (size_t location = process_index(); location < definitions->locations.count;
         location += process_count()) {
        char path[PATH_MAX];
        uint64_t size = 0;
        location_path((struct archive_source *)source, location, "evt", path);
        packed_plain_size(path, &size);
        by_rank[definitions->locations.at[location].rank] += LOCATION_COST + min_u64(size, UINT64_C(1) << 38);
    }
}

/* Local definitions are optional in OTF2, but a recorder writes them for every location or for none. */
static bool take_ranks(struct source *source, uint32_t first, uint32_t end)
{
    (void)first, (void)end;
    struct archive_source *archive = (struct archive_source *)source;
    const struct definitions *definitions = source->definitions;
    bool any = definitions->ours || strncmp(definitions->creator, "Score-P", 7) == 0;
    for (size_t location = process_index(); !any && location < definitions->locations.count;
         location += process_count()) {
        char path[PATH_MAX];
        location_path(archive, location, "def", path);
        any = packed_plain_size(path, &(uint64_t){0});
    }
    archive->has_local_definitions = all_reduce_one(REDUCE_OR, any);
    return true;
}

static void note_damage(struct archive_source *archive, enum source_damage damage, const char *extension)
{
    if (!archive->reader.file.fault)
        return;
    archive->source.damage = damage;
    snprintf(archive->source.fault, sizeof archive->source.fault, "%" PRIu64 ".%s %s",
             archive->source.definitions->locations.at[archive->location].id, extension,
             archive->reader.file.fault);
}

static void open_location(struct source *source, uint32_t location)
{
    struct archive_source *archive = (struct archive_source *)source;
    struct event_reader *reader = &archive->reader;
    char path[PATH_MAX];
    archive->location = location;
    reader->is_stream = source->definitions->locations.at[location].kind == LOCATION_STREAM;
    source->damage = SOURCE_WHOLE;
    source->events = reader->time = reader->count = 0;
    record_file_close(&reader->file);
    if (archive->has_local_definitions) {
        location_path(archive, location, "def", path);
        record_file_open(&reader->file, path, archive->anchor.definition_chunk);
        local_definitions_read(&reader->local, &reader->file);
        note_damage(archive, DAMAGED_DEFINITION_FILE, "def");
        record_file_close(&reader->file);
    }
    location_path(archive, location, "evt", path);
    record_file_open(&reader->file, path, archive->anchor.event_chunk);
    note_damage(archive, DAMAGED_EVENT_FILE, "evt");
}

/* Without its own definitions, a location's ids and times would be read as those of something else. */
static size_t read_events(struct source *source, struct event **events)
{
    struct archive_source *archive = (struct archive_source *)source;
    if (source->damage)
        return 0;
    const size_t count = event_reader_read(&archive->reader, *events = archive->batch, BATCH);
    source->events += count;
    note_damage(archive, DAMAGED_EVENT_FILE, "evt");
    return count;
}

static void close_archive(struct source *source)
{
    struct archive_source *archive = (struct archive_source *)source;
    record_file_close(&archive->reader.file);
    record_file_free(&archive->reader.file);
    local_definitions_free(&archive->reader.local);
    free(archive);
}

struct source *archive_open(const char *trace, struct definitions *definitions)
{
    static const struct source_format format = {weigh,       take_ranks, open_location,
                                                read_events, NULL,       close_archive};
    struct archive_source *archive = allocate(1, sizeof *archive);
    archive->source.format = &format;
    archive->reader.definitions = archive->source.definitions = definitions;
    struct definition_records records = {0};
    char path[PATH_MAX];
    bool opened = archive_find_anchor(trace, archive->source.path) &&
                  anchor_read(archive->source.path, &archive->anchor);
    memcpy(definitions->creator, archive->anchor.creator, sizeof definitions->creator);
    definitions->ours = archive->anchor.ours;
    format_path(path, "%s.def", archive->anchor.stem);
    opened = opened &&
             definition_records_read(&records, definitions, path, archive->anchor.definition_chunk) &&
             definitions_resolve(definitions, &records, path);
    definition_records_free(&records);
    archive->source.latest_plausible_time = definitions->latest_plausible_time;
    archive->source.rank_count = (uint32_t)definitions->ranks.count;
    if (opened)
        return &archive->source;
    free(archive);
    return NULL;
}
