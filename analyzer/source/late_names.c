#include "analyzer/source/late_names.h"

#include "analyzer/source/wanted_modules.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "common/symbols/tail_calls.h"

#include <otf2/OTF2_Definitions.h>
#include <stdlib.h>

typedef TABLE(uint32_t) index_table;

struct renaming {
    struct definitions *definitions;
    struct wanted_modules modules;
    struct string_table texts; /* of `frames` */
    source_frames frames;

    struct id_map regions; /* by name and file */
    struct string_table context_ids;
    TABLE(struct context) contexts;
    /* By old context, the new one: as a caller, and as the end of a path. They differ in the tail calls that
     * follow, which depend on what was reached. */
    index_table as_caller, as_end;
};

static uint32_t add_text(struct definitions *definitions, const char *text)
{
    const uint32_t id = string_table_add(&definitions->strings, text ? text : "");
    require_memory(id != ID_NONE);
    return id;
}

static uint32_t name_of(const struct renaming *renaming, const struct context *context)
{
    return renaming->definitions->regions.at[context->region].name;
}

static uint32_t add_region(struct renaming *renaming, uint32_t name, uint32_t file)
{
    struct definitions *definitions = renaming->definitions;
    if (id_map_get(&renaming->regions, id_pair(name, file)) == ID_NONE) {
        require_memory(
            id_map_put(&renaming->regions, id_pair(name, file), (uint32_t)definitions->regions.count));
        TABLE_PUSH(&definitions->regions, (struct region){.name = name,
                                                          .file = file,
                                                          .role = call_role_of(text_of(definitions, name)),
                                                          .otf2_role = OTF2_REGION_ROLE_FUNCTION,
                                                          .paradigm = OTF2_PARADIGM_SAMPLING});
    }
    return id_map_get(&renaming->regions, id_pair(name, file));
}

static uint32_t add_context(struct renaming *renaming, struct context context)
{
    const uint32_t key[] = {context.region, context.parent, context.file, context.line};
    const uint32_t id = string_table_add_bytes(&renaming->context_ids, key, sizeof key);
    require_memory(id != ID_NONE);
    if (id == renaming->contexts.count)
        TABLE_PUSH(&renaming->contexts, context);
    return id;
}

/* Extends the path by `frames`, and empties them. */
static uint32_t add_frames(struct renaming *renaming, uint32_t path)
{
    for (size_t i = 0; i < renaming->frames.count; i++) {
        const struct source_frame *frame = &renaming->frames.at[i];
        if (is_hidden_function(frame->function, path == ID_NONE))
            continue;
        const uint32_t file = add_text(renaming->definitions, frame->file);
        const uint32_t region = add_region(renaming, add_text(renaming->definitions, frame->function), file);
        path = add_context(
            renaming, (struct context){.region = region, .parent = path, .file = file, .line = frame->line});
    }
    renaming->frames.count = 0;
    return path;
}

/* `callee` is NULL at the end of a path. */
static uint32_t add_tail_calls(struct renaming *renaming, uint32_t caller, const struct context *callee)
{
    const struct context *old = &renaming->definitions->contexts.at[caller];
    const struct wanted_module *module = wanted_module_of(&renaming->modules, old);
    if (module) {
        const struct wanted_module *reached = callee ? wanted_module_of(&renaming->modules, callee) : NULL;
        const char *name = reached  ? linker_name_at(reached->file, callee->address)
                           : callee ? text_of(renaming->definitions, name_of(renaming, callee))
                                    : NULL;
        tail_call_frames(module->file, old->address, name, &renaming->texts, &renaming->frames);
    }
    return add_frames(renaming, renaming->as_caller.at[caller]);
}

/* Fills `frames`, unless the file knows less than the recorder did. The recorder could not group the
 * addresses of a file that it had lost, and a stripped copy is enough for that. */
static void describe(struct renaming *renaming, struct wanted_module *module, const struct context *old)
{
    const char *name = text_of(renaming->definitions, name_of(renaming, old));
    source_frames_at(module->file, old->address, &renaming->texts, &renaming->frames);
    if (!renaming->frames.count && is_offset_name(name) && module_file_code(module->file)->functions.count) {
        const uint64_t start = code_map_start(module_file_code(module->file), old->address);
        const struct source_frame frame = {.function = offset_name(&renaming->texts, module->path, start)};
        require_memory(frame.function && VECTOR_PUSH(&renaming->frames, frame));
    }
    if (!renaming->frames.count)
        return;
    const struct source_frame *first = &renaming->frames.at[0];
    module->improved |= first->line || strcmp(first->function, name) != 0;
}

static bool continues_caller(const struct renaming *renaming, uint32_t path, struct module_file *file,
                             uint64_t address)
{
    return path != ID_NONE && is_split_off(file, address) &&
           strcmp(text_of(renaming->definitions, name_of(renaming, &renaming->contexts.at[path])),
                  renaming->frames.at[0].function) == 0;
}

static void rename_context(struct renaming *renaming, uint32_t index)
{
    const struct context *old = &renaming->definitions->contexts.at[index];
    struct wanted_module *module = wanted_module_of(&renaming->modules, old);
    struct context kept = *old;
    kept.parent = old->parent == ID_NONE ? ID_NONE : add_tail_calls(renaming, old->parent, old);
    if (module)
        describe(renaming, module, old);
    uint32_t path = kept.parent;
    if (!module || !renaming->frames.count)
        path = add_context(renaming, kept);
    else if (continues_caller(renaming, path, module->file, old->address))
        path = renaming->contexts.at[path].parent;
    TABLE_PUSH(&renaming->as_caller, add_frames(renaming, path));

    uint32_t end = add_tail_calls(renaming, index, NULL);
    /* Events refer to the context, so it must remain even where all its frames are hidden ones. */
    if (end == ID_NONE)
        end = add_context(renaming, kept);
    if (old->caller_only) {
        struct context alone = renaming->contexts.at[end];
        alone.parent = ID_NONE;
        end = add_context(renaming, alone);
    }
    TABLE_PUSH(&renaming->as_end, end);
}

/* An instrumented function is recognized on the stack by its name, which here is all that tells its address.
 */
static void rename_instrumented(struct renaming *renaming, struct region *region)
{
    const char *name = text_of(renaming->definitions, region->name);
    if (!is_offset_name(name))
        return;
    const uint64_t address = strtoull(strrchr(name, '+') + 1, NULL, 16);
    const struct wanted_module *holder = NULL;
    TABLE_EACH (module, &renaming->modules.all) {
        const char *spelled = offset_name(&renaming->texts, module->path, address);
        require_memory(spelled != NULL);
        if (!spelled || strcmp(spelled, name) != 0)
            continue;
        if (holder && strcmp(holder->build_id, module->build_id) != 0)
            return;
        holder = module;
    }
    if (holder && holder->file)
        source_frames_at(holder->file, address, &renaming->texts, &renaming->frames);
    if (renaming->frames.count)
        region->name = add_text(renaming->definitions, renaming->frames.at[0].function);
    renaming->frames.count = 0;
}

static void rename_all(struct renaming *renaming)
{
    struct definitions *definitions = renaming->definitions;
    for (uint32_t i = 0; i < definitions->regions.count; i++) {
        const struct region *region = &definitions->regions.at[i];
        if (region->paradigm == OTF2_PARADIGM_SAMPLING)
            require_memory(id_map_put(&renaming->regions, id_pair(region->name, region->file), i));
    }
    for (uint32_t i = 0; i < definitions->contexts.count; i++)
        rename_context(renaming, i);
    for (uint32_t i = 0; i < definitions->regions.count; i++)
        if (definitions->regions.at[i].paradigm == OTF2_PARADIGM_COMPILER)
            rename_instrumented(renaming, &definitions->regions.at[i]);
    definitions->contexts.count = 0;
    TABLE_EACH (context, &renaming->contexts)
        TABLE_PUSH(&definitions->contexts, *context);
}

/* The caller frees `as_end`. */
static bool rename_on_root(struct definitions *definitions, const struct symbol_options *options,
                           index_table *as_end)
{
    struct symbol_files files = {0};
    struct renaming renaming = {.definitions = definitions};
    const bool opened = symbol_files_open(&files, options);
    if (opened) {
        wanted_modules_open(&renaming.modules, definitions, &files);
        rename_all(&renaming);
        wanted_modules_warn(&renaming.modules, definitions, options, &files);
    }
    *as_end = renaming.as_end;
    TABLE_FREE(&renaming.as_caller);
    TABLE_FREE(&renaming.contexts);
    string_table_free(&renaming.context_ids);
    id_map_free(&renaming.regions);
    free(renaming.frames.at);
    string_table_free(&renaming.texts);
    wanted_modules_close(&renaming.modules);
    symbol_files_close(&files);
    return opened;
}

#define BROADCAST_TABLE(table)                                                                         \
    (broadcast_from_root(&(table)->count, sizeof(table)->count), TABLE_RESERVE(table, (table)->count), \
     broadcast_from_root((table)->at, (table)->count * TABLE_ITEM_SIZE(table)))

/* All processes hold the strings before `first`, so the rest get equal numbers too. */
static void broadcast_strings(struct definitions *definitions, size_t first)
{
    byte_table bytes = {0};
    for (size_t i = first; i < definitions->strings.strings.count; i++) {
        const struct table_string *string = &definitions->strings.strings.at[i];
        for (size_t at = 0; at <= string->length; at++)
            TABLE_PUSH(&bytes, string->bytes[at]);
    }
    BROADCAST_TABLE(&bytes);
    for (size_t at = 0; at < bytes.count; at += strlen(bytes.at + at) + 1)
        add_text(definitions, bytes.at + at);
    TABLE_FREE(&bytes);
}

static void redirect(struct id_index *ids, const index_table *new_index)
{
    TABLE_EACH (slot, &ids->small)
        if (*slot)
            *slot = new_index->at[*slot - 1] + 1;
    for (size_t i = 0; i < ids->large.capacity; i++)
        if (ids->large.slots[i].used)
            ids->large.slots[i].value = new_index->at[ids->large.slots[i].value];
}

bool name_frames_late(struct definitions *definitions, const struct symbol_options *options)
{
    if (!options->folder_count && !options->debuginfod)
        return true;
    progress_phase("naming frames");
    const size_t string_count = definitions->strings.strings.count;
    const uint64_t shape = id_pair((uint32_t)string_count, (uint32_t)definitions->contexts.count);
    if (all_reduce_one(REDUCE_MIN, shape) != all_reduce_one(REDUCE_MAX, shape))
        return fail_later("the call paths are not the same on every process");
    index_table as_end = {0};
    if (all_reduce_one(REDUCE_OR, is_root_process() && !rename_on_root(definitions, options, &as_end)))
        return false;
    broadcast_strings(definitions, string_count);
    BROADCAST_TABLE(&definitions->regions);
    BROADCAST_TABLE(&definitions->contexts);
    BROADCAST_TABLE(&definitions->symbol_warnings);
    BROADCAST_TABLE(&as_end);
    redirect(&definitions->ids[SPACE_CONTEXT], &as_end);
    TABLE_FREE(&as_end);
    return true;
}
