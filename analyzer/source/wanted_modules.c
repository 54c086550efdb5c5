#include "analyzer/source/wanted_modules.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/phrase.h"

#include <stdlib.h>

enum { MAX_LISTED = 4 };

static bool is_executable(const struct definitions *definitions, const char *path)
{
    TABLE_EACH (rank, &definitions->ranks)
        if (strcmp(text_of(definitions, rank->properties[PROPERTY_EXECUTABLE]), path) == 0)
            return true;
    return false;
}

static const char *find_path(void *files, const char *build_id)
{
    return symbol_files_find(files, build_id).path;
}

static struct wanted_module open_module(const struct definitions *definitions, const char *text,
                                        struct symbol_files *files)
{
    const size_t length = strcspn(text, " ");
    struct wanted_module module = {.path = text + length + (text[length] == ' ')};
    snprintf(module.build_id, sizeof module.build_id, "%.*s", (int)length, text);
    module.is_executable = is_executable(definitions, module.path);
    module.found = symbol_files_find(files, module.build_id);
    if (module.found.path)
        module.file = module_file_open_with(module.found.path, module.build_id, find_path, files);
    return module;
}

void wanted_modules_open(struct wanted_modules *modules, const struct definitions *definitions,
                         struct symbol_files *files)
{
    TABLE_EACH (context, &definitions->contexts) {
        if (context->module == NO_TEXT)
            continue;
        if (id_map_get(&modules->by_text, context->module) == ID_NONE) {
            require_memory(id_map_put(&modules->by_text, context->module, (uint32_t)modules->all.count));
            TABLE_PUSH(&modules->all, open_module(definitions, text_of(definitions, context->module), files));
        }
        modules->all.at[id_map_get(&modules->by_text, context->module)].unnamed +=
            is_offset_name(text_of(definitions, definitions->regions.at[context->region].name));
    }
}

/* The program comes first, and then the libraries that lack the most names. */
static int compare_needs(const void *left, const void *right)
{
    const struct wanted_module *a = left, *b = right;
    if (a->is_executable != b->is_executable)
        return b->is_executable - a->is_executable;
    if (a->unnamed != b->unnamed)
        return a->unnamed > b->unnamed ? -1 : 1;
    const int order = strcmp(a->path, b->path);
    return order ? order : strcmp(a->build_id, b->build_id);
}

static bool was_of_use(const struct wanted_modules *modules, uint32_t origin)
{
    TABLE_EACH (module, &modules->all)
        if (module->improved &&
            (module->found.origin == origin || module->found.origins_with_lines >> origin & 1))
            return true;
    return false;
}

static void warn(struct definitions *definitions, struct text_buffer *buffer)
{
    const uint32_t text = string_table_add(&definitions->strings, text_buffer_close(buffer));
    require_memory(text != ID_NONE);
    TABLE_PUSH(&definitions->symbol_warnings, text);
    free(buffer->text);
}

static void print_module(FILE *out, const struct wanted_module *module)
{
    if (*module->build_id)
        fprintf(out, "%s (build id %s)", module->path, module->build_id);
    else
        fprintf(out, "%s (no build id, so nothing can match it; link with -Wl,--build-id)", module->path);
}

static void warn_of_place(struct definitions *definitions, const struct wanted_modules *modules,
                          const char *place)
{
    struct text_buffer buffer;
    text_buffer_open(&buffer);
    fprintf(buffer.stream, "No names or lines came from %s.", place);
    size_t count = 0;
    TABLE_EACH (module, &modules->all)
        if (!module->improved && count++ < MAX_LISTED) {
            fputs(count == 1 ? " They are wanted for " : ", ", buffer.stream);
            print_module(buffer.stream, module);
        }
    if (count > MAX_LISTED)
        fprintf(buffer.stream, " and %zu more", count - MAX_LISTED);
    if (count)
        fputc('.', buffer.stream);
    if (!modules->all.count)
        fputs(" The recording holds no addresses to name: its frames have their lines, or its recorder kept "
              "none.",
              buffer.stream);
    warn(definitions, &buffer);
}

void wanted_modules_warn(struct wanted_modules *modules, struct definitions *definitions,
                         const struct symbol_options *options, const struct symbol_files *files)
{
    if (modules->all.count)
        qsort(modules->all.at, modules->all.count, sizeof *modules->all.at, compare_needs);
    for (uint32_t i = 0; i < options->folder_count; i++)
        if (!was_of_use(modules, i))
            warn_of_place(definitions, modules, phrase("--symbols %s", options->folders[i]).text);
    if (options->debuginfod && (files->asked_servers || !options->folder_count) &&
        !was_of_use(modules, FROM_DEBUGINFOD))
        warn_of_place(definitions, modules,
                      files->server_error ? phrase("debuginfod (%s)", strerror(files->server_error)).text
                                          : "debuginfod");
    if (definitions->symbol_warnings.count)
        return;
    TABLE_EACH (module, &modules->all)
        if (module->is_executable && module->unnamed && !module->improved) {
            struct text_buffer buffer;
            text_buffer_open(&buffer);
            fputs("No names were found for ", buffer.stream);
            print_module(buffer.stream, module);
            fputc('.', buffer.stream);
            warn(definitions, &buffer);
        }
}

void wanted_modules_close(struct wanted_modules *modules)
{
    TABLE_EACH (module, &modules->all)
        module_file_close(module->file);
    TABLE_FREE(&modules->all);
    id_map_free(&modules->by_text);
}
