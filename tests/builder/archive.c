/* Opens and closes the archive, and keeps track of ranks and threads. */
#include "tests/builder/state.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { ORIGIN = 100, EVENT_CHUNK = 1 << 20, DEFINITION_CHUNK = 1 << 18 };

struct builder builder;
static int64_t (*clock_error)(int rank, int64_t time);

void builder_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: cannot build the trace: %s\n", file, line, condition);
    abort();
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static void open_archive(void)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    mallopt(M_MMAP_THRESHOLD, 32 << 20); /* libotf2 allocates a chunk per writer */
    builder.archive =
        OTF2_Archive_Open(builder.options.folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, EVENT_CHUNK,
                          DEFINITION_CHUNK, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    MUST(builder.archive);
    OTF2_Archive_SetFlushCallbacks(builder.archive, &flushing, NULL);
    MUST(OTF2_Archive_SetSerialCollectiveCallbacks(builder.archive) == OTF2_SUCCESS);
    if (!builder.options.foreign) {
        char format[16];
        snprintf(format, sizeof format, "%d", ARCHIVE_FORMAT);
        OTF2_Archive_SetProperty(builder.archive, ARCHIVE_FORMAT_PROPERTY, format, true);
    }
    OTF2_Archive_OpenEvtFiles(builder.archive);
}

static void add_location(int rank, int thread)
{
    struct built_location location = {.rank = rank, .thread = thread};
    location.writer = OTF2_Archive_GetEvtWriter(builder.archive, location_id(&location));
    MUST(location.writer && VECTOR_PUSH(&builder.locations, location));
    builder.current = builder.locations.count - 1;
}

void trace_begin(struct trace_options options)
{
    MUST(!builder.archive && options.ranks > 0);
    options.folder = options.folder ? options.folder : "trace";
    options.unit_ns = options.unit_ns ? options.unit_ns : 1000000;
    builder = (struct builder){.options = options, .attributes = OTF2_AttributeList_New()};
    builder.ranks = calloc((size_t)options.ranks, sizeof *builder.ranks);
    int *world = calloc((size_t)options.ranks, sizeof *world);
    MUST(builder.ranks && world);
    open_archive();
    define_string("");
    for (int rank = 0; rank < options.ranks; rank++) {
        world[rank] = rank;
        add_location(rank, 0);
        set_host("node");
        if (!options.bare)
            CALL(Init, -10, 0);
    }
    define_group(NULL, 0);
    define_window(define_comm(define_group(world, (size_t)options.ranks)));
    free(world);
    on_rank(0);
}

static void release_tables(void)
{
    for (size_t i = 0; i < builder.groups.count; i++)
        free(builder.groups.at[i].members);
    for (int rank = 0; rank < builder.options.ranks; rank++)
        free(builder.ranks[rank].epochs.at);
    string_table_free(&builder.strings);
    string_table_free(&builder.regions);
    string_table_free(&builder.paths);
    OTF2_AttributeList_Delete(builder.attributes);
    free(builder.ranks);
    free(builder.locations.at);
    free(builder.groups.at);
    free(builder.comms.at);
    free(builder.windows.at);
    free(builder.contexts.at);
    free(builder.properties.at);
    free(builder.requests.at);
    builder = (struct builder){.options = builder.options};
}

void trace_end(void)
{
    if (!builder.archive)
        return;
    const int64_t end = builder.latest + 10;
    for (int rank = 0; rank < builder.options.ranks && !builder.options.bare; rank++) {
        on_rank(rank);
        if (!builder.ranks[rank].ended)
            CALL(Finalize, end, end + 1);
    }
    OTF2_Archive_OpenDefFiles(builder.archive);
    for (size_t i = 0; i < builder.locations.count; i++) {
        struct built_location *location = &builder.locations.at[i];
        OTF2_EvtWriter_GetNumberOfEvents(location->writer, &location->events);
        MUST(OTF2_Archive_CloseEvtWriter(builder.archive, location->writer) == OTF2_SUCCESS);
        OTF2_Archive_CloseDefWriter(builder.archive,
                                    OTF2_Archive_GetDefWriter(builder.archive, location_id(location)));
    }
    OTF2_Archive_CloseEvtFiles(builder.archive);
    OTF2_Archive_CloseDefFiles(builder.archive);
    write_definitions();
    MUST(OTF2_Archive_Close(builder.archive) == OTF2_SUCCESS);
    release_tables();
}

void on_rank(int rank)
{
    MUST(rank >= 0 && rank < builder.options.ranks);
    builder.current = (size_t)rank;
}

void on_thread(int rank, int thread)
{
    for (builder.current = 0; builder.current < builder.locations.count; builder.current++)
        if (current_location()->rank == rank && current_location()->thread == thread)
            return;
    add_location(rank, thread);
}

OTF2_EvtWriter *event_writer(void)
{
    return current_location()->writer;
}

void with_clock_error(int64_t (*error)(int rank, int64_t time))
{
    clock_error = error;
}

OTF2_TimeStamp ticks(int64_t time)
{
    if (time > builder.latest)
        builder.latest = time;
    const int64_t error = clock_error ? clock_error(current_location()->rank, time) : 0;
    return (OTF2_TimeStamp)((time + ORIGIN) * builder.options.unit_ns + error);
}
