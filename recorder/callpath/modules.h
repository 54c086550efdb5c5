/* The executable and libraries that addresses belong to. Callers hold the call-path lock. */
#pragma once

#include "common/symbols/build_id.h"
#include "common/symbols/stack_table.h"

#include <elfutils/libdw.h>

enum module_role {
    MODULE_PROGRAM,
    MODULE_HIDDEN,      /* MPI, CUDA, the OpenMP runtimes with OMPT, language bindings, and Tarry */
    MODULE_RUNTIME,     /* the languages' libraries, which also call `main` and start threads */
    MODULE_INTERPRETER, /* Python's own machine code */
};

struct module {
    struct module *next;
    bool loaded; /* known to be, since the last dlclose */
    uintptr_t bias, low, high;
    enum module_role role;
    bool is_executable, is_openmp, is_tarry;
    uint32_t number; /* among the announced modules, or MODULE_NONE */
    build_id_text build_id;
    char *path;
    bool opened;
    Elf *unwind_file;
    Dwarf_CFI *unwind_table;
    bool named;
    struct module_file *names; /* opened only for instrumented functions */
};

/* NULL for code that is in no file. A module lasts until modules_free. */
struct module *module_at(uintptr_t address);
/* The same without asking the loader, so only among those that were asked for before. */
struct module *known_module_at(uintptr_t address);
/* NULL where the file has none, or is no longer the one that was loaded. */
Dwarf_CFI *module_unwind_table(struct module *module);
/* As callpath_name_function. */
bool module_name_function(uintptr_t address, struct source_frame *frame, const char **symbol);
/* After a dlclose, when addresses may have changed their owner. */
void modules_forget_addresses(void);
void modules_free(void);
