#include "common/journal/rank.h"

#include "common/files.h"
#include "common/journal/host_file.h"
#include "common/journal/record_reader.h"

#include <limits.h>
#include <otf2/OTF2_Definitions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void rank_add_property(struct traced_rank *rank, uint32_t id, const char *text)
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
    const struct code_place *place = &frame->place;
    struct definition context = {
        .kind = DEFINE_CONTEXT,
        .numbers = {(uint32_t)place->address, (uint32_t)(place->address >> 32), place->caller_only}};
    context.references[0] = definitions_add(table, region, NULL, 0);
    context.references[1] = definitions_add(table, source, NULL, 0);
    context.references[2] = parent;
    context.references[3] = place->module ? definitions_add_string(table, place->module) : ID_NONE;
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
        rank_add_property(rank, (uint32_t)record->fields[0], text);
    else
        return false;
    return true;
}

static void take_samples(struct traced_rank *rank, const struct record *record)
{
    const struct stored_samples list = {(uint32_t)record->fields[0], rank->sample_bytes.count, record->size};
    rank->table->out_of_memory |= !bytes_append(&rank->sample_bytes, record->bytes, record->size) ||
                                  !pad_records(&rank->sample_bytes) ||
                                  !VECTOR_PUSH(&rank->sample_lists, list);
}

static bool take_record(struct traced_rank *rank, const struct record *record, struct stack_table *stacks)
{
    if (record->kind == RANK_STACK)
        return stack_table_add(stacks, record->bytes, record->size);
    if (record->kind == RANK_SAMPLES && record->count == 1) {
        take_samples(rank, record);
        return true;
    }
    if (record->kind == RANK_PROPERTY)
        return record->count == 1 && take_property(rank, record);
    if (record->kind != RANK_DEFINITION || record->count != 1 + 2 * DEFINITION_PARTS)
        return false;
    const uint32_t id = add_definition(rank, record, stacks);
    rank->table->out_of_memory |= !VECTOR_PUSH(&rank->ids, id);
    return id != ID_NONE || record->fields[0] == DEFINE_STACK;
}

static void read_records(struct traced_rank *rank, struct record_reader *reader, struct stack_table *stacks)
{
    stack_table_restart(stacks);
    __typeof__(rank->ids) sealed_ids = {0};
    for (struct record record; records_next(reader, &record);)
        if (record.kind == RANK_ID && record.count == 1)
            rank->table->out_of_memory |= !VECTOR_PUSH(
                &sealed_ids, record.fields[0] < rank->ids.count ? rank->ids.at[record.fields[0]] : ID_NONE);
        else
            rank->damaged |= !take_record(rank, &record, stacks);
    if (reader->blocks.index_at) {
        free(rank->ids.at);
        rank->ids = sealed_ids;
    } else {
        free(sealed_ids.at);
    }
    rank->damaged |= reader->blocks.damaged;
    if (stack_table_lost_module(stacks)) {
        char text[PATH_MAX];
        snprintf(
            text, sizeof text,
            "lost_module: %s was missing or rebuilt when the call paths were named, so some show addresses",
            stack_table_lost_module(stacks));
        rank_add_property(rank, PROPERTY_WARNING, text);
    }
}

void rank_load(struct traced_rank *rank, const struct journal_files *files, struct stack_table *stacks)
{
    rank->host = ID_NONE;
    for (size_t i = 0; i < MAX_JOURNAL_FOLDERS && !rank->folder; i++) {
        char path[PATH_MAX];
        if (!files->folders[i][0])
            continue;
        rank->host_file = host_of_rank(files->folders[i], rank->rank);
        stream_path(path, files->folders[i], rank->host_file, (struct stream){rank->rank, ID_NONE});
        struct record_reader reader;
        struct rank_state state;
        if (records_open(&reader, path, (struct stream){rank->rank, ID_NONE}, &state, sizeof state) &&
            state.rank == rank->rank && state.rank_count == rank->rank_count) {
            rank->state = state;
            rank->folder = files->folders[i];
            if (stacks)
                read_records(rank, &reader, stacks);
        }
        records_close(&reader);
    }
    rank->damaged |= rank->state.threads > MAX_JOURNAL_THREADS;
    if (rank->state.threads == 0 || rank->state.threads > MAX_JOURNAL_THREADS)
        rank->state.threads = 1;
}

bool rank_has_grown(const struct traced_rank *rank)
{
    char path[PATH_MAX];
    struct rank_state now;
    return stream_path(path, rank->folder, rank->host_file, (struct stream){rank->rank, ID_NONE}) &&
           journal_read_state(path, (struct stream){rank->rank, ID_NONE}, &now, sizeof now) &&
           now.head.written > rank->state.head.written;
}

void rank_thread_path(const struct traced_rank *rank, uint32_t thread, char path[PATH_MAX])
{
    path[0] = '\0';
    if (rank->folder)
        stream_path(path, rank->folder, rank->host_file, (struct stream){rank->rank, thread});
}

bool rank_read_thread_state(const struct traced_rank *rank, uint32_t thread, struct thread_state *state)
{
    char path[PATH_MAX];
    rank_thread_path(rank, thread, path);
    return journal_read_state(path, (struct stream){rank->rank, thread}, state, sizeof *state);
}

void rank_bind(struct traced_rank *rank,
               uint32_t (*renumber)(const void *context, enum field_type type, uint32_t otf2_id),
               const void *context)
{
    static const enum field_type types[DEFINITION_KIND_COUNT] = {
        [DEFINE_STRING] = FIELD_STRING,   [DEFINE_REGION] = FIELD_REGION,
        [DEFINE_GROUP] = FIELD_GROUP,     [DEFINE_COMM] = FIELD_COMM,
        [DEFINE_WINDOW] = FIELD_WINDOW,   [DEFINE_IO_HANDLE] = FIELD_IO_HANDLE,
        [DEFINE_CONTEXT] = FIELD_CONTEXT, [DEFINE_COUNTER] = FIELD_METRIC};
    for (size_t i = 0; i < rank->ids.count; i++) {
        const uint32_t id = rank->ids.at[i];
        struct bound_id bound = {0};
        if (id != ID_NONE)
            bound = (struct bound_id){rank->table->otf2_ids.at[id],
                                      types[definitions_get(rank->table, id)->kind]};
        if (renumber && bound.type != FIELD_NUMBER)
            bound.id = renumber(context, bound.type, bound.id);
        rank->table->out_of_memory |= !VECTOR_PUSH(&rank->bound, bound);
    }
}

void rank_free(struct traced_rank *rank)
{
    free(rank->ids.at);
    free(rank->bound.at);
    free(rank->properties.at);
    free(rank->sample_lists.at);
    free(rank->sample_bytes.at);
}
