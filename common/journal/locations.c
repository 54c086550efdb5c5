#include "common/journal/locations.h"

#include "common/files.h"
#include "common/journal/encoder.h"
#include "common/journal/otf2_guard.h"
#include "common/packing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What must be released when libotf2 jumps out lives here. */
struct rank_writing {
    const struct conversion *conversion;
    struct traced_rank *rank;
    struct archive_clock *clock;
    struct clock_offset offsets[2];
    struct thread_state *threads;
    struct journal_reader reader;
    struct encoder encoder;
};

static bool open_thread(struct rank_writing *writing, uint32_t thread)
{
    const struct traced_rank *rank = writing->rank;
    char path[PATH_MAX] = "";
    if (rank->folder)
        format_path(path, THREAD_FILE, rank->folder, rank->rank, thread);
    journal_close(&writing->reader);
    return journal_open(&writing->reader, path, &writing->threads[thread], sizeof *writing->threads);
}

static void encode_thread(struct rank_writing *writing, uint32_t thread)
{
    struct traced_rank *rank = writing->rank;
    bool sound = open_thread(writing, thread);
    journal_include_totals(&writing->reader, &writing->threads[thread]);
    for (struct record record; sound && journal_next(&writing->reader, &record);)
        sound = encode_event(&writing->encoder, &record);
    rank->foreign_calls += writing->threads[thread].foreign_calls;

    /* The state belongs after the last record, so it is of no use when records were lost. A
     * running rank loses those that need a definition newer than ours. */
    if (!sound || writing->reader.damaged) {
        rank->damaged |= !rank->folder || !rank_has_grown(rank);
        writing->threads[thread].head.version = 0;
        writing->threads[thread].polls.site_count = 0;
    }
    encode_ending(&writing->encoder, writing->threads, thread);
}

static void widen_span(struct rank_writing *writing)
{
    struct archive_clock *clock = writing->clock;
    const uint64_t first = corrected_time(writing->offsets, writing->encoder.first_time);
    const uint64_t last = corrected_time(writing->offsets, writing->encoder.time);
    if (!clock->first || first < clock->first) {
        clock->first = first;
        clock->date = writing->rank->state.start_date;
    }
    if (last > clock->last)
        clock->last = last;
}

static void define_location(struct traced_rank *rank, uint32_t thread, uint64_t events)
{
    char name[32] = "Master thread";
    if (thread)
        snprintf(name, sizeof name, "Thread %u", thread);
    const struct definition location = {DEFINE_LOCATION,
                                        {definitions_add_string(rank->table, name)},
                                        {rank->rank, thread, (uint32_t)events, (uint32_t)(events >> 32)}};
    definitions_add(rank->table, location, NULL, 0);
}

/* A file that cannot be packed stays plain, which serves as well. */
static void pack_events(const struct conversion *conversion, OTF2_LocationRef location)
{
    char path[PATH_MAX];
    if (format_path(path, "%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", conversion->archive, location))
        pack_file(path, &(struct packing){0});
}

static void write_thread(struct rank_writing *writing, OTF2_Archive *archive, uint32_t thread)
{
    const OTF2_LocationRef location = location_of(writing->rank->rank, thread);
    struct encoder *encoder = &writing->encoder;
    *encoder = (struct encoder){.rank = writing->rank,
                                .writer = OTF2_Archive_GetEvtWriter(archive, location),
                                .attributes = encoder->attributes,
                                .open_regions = encoder->open_regions};
    encode_thread(writing, thread);
    uint64_t events;
    OTF2_EvtWriter_GetNumberOfEvents(encoder->writer, &events);
    OTF2_Archive_CloseEvtWriter(archive, encoder->writer);
    if (events)
        widen_span(writing);
    define_location(writing->rank, thread, events);
    if (writing->conversion->compress)
        pack_events(writing->conversion, location);

    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive, location);
    for (const struct clock_offset *offset = writing->offsets; offset < writing->offsets + 2; offset++)
        OTF2_DefWriter_WriteClockOffset(definitions, offset->time, offset->offset, (double)offset->error);
    OTF2_Archive_CloseDefWriter(archive, definitions);
}

static void write_threads(void *context)
{
    struct rank_writing *writing = context;
    const struct traced_rank *rank = writing->rank;
    /* One thread may wait for the requests of another. */
    for (uint32_t thread = 1; rank_is_unfinished(rank) && thread < rank->state.threads; thread++)
        open_thread(writing, thread);

    writing->encoder.attributes = OTF2_AttributeList_New();
    OTF2_Archive *archive = otf2_open_for_writing(writing->conversion->archive, rank->rank_count, false);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t thread = 0; thread < rank->state.threads; thread++)
        write_thread(writing, archive, thread);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_Close(archive);
    OTF2_AttributeList_Delete(writing->encoder.attributes);
}

bool write_locations(const struct conversion *conversion, struct traced_rank *rank,
                     struct archive_clock *clock, struct failure *failure)
{
    struct rank_writing writing = {.conversion = conversion, .rank = rank, .clock = clock};
    writing.reader.descriptor = -1;
    writing.threads = calloc(rank->state.threads, sizeof *writing.threads);
    if (!writing.threads)
        return failed(failure, "out of memory");
    rank_clock_offsets(rank, clock->rate, writing.offsets);
    const bool done = otf2_guarded(write_threads, &writing, failure);
    journal_close(&writing.reader);
    free(writing.encoder.open_regions.at);
    free(writing.threads);
    return done;
}
