/* The definitions that say what a rank was, and how its recording went. */
#include "common/journal/rank.h"

#include <inttypes.h>
#include <stdio.h>

static const char *end_of(const struct traced_rank *rank)
{
    if (rank->state.end == END_WRITE_FAILED)
        return "write_failed";
    if (!rank->state.finalized || rank->damaged)
        return "unfinished";
    if (rank->state.end == END_SIZE_LIMIT)
        return "size_limit";
    return rank->state.end == END_WINDOW ? "window" : "finalized";
}

/* The events of a rank that ends in a pause do not show how long it ran. */
static void add_run_length(struct traced_rank *rank)
{
    const uint64_t start = rank->state.offsets[0].time, end = rank_latest_reading(rank).ticks;
    const double rate = rank_clock_rate(rank);
    if (!rank->state.paused_at || !rank->state.offset_count || end <= start || rate == 0)
        return;
    char text[32];
    snprintf(text, sizeof text, "%.0f", (double)(end - start) / rate * 1e9);
    rank_add_property(rank, PROPERTY_RUN_LENGTH, text);
}

static void add_outcome(struct traced_rank *rank, uint64_t foreign_calls)
{
    rank_add_property(rank, PROPERTY_END, end_of(rank));
    add_run_length(rank);
    if (rank->state.unseen & UNSEEN_IN_ALLOCATOR)
        rank_add_property(
            rank, PROPERTY_WARNING,
            "calls_in_allocator: MPI calls are missing that were made inside malloc or the loader, or from a "
            "signal handler that interrupted those, where the recorder cannot work");
    if (rank->state.unseen & UNSEEN_AFTER_JUMP)
        rank_add_property(
            rank, PROPERTY_WARNING,
            "calls_after_jump: the program left an MPI call or the recorder by a jump or a switch of stacks "
            "that could not be followed, so that call's length is wrong, and later calls may be missing");
    if (!rank->folder)
        rank_add_property(
            rank, PROPERTY_WARNING,
            "journal_missing: the journal is missing or unreadable; if the job had TARRY_TMPDIR set, "
            "run `tarry recover` on its nodes");
    else if (rank->damaged)
        rank_add_property(rank, PROPERTY_WARNING,
                          "journal_damaged: part of the journal is damaged and was left out");
    if (foreign_calls) {
        char text[256];
        snprintf(text, sizeof text,
                 "outside_world: %" PRIu64 " calls of rank %u used communicators that reach outside "
                 "MPI_COMM_WORLD (spawned or connected processes), or whose making was not recorded; waiting "
                 "in such "
                 "calls is not analyzed",
                 foreign_calls, rank->rank);
        rank_add_property(rank, PROPERTY_WARNING, text);
    }
}

static void define_rank(struct traced_rank *rank)
{
    struct definition_table *table = rank->table;
    if (rank->host == ID_NONE)
        rank->host = definitions_add_string(table, "unknown");
    char name[32];
    snprintf(name, sizeof name, "MPI Rank %u", rank->rank);
    const uint32_t host =
        definitions_add(table, (struct definition){DEFINE_HOST, {rank->host}, {0}}, NULL, 0);
    const struct definition itself = {DEFINE_RANK, {definitions_add_string(table, name), host}, {rank->rank}};
    definitions_add(table, itself, NULL, 0);
}

/* Maps a location to its definition as a stream. The first is always the main thread. */
static struct id_map streams_of(struct traced_rank *rank)
{
    struct id_map streams = {0};
    for (size_t id = 0; id < rank->ids.count; id++) {
        const uint32_t stream = rank_definition(rank, id, DEFINE_STREAM);
        const uint32_t thread = stream == ID_NONE ? 0 : definitions_get(rank->table, stream)->numbers[0];
        rank->table->out_of_memory |= thread && !id_map_put(&streams, thread, stream);
    }
    return streams;
}

static void define_location(struct traced_rank *rank, uint32_t thread, uint32_t stream, uint64_t events)
{
    char name[32] = "Master thread";
    if (thread)
        snprintf(name, sizeof name, "Thread %u", thread);
    const uint32_t text = stream == ID_NONE ? definitions_add_string(rank->table, name)
                                            : definitions_get(rank->table, stream)->references[0];
    const struct definition location = {
        DEFINE_LOCATION, {text, stream}, {rank->rank, thread, (uint32_t)events, (uint32_t)(events >> 32)}};
    definitions_add(rank->table, location, NULL, 0);
}

void rank_describe(struct traced_rank *rank, const uint64_t *events, uint64_t foreign_calls)
{
#define PROPERTY_NAME(id, name) name,
    static const char *const names[] = {TARRY_RANK_PROPERTIES(PROPERTY_NAME)};
    struct definition_table *table = rank->table;
    define_rank(rank);
    struct id_map streams = streams_of(rank);
    for (uint32_t thread = 0; thread < rank->state.threads; thread++)
        define_location(rank, thread, id_map_get(&streams, thread), events ? events[thread] : 0);
    id_map_free(&streams);
    add_outcome(rank, foreign_calls);
    for (size_t i = 0; i < rank->properties.count; i++) {
        const struct rank_property *property = &rank->properties.at[i];
        const struct definition definition = {
            DEFINE_PROPERTY,
            {definitions_add_string(table, names[property->id]), property->value},
            {rank->rank}};
        definitions_add(table, definition, NULL, 0);
    }
}
