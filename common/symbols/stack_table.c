#include "common/symbols/stack_table.h"

#include "common/symbols/source_frames.h"
#include "common/symbols/stack_record.h"
#include "common/symbols/tail_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODE_DEPTH = 4096 };

/* Shared by all processes that loaded the same file. */
struct known_module {
    const char *path, *build_id;
    const char *both; /* as a code_place has them */
    bool opened;
    struct module_file *file; /* NULL if lost */
};

struct node {
    struct stack_record record; /* with `module` as an index into `known` */
    uint32_t depth;
    const char *function, *file; /* of a script node */
};

struct span {
    size_t first, count;
};

struct stack_table {
    struct string_table strings;
    VECTOR(struct known_module) known;
    /* The frames of each pair of a call and what it reached. Reading them from DWARF is the slow part. */
    struct string_table calls;
    VECTOR(struct span) call_spans;
    source_frames call_frames;

    VECTOR(uint32_t) modules; /* this process's, as indices into `known` */
    VECTOR(struct node) nodes;
    bool refusing;
    const char *lost_module;

    VECTOR(uint32_t) chain; /* one path's nodes, innermost first */
    source_frames frames;
};

struct stack_table *stack_table_new(void)
{
    return calloc(1, sizeof(struct stack_table));
}

void stack_table_free(struct stack_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->known.count; i++)
        module_file_close(table->known.at[i].file);
    string_table_free(&table->strings);
    string_table_free(&table->calls);
    free(table->known.at);
    free(table->call_spans.at);
    free(table->call_frames.at);
    free(table->modules.at);
    free(table->nodes.at);
    free(table->chain.at);
    free(table->frames.at);
    free(table);
}

void stack_table_restart(struct stack_table *table)
{
    table->modules.count = table->nodes.count = 0;
    table->refusing = false;
    table->lost_module = NULL;
}

static bool read_two_texts(struct stack_table *table, const char *bytes, size_t size, const char **first,
                           const char **second)
{
    const size_t second_at = strnlen(bytes, size) + 1;
    if (second_at >= size || !memchr(bytes + second_at, '\0', size - second_at))
        return false;
    *first = kept_text(&table->strings, bytes);
    *second = kept_text(&table->strings, bytes + second_at);
    return *first && *second;
}

static bool add_module(struct stack_table *table, const char *texts, size_t size)
{
    struct known_module module = {0};
    if (!read_two_texts(table, texts, size, &module.build_id, &module.path))
        return false;
    char both[MAX_STACK_RECORD];
    snprintf(both, sizeof both, "%s %s", module.build_id, module.path);
    module.both = kept_text(&table->strings, both);
    uint32_t index = 0;
    while (index < table->known.count &&
           (table->known.at[index].path != module.path || table->known.at[index].build_id != module.build_id))
        index++;
    return (index < table->known.count || VECTOR_PUSH(&table->known, module)) &&
           VECTOR_PUSH(&table->modules, index);
}

static bool add_node(struct stack_table *table, struct stack_record record, const char *texts, size_t size)
{
    struct node node = {.record = record, .depth = 1};
    if (record.parent != CALLPATH_NONE) {
        if (record.parent >= table->nodes.count || table->nodes.at[record.parent].depth == MAX_NODE_DEPTH)
            return false;
        node.depth += table->nodes.at[record.parent].depth;
    }
    if (record.kind == STACK_SCRIPT) {
        node.record.module = MODULE_NONE;
        if (!read_two_texts(table, texts, size, &node.function, &node.file))
            return false;
    } else if (record.module != MODULE_NONE) {
        if (record.module >= table->modules.count)
            return false;
        node.record.module = table->modules.at[record.module];
    }
    return VECTOR_PUSH(&table->nodes, node);
}

static bool add_record(struct stack_table *table, const char *bytes, size_t size)
{
    struct stack_record record;
    if (size < sizeof record)
        return false;
    memcpy(&record, bytes, sizeof record);
    if (record.kind == STACK_MODULE)
        return add_module(table, bytes + sizeof record, size - sizeof record);
    return (record.kind == STACK_NATIVE || record.kind == STACK_SCRIPT) &&
           add_node(table, record, bytes + sizeof record, size - sizeof record);
}

bool stack_table_add(struct stack_table *table, const void *record, size_t size)
{
    /* Records are numbered by their order, so all that follow a lost one would be misnamed. */
    table->refusing = table->refusing || !add_record(table, record, size);
    return !table->refusing;
}

static struct module_file *file_of(struct stack_table *table, const struct node *node)
{
    if (node->record.module == MODULE_NONE)
        return NULL;
    struct known_module *module = &table->known.at[node->record.module];
    if (!module->opened)
        module->file = module_file_open(module->path, module->build_id);
    module->opened = true;
    /* The kernel's vdso has a name and no file. */
    if (!module->file && !table->lost_module && strchr(module->path, '/'))
        table->lost_module = module->path;
    return module->file;
}

/* Code in no file, which is generated or the kernel's vdso, cannot be divided and counts as one function.
 * That of a lost file keeps each address, since its functions may yet be found. */
static const char *unnamed_function(struct stack_table *table, const struct node *node)
{
    const struct stack_record *record = &node->record;
    if (record->flags & STACK_IS_MAIN)
        return kept_text(&table->strings, "main");
    struct module_file *file = file_of(table, node);
    const char *path = record->module == MODULE_NONE ? NULL : table->known.at[record->module].path;
    if (file)
        return offset_name(&table->strings, path, code_map_start(module_file_code(file), record->place));
    return offset_name(&table->strings, path, path && strchr(path, '/') ? record->place : 0);
}

static const char *linker_name_of(struct stack_table *table, const struct node *node)
{
    struct module_file *file = file_of(table, node);
    return file ? linker_name_at(file, node->record.place) : "";
}

static struct code_place place_of(const struct stack_table *table, const struct stack_record *record)
{
    if (record->module == MODULE_NONE || !strchr(table->known.at[record->module].path, '/'))
        return (struct code_place){0};
    return (struct code_place){table->known.at[record->module].both, record->place,
                               record->flags & STACK_CALLER_ONLY};
}

/* `callee` is the next node on the path; NULL for the last. */
static void describe_call(struct stack_table *table, const struct node *node, const struct node *callee,
                          source_frames *frames)
{
    struct module_file *file = file_of(table, node);
    const uint64_t address = node->record.place;
    const size_t before = frames->count;
    if (file)
        source_frames_at(file, address, &table->strings, frames);
    if (frames->count == before) {
        /* The jump to another library is part of the call. */
        if (file && node->record.parent != CALLPATH_NONE && code_map_is_stub(module_file_code(file), address))
            return;
        const struct source_frame frame = {.function = unnamed_function(table, node)};
        if (!frame.function || !VECTOR_PUSH(frames, frame))
            return;
    }
    if (file && module_file_function(file, address, &(struct debug_function){0}))
        tail_call_frames(file, address, callee ? linker_name_of(table, callee) : NULL, &table->strings,
                         frames);
    else
        frames->at[before].place = place_of(table, &node->record);
}

static struct span span_of_call(struct stack_table *table, const struct node *node, const struct node *callee)
{
    const uint64_t key[] = {id_pair(node->record.flags, node->record.module), node->record.place,
                            callee ? callee->record.module : UINT64_MAX, callee ? callee->record.place : 0};
    if (!VECTOR_RESERVE(&table->call_spans, table->call_spans.count + 1))
        return (struct span){0};
    const uint32_t id = string_table_add_bytes(&table->calls, key, sizeof key);
    if (id == ID_NONE)
        return (struct span){0};
    if (id == table->call_spans.count) {
        source_frames frames = {0};
        describe_call(table, node, callee, &frames);
        struct span span = {table->call_frames.count, 0};
        while (span.count < frames.count && VECTOR_PUSH(&table->call_frames, frames.at[span.count]))
            span.count++;
        free(frames.at);
        table->call_spans.at[table->call_spans.count++] = span;
    }
    return table->call_spans.at[id];
}

static bool continues_last_frame(struct stack_table *table, const struct node *node, const char *function)
{
    struct module_file *file = file_of(table, node);
    return file && table->frames.count && table->frames.at[table->frames.count - 1].function == function &&
           is_split_off(file, node->record.place);
}

static bool append_native(struct stack_table *table, const struct node *node, const struct node *callee)
{
    const struct span span = span_of_call(table, node, callee);
    if (span.count && continues_last_frame(table, node, table->call_frames.at[span.first].function))
        table->frames.count--;
    for (size_t i = 0; i < span.count; i++) {
        const struct source_frame frame = table->call_frames.at[span.first + i];
        if (!is_hidden_function(frame.function, !table->frames.count) && !VECTOR_PUSH(&table->frames, frame))
            return false;
    }
    return true;
}

static bool append_node(struct stack_table *table, const struct node *node, const struct node *callee)
{
    if (node->record.kind == STACK_NATIVE)
        return append_native(table, node, callee);
    return VECTOR_PUSH(&table->frames, (struct source_frame){.function = node->function,
                                                             .file = node->file,
                                                             .line = (uint32_t)node->record.place});
}

size_t stack_table_frames(struct stack_table *table, uint32_t callpath, const struct source_frame **frames)
{
    *frames = NULL;
    if (callpath >= table->nodes.count)
        return 0;
    table->chain.count = table->frames.count = 0;
    for (uint32_t at = callpath; at != CALLPATH_NONE; at = table->nodes.at[at].record.parent)
        if (!VECTOR_PUSH(&table->chain, at))
            return 0;
    for (size_t i = table->chain.count; i--;)
        if (!append_node(table, &table->nodes.at[table->chain.at[i]],
                         i ? &table->nodes.at[table->chain.at[i - 1]] : NULL))
            return 0;
    *frames = table->frames.at;
    if (!table->frames.count || !(table->nodes.at[callpath].record.flags & STACK_CALLER_ONLY))
        return table->frames.count;
    *frames += table->frames.count - 1;
    return 1;
}

const char *stack_table_lost_module(const struct stack_table *table)
{
    return table->lost_module;
}
