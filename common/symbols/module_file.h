/* One executable or library on disk: its symbols, and the functions of its debug information.
 * Addresses are as the file counts them. */
#pragma once

#include "common/symbols/code_map.h"
#include "common/symbols/scope_index.h"

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL if the file is missing or has another build id. Separate debug files are looked for on this machine
 * only, never on a debuginfod server. */
struct module_file *module_file_open(const char *path, const char *build_id);
/* The same, for a file that may share part of its debug information with others, as `dwz` arranges. `find`
 * gives the path of the file with a build id, or NULL. */
typedef const char *file_finder(void *context, const char *build_id);
struct module_file *module_file_open_with(const char *path, const char *build_id, file_finder *find,
                                          void *context);
void module_file_close(struct module_file *file);
bool module_file_has_lines(const struct module_file *file);
/* Read at the first call. */
const struct code_map *module_file_code(struct module_file *file);

/* The mangled name of the symbol that covers the address, or NULL. */
const char *module_file_symbol(struct module_file *file, uint64_t address);
bool module_file_find_symbol(struct module_file *file, const char *symbol, uint64_t *address);

struct debug_function {
    Dwarf_Die die;
    Dwarf_Die unit; /* the one with the line table */
};

/* The function, not inlined, whose code holds the address. */
bool module_file_function(struct module_file *file, uint64_t address, struct debug_function *function);
/* The function with code of its own that has this linker name, in the same unit as the address. */
bool module_file_neighbour(struct module_file *file, uint64_t address, const char *name,
                           struct debug_function *function);
/* As scope_parts_of. */
scope_parts module_file_scope(struct module_file *file, Dwarf_Die *scope);

/* A function's mangled name if it has one, else its plain name, else NULL. */
const char *linker_name(Dwarf_Die *function);
