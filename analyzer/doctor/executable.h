/* What a program's file says about whether it can be traced. */
#pragma once

#include "analyzer/support/table.h"
#include "common/symbols/build_id.h"

#include <stdbool.h>

struct executable {
    bool elf, dynamic;
    unsigned machine, word_class;
    bool defines_mpi; /* MPI_Init is inside the file itself */
    bool is_mpi_library;
    bool has_sanitizer; /* AddressSanitizer */
    bool has_symbols;
    build_id_text build_id;
    bool changes_user; /* set-user-ID or set-group-ID */
};

/* False, with errno, when the file cannot be read. */
bool executable_read(const char *path, struct executable *executable);
bool executable_has_lines(const char *path, const struct executable *executable);

struct library {
    char *name;
    char *path; /* NULL when the loader cannot find it */
};

typedef TABLE(struct library) library_list;

/* Every library that the loader would load for this file, in its order. False when ldd fails. */
bool libraries_list(const char *path, library_list *libraries);
void libraries_free(library_list *libraries);
