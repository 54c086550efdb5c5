/* A preload is not asked when a language runtime calls dlsym on the MPI library's own handle, or when a
 * plug-in is loaded with RTLD_DEEPBIND. So the library's symbol table, in this process's memory, is made to
 * name a third entry of each wrapper, which calls the library's real function. */
#pragma once

#include "recorder/base/interpose.h"

#include <stdbool.h>

struct redirect {
    const char *name; /* with its P */
    any_function entry;
    any_function *library;
};

// clang-format off
#define REDIRECT(name) {"P" #name, (any_function)redirected_##name, &library_##name}
// clang-format on

/* Each ends with a NULL name. */
extern const struct redirect wrapper_redirects[], lifecycle_redirects[], session_redirects[];

/* Does its work once. False if the symbol table cannot be changed. */
bool redirect_library(void);
/* The library's function for one of those entries; any other address as it is. */
any_function redirect_undone(any_function address);
