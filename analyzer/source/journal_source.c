#include "analyzer/source/journal_definitions.h"
#include "analyzer/source/local_definitions.h"
#include "analyzer/source/source.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "common/files.h"
#include "common/journal/host_file.h"
#include "common/journal/journal.h"
#include "common/journal/thread_events.h"
#include "common/min_max.h"
#include "common/otf2/totals_notes.h"

#include <unistd.h>

/* In bytes of OTF2: opening a thread, and each byte of its records. */
enum { THREAD_COST = 4096, RECORD_BYTE_COST = 2 };

struct journal_source {
    struct source source;
    char folder[PATH_MAX];
    struct journal_files files;
    struct journal journal;
    struct thread_events events;
    struct local_definitions clock;
    TABLE(uint64_t) foreign_calls; /* by rank */
    bool has_tmpdir, lacks_files;
};

/* The definitions need the foreign calls before any thread is opened, so they are summed here too. */
static void weigh(struct source *source, uint64_t *by_rank)
{
    struct journal_source *own = (struct journal_source *)source;
    struct thread_state *state = allocate(1, sizeof *state);
    TABLE_ZEROS(&own->foreign_calls, source->rank_count);
    for (uint32_t rank = process_index(); rank < source->rank_count; rank += process_count()) {
        struct traced_rank traced = {.rank = rank, .rank_count = source->rank_count};
        rank_load(&traced, &own->files, NULL);
        for (uint32_t thread = 0; thread < traced.state.threads; thread++) {
            rank_read_thread_state(&traced, thread, state);
            by_rank[rank] += THREAD_COST + RECORD_BYTE_COST * min_u64(state->head.written, UINT64_C(1) << 37);
            own->foreign_calls.at[rank] += state->foreign_calls;
        }
        by_rank[rank] += THREAD_COST;
    }
    free(state);
}

static bool resolve(struct journal_source *own)
{
    struct definitions *definitions = own->source.definitions;
    struct definition_table all = {0};
    struct definition_records records = {0};
    require_memory(definitions_copy_to_all(&own->journal.table, &all));
    records_of_table(&records, definitions, &all, own->files.rank_count);
    definitions_free(&all);
    definitions->ticks_per_second = (uint64_t)(own->journal.rate + 0.5);
    const bool resolved = definitions_resolve(definitions, &records, own->source.path);
    definition_records_free(&records);
    return resolved;
}

static bool take_ranks(struct source *source, uint32_t first, uint32_t end)
{
    struct journal_source *own = (struct journal_source *)source;
    struct failure failure = {0};
    all_reduce(REDUCE_SUM, own->foreign_calls.at, own->foreign_calls.count);
    const bool loaded = journal_load(&own->journal, &own->files, first, end, &failure);
    for (uint32_t i = 0; loaded && i < own->journal.count; i++)
        rank_describe(&own->journal.ranks[i], NULL, own->foreign_calls.at[first + i]);
    if (loaded && journal_unify(&own->journal, &failure))
        return resolve(own);
    own->lacks_files = true;
    return fail_later("cannot read the journal in %s: %s", own->folder, failure.text);
}

static uint32_t index_of(const void *definitions, enum field_type type, uint32_t otf2_id)
{
    return space_of(type) == SPACE_COUNT
               ? otf2_id
               : id_index_get(&((const struct definitions *)definitions)->ids[space_of(type)], otf2_id);
}

static void begin_rank(struct journal_source *own, struct traced_rank *rank)
{
    thread_events_free(&own->events);
    rank_bind(rank, index_of, own->source.definitions);
    require_memory(thread_events_start(&own->events, rank));
    struct clock_offset offsets[2];
    rank_clock_offsets(rank, own->journal.rate, offsets);
    local_definitions_free(&own->clock);
    for (size_t i = 0; i < 2 && (offsets[0].offset || offsets[1].offset); i++)
        local_add_offset(&own->clock, offsets[i].time, offsets[i].offset);
    const uint64_t start = corrected_time(offsets, rank->state.start.ticks);
    own->source.latest_plausible_time = latest_plausible_time(
        own->source.definitions, start, corrected_time(offsets, rank_latest_reading(rank).ticks) - start);
}

static void open_location(struct source *source, uint32_t location)
{
    struct journal_source *own = (struct journal_source *)source;
    const struct location *place = &source->definitions->locations.at[location];
    struct traced_rank *rank = &own->journal.ranks[place->rank - own->journal.first];
    if (own->events.rank != rank)
        begin_rank(own, rank);
    thread_events_open(&own->events, thread_of_location(place->id));
    own->lacks_files |= own->events.damaged;
    source->damage = SOURCE_WHOLE;
    source->events = 0;
}

static size_t read_events(struct source *source, struct event **events)
{
    struct journal_source *own = (struct journal_source *)source;
    struct thread_events *thread = &own->events;
    const bool had_totals = thread->totals.places.at, shifts = own->clock.offsets.count > 1;
    thread_events_read(thread);
    require_memory(!own->journal.table.out_of_memory);
    source->events += thread->batch.count;
    for (struct event *event = thread->batch.at; shifts && event < thread->batch.at + thread->batch.count;
         event++) {
        event->time = archive_time(&own->clock, event->time);
        if (event->kind == EVENT_FLUSH)
            event->value = archive_time(&own->clock, event->value);
    }
    if (!had_totals && thread->totals.places.at && !thread->damaged) {
        source->events += totals_to_notes(&thread->totals, NULL, NULL) - 1;
        if (shifts) {
            thread->totals.begin = archive_time(&own->clock, thread->totals.begin);
            thread->totals.end = archive_time(&own->clock, thread->totals.end);
        }
    }
    /* A rank without files has a warning of its own. */
    if (thread->ended && thread->damaged && thread->rank->folder) {
        source->damage = DAMAGED_JOURNAL;
        char path[PATH_MAX];
        rank_thread_path(thread->rank, thread->thread, path);
        snprintf(source->fault, sizeof source->fault, "%.64s", basename(path));
    }
    *events = thread->batch.at;
    return thread->batch.count;
}

static bool was_joined_meanwhile(const struct journal_source *own)
{
    for (const struct traced_rank *rank = own->journal.ranks; rank < own->journal.ranks + own->journal.count;
         rank++)
        if (rank->host_file == ID_NONE &&
            host_of_rank(own->files.folders[SHARED_FOLDER], rank->rank) != ID_NONE)
            return true;
    return false;
}

/* `tarry recover` moves files from the nodes, and it and the job remove them once there is an archive or a
 * file for each host. Otherwise, what is missing stays so. */
static bool has_moved(struct source *source)
{
    const struct journal_source *own = (struct journal_source *)source;
    return all_reduce_one(REDUCE_OR, own->lacks_files) &&
           (all_reduce_one(REDUCE_OR, was_joined_meanwhile(own)) || own->has_tmpdir ||
            !source_is_journal(own->folder, (char[PATH_MAX]){0}));
}

static void close_journal(struct source *source)
{
    struct journal_source *own = (struct journal_source *)source;
    thread_events_free(&own->events);
    local_definitions_free(&own->clock);
    journal_free(&own->journal);
    TABLE_FREE(&own->foreign_calls);
    free(own);
}

struct source *journal_open(const char *folder, struct definitions *definitions)
{
    static const struct source_format format = {weigh,       take_ranks, open_location,
                                                read_events, has_moved,  close_journal};
    struct journal_source *own = allocate(1, sizeof *own);
    struct job_file job;
    struct failure failure = {0};
    if (!journal_locate(folder, &job, &own->files, &failure)) {
        free(own);
        if (!source_is_journal(folder, (char[PATH_MAX]){0}))
            return archive_open(folder, definitions);
        fail_later("cannot read the journal in %s: %s", folder, failure.text);
        return NULL;
    }
    own->source = (struct source){.format = &format,
                                  .definitions = definitions,
                                  .rank_count = job.rank_count,
                                  .totals = &own->events.totals};
    own->has_tmpdir = job.tmpdir[0];
    format_path(own->folder, "%s", folder);
    format_path(own->source.path, "%s", own->files.folders[SHARED_FOLDER]);
    snprintf(definitions->creator, sizeof definitions->creator, "Tarry " TARRY_VERSION);
    definitions->ours = true;
    return &own->source;
}
