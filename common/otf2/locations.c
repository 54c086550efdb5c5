#include "common/otf2/locations.h"

#include "common/files.h"
#include "common/journal/thread_events.h"
#include "common/otf2/event_writer.h"
#include "common/otf2/guard.h"
#include "common/otf2/totals_notes.h"
#include "common/packing.h"

#include <inttypes.h>
#include <stdlib.h>

/* What must be released when libotf2 jumps out lives here. */
struct rank_writing {
    const struct conversion *conversion;
    struct traced_rank *rank;
    struct archive_clock *clock;
    struct clock_offset offsets[2];
    struct thread_events events;
    struct event_writer writer;
    uint64_t *counts; /* of events, by thread */
    uint64_t foreign_calls;
};

static void write_events(struct rank_writing *writing, uint32_t thread)
{
    struct thread_events *events = &writing->events;
    thread_events_open(events, thread);
    writing->foreign_calls += events->states[thread].foreign_calls;
    while (thread_events_read(events))
        for (const struct event *event = events->batch.at; event < events->batch.at + events->batch.count;
             event++)
            if (event->kind == EVENT_TOTALS)
                totals_to_notes(&events->totals, write_event, &writing->writer);
            else
                write_event(&writing->writer, event);
    writing->rank->damaged |= events->damaged;
}

static void widen_span(struct rank_writing *writing)
{
    struct archive_clock *clock = writing->clock;
    const uint64_t first = corrected_time(writing->offsets, writing->events.first_time);
    const uint64_t last = corrected_time(writing->offsets, writing->events.time);
    if (!clock->first || first < clock->first) {
        clock->first = first;
        clock->date = writing->rank->state.start_date;
    }
    if (last > clock->last)
        clock->last = last;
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
    const OTF2_LocationRef location = otf2_location(writing->rank->rank, thread);
    writing->writer.location = OTF2_Archive_GetEvtWriter(archive, location);
    write_events(writing, thread);
    OTF2_EvtWriter_GetNumberOfEvents(writing->writer.location, &writing->counts[thread]);
    OTF2_Archive_CloseEvtWriter(archive, writing->writer.location);
    if (writing->counts[thread])
        widen_span(writing);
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
    writing->writer.attributes = OTF2_AttributeList_New();
    OTF2_Archive *archive = otf2_open_for_writing(writing->conversion->archive, rank->rank_count, false);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t thread = 0; thread < rank->state.threads; thread++)
        write_thread(writing, archive, thread);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_Close(archive);
    OTF2_AttributeList_Delete(writing->writer.attributes);
}

bool write_locations(const struct conversion *conversion, struct traced_rank *rank,
                     struct archive_clock *clock, struct failure *failure)
{
    struct rank_writing writing = {.conversion = conversion, .rank = rank, .clock = clock};
    writing.counts = calloc(rank->state.threads, sizeof *writing.counts);
    rank_bind(rank, NULL, NULL);
    rank_clock_offsets(rank, clock->rate, writing.offsets);
    const bool done = writing.counts && thread_events_start(&writing.events, rank)
                          ? otf2_guarded(write_threads, &writing, failure)
                          : failed(failure, "out of memory");
    thread_events_free(&writing.events);
    rank_describe(rank, writing.counts, writing.foreign_calls);
    free(writing.counts);
    return done;
}
