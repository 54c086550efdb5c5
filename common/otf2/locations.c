#include "common/otf2/locations.h"

#include "common/files.h"
#include "common/journal/thread_events.h"
#include "common/otf2/event_writer.h"
#include "common/otf2/guard.h"
#include "common/otf2/totals_notes.h"
#include "common/packing.h"

#include <errno.h>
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
    struct failure *failure;
};

static void write_events(struct rank_writing *writing, uint32_t thread)
{
    struct thread_events *events = &writing->events;
    thread_events_open(events, thread);
    writing->foreign_calls += events->states[thread].foreign_calls;
    while (!writing->writer.error && thread_events_read(events))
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

static bool write_event_file(struct rank_writing *writing, uint32_t thread, OTF2_LocationRef location)
{
    char path[PATH_MAX];
    format_path(path, "%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", writing->conversion->archive, location);
    if (event_writer_open(&writing->writer, path))
        write_events(writing, thread);
    if (!event_writer_close(&writing->writer))
        return failed(writing->failure, "%s", strerror(errno));
    writing->counts[thread] = writing->writer.count;
    if (writing->counts[thread])
        widen_span(writing);
    /* A file that cannot be packed stays plain, which serves as well. */
    if (writing->conversion->compress)
        pack_file(path, &(struct packing){0});
    return true;
}

static void write_clock_offsets(const struct rank_writing *writing, OTF2_Archive *archive,
                                OTF2_LocationRef location)
{
    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(archive, location);
    for (const struct clock_offset *offset = writing->offsets; offset < writing->offsets + 2; offset++)
        OTF2_DefWriter_WriteClockOffset(definitions, offset->time, offset->offset, (double)offset->error);
    OTF2_Archive_CloseDefWriter(archive, definitions);
}

static void write_threads(void *context)
{
    struct rank_writing *writing = context;
    const struct traced_rank *rank = writing->rank;
    OTF2_Archive *archive = otf2_open_for_writing(writing->conversion->archive, rank->rank_count, false);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t thread = 0;
         thread < rank->state.threads && write_event_file(writing, thread, otf2_location(rank->rank, thread));
         thread++)
        write_clock_offsets(writing, archive, otf2_location(rank->rank, thread));
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_Close(archive);
}

bool write_locations(const struct conversion *conversion, struct traced_rank *rank,
                     struct archive_clock *clock, struct failure *failure)
{
    struct rank_writing writing = {
        .conversion = conversion, .rank = rank, .clock = clock, .failure = failure};
    writing.counts = calloc(rank->state.threads, sizeof *writing.counts);
    rank_bind(rank, NULL, NULL);
    rank_clock_offsets(rank, clock->rate, writing.offsets);
    const bool done = writing.counts && thread_events_start(&writing.events, rank)
                          ? otf2_guarded(write_threads, &writing, failure) && !writing.writer.error
                          : failed(failure, "out of memory");
    thread_events_free(&writing.events);
    rank_describe(rank, writing.counts, writing.foreign_calls);
    free(writing.counts);
    return done;
}
