#include "analyzer/load/functions.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_script(const char *file)
{
    const char *suffix = strrchr(file, '.');
    return suffix && strcmp(suffix, ".py") == 0;
}

static bool is_of_library(const char *name, const char *file)
{
    static const char *const prefixes[] = {"std::",      "__gnu_cxx::", ".omp_",    "<listcomp>",
                                           "<dictcomp>", "<setcomp>",   "<genexpr>"};
    static const char *const folders[] = {"/usr/include/",    "/include/c++/",    "/lib/gcc/",
                                          "/lib/clang/",      "-packages/numpy/", "-packages/scipy/",
                                          "-packages/mpi4py/"};
    /* Code that Python generated has a file such as "<string>". */
    bool found =
        *file == '<' || (is_script(file) && strstr(file, "/lib/python3") && !strstr(file, "-packages/"));
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        found |= starts_with(name, prefixes[i]);
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        found |= strstr(file, folders[i]) != NULL;
    return found;
}

/* The body of an OpenMP construct belongs to the function that holds it. */
static uint32_t function_named(struct functions *functions, struct definitions *definitions, uint32_t name)
{
    const char *text = text_of(definitions, name), *outlined = strstr(text, "._omp_fn.");
    outlined = outlined ? outlined : strstr(text, ".omp_outlined");
    if (outlined && outlined != text)
        name = string_table_add_bytes(&definitions->strings, text, (size_t)(outlined - text));
    require_memory(name != ID_NONE);
    if (id_map_get(&functions->by_name, name) == ID_NONE) {
        require_memory(id_map_put(&functions->by_name, name, (uint32_t)functions->all.count));
        TABLE_PUSH(&functions->all,
                   (struct function){.name = name, .is_unnamed = strstr(text, "+0x") != NULL});
    }
    return id_map_get(&functions->by_name, name);
}

void functions_make(struct functions *functions, struct definitions *definitions)
{
    struct id_map children = {0};
    TABLE_PUSH(&functions->all, (struct function){.name = NO_TEXT, .calls_mpi = true});
    TABLE_PUSH(&functions->nodes, (struct function_node){ROOT_NODE, NO_FUNCTION});
    for (uint32_t id = 0; id < definitions->contexts.count; id++) {
        const struct context *context = &definitions->contexts.at[id];
        const uint32_t name = definitions->regions.at[context->region].name;
        const char *file = text_of(definitions, context->file);
        struct own_frame frame = context->parent == ID_NONE ? (struct own_frame){ROOT_NODE, ID_NONE, false}
                                                            : functions->of_context.at[context->parent];
        /* Below Python, machine code without lines is an extension that came ready made. */
        if (frame.node == ROOT_NODE ||
            !(is_of_library(text_of(definitions, name), file) || (frame.is_in_script && !context->line))) {
            const struct function_node node = {frame.node, function_named(functions, definitions, name)};
            const uint64_t key = id_pair(node.parent, node.function);
            if (functions->nodes.at[node.parent].function != node.function) {
                if (id_map_get(&children, key) == ID_NONE) {
                    require_memory(id_map_put(&children, key, (uint32_t)functions->nodes.count));
                    TABLE_PUSH(&functions->nodes, node);
                }
                frame.node = id_map_get(&children, key);
            }
            frame.context = id;
        }
        frame.is_in_script |= is_script(file);
        TABLE_PUSH(&functions->of_context, frame);
    }
    id_map_free(&children);
}

void functions_find_callers_of_mpi(struct functions *functions, const struct activities *activities)
{
    TABLE(bool) leads_to_mpi = {0};
    TABLE_ZEROS(&leads_to_mpi, activities->paths.count);
    TABLE_EACH (activity, &activities->all)
        leads_to_mpi.at[activity->path] |= activity->kind == ACTIVITY_CALL;
    for (size_t path = activities->paths.count; --path;) {
        const uint32_t function = id_map_get(&functions->by_name, activities->paths.at[path].name);
        leads_to_mpi.at[activities->paths.at[path].parent] |= leads_to_mpi.at[path];
        if (function != ID_NONE)
            functions->all.at[function].calls_mpi |= leads_to_mpi.at[path];
    }
    TABLE_FREE(&leads_to_mpi);
}

void functions_free(struct functions *functions)
{
    TABLE_FREE(&functions->all);
    TABLE_FREE(&functions->nodes);
    TABLE_FREE(&functions->of_context);
    id_map_free(&functions->by_name);
}
