/* The binaries whose frames a recording has without lines, and the files that were found for them. */
#pragma once

#include "analyzer/source/definitions.h"
#include "analyzer/source/symbol_files.h"
#include "common/symbols/build_id.h"
#include "common/symbols/module_file.h"

#include <string.h>

struct wanted_module {
    build_id_text build_id;
    const char *path; /* where it ran */
    bool is_executable;
    size_t unnamed; /* contexts without a symbol */
    struct symbol_file found;
    struct module_file *file; /* or NULL */
    bool improved;            /* the file gave some frame a better name, or a line */
};

struct wanted_modules {
    TABLE(struct wanted_module) all;
    struct id_map by_text; /* from a context's `module` */
};

void wanted_modules_open(struct wanted_modules *modules, const struct definitions *definitions,
                         struct symbol_files *files);
/* Adds to the definitions' `symbol_warnings`: for each place that was of no use, or else for a program that
 * stays without names. It reorders the modules, so it comes after the last wanted_module_of. */
void wanted_modules_warn(struct wanted_modules *modules, struct definitions *definitions,
                         const struct symbol_options *options, const struct symbol_files *files);
void wanted_modules_close(struct wanted_modules *modules);

/* NULL unless a file was found for the context's module. */
static inline struct wanted_module *wanted_module_of(const struct wanted_modules *modules,
                                                     const struct context *context)
{
    const uint32_t index = id_map_get(&modules->by_text, context->module);
    return index != ID_NONE && modules->all.at[index].file ? &modules->all.at[index] : NULL;
}

static inline bool is_offset_name(const char *function)
{
    return strstr(function, "+0x") != NULL;
}
