/* A loaded file's dynamic symbols and relocations, as they lie in this process's memory. */
#pragma once

#include "common/id_map.h"

#include <link.h>

struct loaded_file {
    const char *path; /* "" for the executable */
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic;
};

/* The first of the process's files that passes the test. False when none does. */
bool find_loaded_file(struct loaded_file *file, bool (*test)(const struct loaded_file *, const void *context),
                      const void *context);
bool file_holds(const struct loaded_file *file, const void *address);
/* Where the file itself defines it; else 0. */
uintptr_t file_symbol(const struct loaded_file *file, const char *name);

/* The rest are false when the kernel does not let the pages be written. */

/* Brackets calls of redirect_symbol. */
bool open_symbols(const struct loaded_file *file, bool is_open);
/* From now on, whoever looks this symbol of the file up finds `address`. */
void redirect_symbol(const struct loaded_file *file, const char *name, uintptr_t address);
/* Changes the addresses that the loader has already put into the file: each key of `old` to the entry of
 * `new` that its value names. */
bool rebind(const struct loaded_file *file, const struct id_map *old, const uintptr_t *new);
