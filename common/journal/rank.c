#include "common/journal/rank.h"

#include "common/journal/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <otf2/OTF2_Definitions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_property(struct traced_rank *rank, uint32_t id, const char *text)
{
    const struct rank_property property = {id, definitions_add_string(rank->table, text)};
    rank->table->out_of_memory |= !VECTOR_PUSH(&rank->properties, property);
}

static uint32_t add_frame(struct definition_table *table, const struct source_frame *frame, uint32_t parent)
{
    const uint32_t file = frame->file ? definitions_add_string(table, frame->file) : ID_NONE;
    const struct definition region = {DEFINE_REGION,
                                      {definitions_add_string(table, frame->function), file},
                                      {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING}};
    const struct definition source = {DEFINE_SOURCE, {file}, {frame->line}};
    struct definition context = {.kind = DEFINE_CONTEXT};
    context.references[0] = definitions_add(table, region, NULL, 0);
    context.references[1] = definitions_add(table, source, NULL, 0);
    context.references[2] = parent;
    return definitions_add(table, context, NULL, 0);
}

static uint32_t add_callpath(struct definition_table *table, struct stack_table *stacks, uint32_t stack)
{
    const struct source_frame *frames;
    const size_t depth = stack_table_frames(stacks, stack, &frames);
    uint32_t context = ID_NONE;
    for (size_t i = 0; i < depth; i++)
        context = add_frame(table, &frames[i], context);
    return context;
}

static bool is_sound_group(const struct record *record, uint32_t rank_count)
{
    uint64_t members = 0;
    struct rank_run run;
    for (size_t at = 0; at + sizeof run <= record->size; at += sizeof run) {
        memcpy(&run, record->bytes + at, sizeof run);
        const int64_t last = run.first + (int64_t)(int32_t)run.stride * ((int64_t)run.count - 1);
        if (!run.count || run.first >= rank_count || last < 0 || last >= rank_count)
            return false;
        members += run.count;
    }
    return record->size % sizeof run == 0 && members <= rank_count;
}

static uint32_t add_definition(struct traced_rank *rank, const struct record *record,
                               struct stack_table *stacks)
{
    struct definition definition = {.kind = (uint32_t)record->fields[0]};
    for (size_t i = 0; i < DEFINITION_PARTS; i++) {
        const uint64_t id = record->fields[1 + i];
        definition.references[i] = id < rank->ids.count ? rank->ids.at[id] : ID_NONE;
        definition.numbers[i] = (uint32_t)record->fields[1 + DEFINITION_PARTS + i];
    }
    switch (definition.kind) {
    case DEFINE_STACK:
        return add_callpath(rank->table, stacks, definition.numbers[0]);
    case DEFINE_STRING:
        if (record->size > MAX_STRING_SIZE)
            return ID_NONE;
        break;
    case DEFINE_GROUP:
        if (!is_sound_group(record, rank->rank_count))
            return ID_NONE;
        break;
    case DEFINE_HOST:
    case DEFINE_RANK:
    case DEFINE_LOCATION:
    case DEFINE_PROPERTY:
        return ID_NONE;
    default:
        break;
    }
    return definitions_add(rank->table, definition, record->bytes, record->size);
}

static bool take_property(struct traced_rank *rank, const struct record *record)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%.*s", (int)record->size, (const char *)record->bytes);
    if (record->fields[0] == PROPERTY_HOST)
        rank->host = definitions_add_string(rank->table, text);
    else if (record->fields[0] < PROPERTY_COUNT)
        add_property(rank, (uint32_t)record->fields[0], text);
    else
        return false;
    return true;
}

static bool take_record(struct traced_rank *rank, const struct record *record, struct stack_table *stacks)
{
    if (record->kind == RANK_STACK)
        return stack_table_add(stacks, record->bytes, record->size);
    if (record->kind == RANK_PROPERTY)
        return record->count == 1 && take_property(rank, record);
    if (record->kind != RANK_DEFINITION || record->count != 1 + 2 * DEFINITION_PARTS)
        return false;
    const uint32_t id = add_definition(rank, record, stacks);
    rank->table->out_of_memory |= !VECTOR_PUSH(&rank->ids, id);
    return id != ID_NONE || record->fields[0] == DEFINE_STACK;
}

static void read_records(struct traced_rank *rank, struct journal_reader *reader, struct stack_table *stacks)
{
    stack_table_restart(stacks);
    for (struct record record; journal_next(reader, &record);)
        rank->damaged |= !take_record(rank, &record, stacks);
    rank->damaged |= reader->damaged;
    if (stack_table_lost_module(stacks)) {
        char text[PATH_MAX];
        snprintf(
            text, sizeof text,
            "lost_module: %s was missing or rebuilt when the call paths were named, so some show addresses",
            stack_table_lost_module(stacks));
        add_property(rank, PROPERTY_WARNING, text);
    }
}

void rank_load(struct traced_rank *rank, const char *const *folders, size_t folder_count,
               struct stack_table *stacks)
{
    rank->host = ID_NONE;
    for (size_t i = 0; i < folder_count && !rank->folder; i++) {
        if (!folders[i])
            continue;
        char path[PATH_MAX];
        struct journal_reader reader;
        snprintf(path, sizeof path, RANK_FILE, folders[i], rank->rank);
        struct rank_state state;
        if (journal_open(&reader, path, &state, sizeof state) && state.rank == rank->rank &&
            state.rank_count == rank->rank_count) {
            rank->state = state;
            rank->folder = folders[i];
            read_records(rank, &reader, stacks);
        }
        journal_close(&reader);
    }
    rank->damaged |= rank->state.threads > MAX_JOURNAL_THREADS;
    if (rank->state.threads == 0 || rank->state.threads > MAX_JOURNAL_THREADS)
        rank->state.threads = 1;
}

bool rank_has_grown(const struct traced_rank *rank)
{
    char path[PATH_MAX];
    struct journal_reader reader;
    struct rank_state now;
    snprintf(path, sizeof path, RANK_FILE, rank->folder, rank->rank);
    const bool opened = journal_open(&reader, path, &now, sizeof now);
    journal_close(&reader);
    return opened && now.head.written > rank->state.head.written;
}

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
    add_property(rank, PROPERTY_RUN_LENGTH, text);
}

static void add_findings(struct traced_rank *rank)
{
    add_property(rank, PROPERTY_END, end_of(rank));
    add_run_length(rank);
    if (rank->state.unseen & UNSEEN_IN_ALLOCATOR)
        add_property(
            rank, PROPERTY_WARNING,
            "calls_in_allocator: MPI calls are missing that were made inside malloc or the loader, or from a "
            "signal handler that interrupted those, where the recorder cannot work");
    if (rank->state.unseen & UNSEEN_AFTER_JUMP)
        add_property(
            rank, PROPERTY_WARNING,
            "calls_after_jump: the program left an MPI call or the recorder by a jump or a switch of stacks "
            "that could not be followed, so that call's length is wrong, and later calls may be missing");
    if (!rank->folder)
        add_property(
            rank, PROPERTY_WARNING,
            "journal_missing: the journal is missing or unreadable; if the job had TARRY_TMPDIR set, "
            "run `tarry recover` on its nodes");
    else if (rank->damaged)
        add_property(rank, PROPERTY_WARNING,
                     "journal_damaged: part of the journal is damaged and was left out");
    if (rank->foreign_calls) {
        char text[256];
        snprintf(text, sizeof text,
                 "outside_world: %" PRIu64 " calls of rank %u used communicators that reach outside "
                 "MPI_COMM_WORLD (spawned or connected processes); waiting in such calls is not analyzed",
                 rank->foreign_calls, rank->rank);
        add_property(rank, PROPERTY_WARNING, text);
    }
}

void rank_define(struct traced_rank *rank)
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

void rank_describe(struct traced_rank *rank)
{
#define PROPERTY_NAME(id, name) name,
    static const char *const names[] = {TARRY_RANK_PROPERTIES(PROPERTY_NAME)};
    struct definition_table *table = rank->table;
    add_findings(rank);
    for (size_t i = 0; i < rank->properties.count; i++) {
        const struct rank_property *property = &rank->properties.at[i];
        const struct definition definition = {
            DEFINE_PROPERTY,
            {definitions_add_string(table, names[property->id]), property->value},
            {rank->rank}};
        definitions_add(table, definition, NULL, 0);
    }
}

void rank_free(struct traced_rank *rank)
{
    free(rank->ids.at);
    free(rank->properties.at);
}
