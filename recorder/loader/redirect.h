/* Puts a recorder's wrappers between the program and its MPI library.
 *
 * The library's symbol table, in this process's memory, is made to name the wrappers, and what the loader has
 * bound already is bound anew. So libtarry.so need not export names that the library may lack, and it also
 * gets calls through dlsym on the library's own handle, and from plug-ins loaded with RTLD_DEEPBIND. */
#pragma once

#include "recorder/loader/loaded_file.h"
#include "recorder/loader/mpi_recorder.h"

enum redirection { REDIRECTED_NOTHING, REDIRECTED_MOST, REDIRECTED_ALL };

enum redirection redirect_calls(const struct loaded_file *library, const struct mpi_recorder *recorder);

struct redirected_function {
    const char *name;
    any_function wrapper;
};

/* The same for any library, with a list that ends with a NULL name. Its own bound calls stay as they are. */
enum redirection redirect_functions(const struct loaded_file *library,
                                    const struct redirected_function *list);
