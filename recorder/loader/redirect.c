#include "recorder/loader/redirect.h"

#include "common/vector.h"

#include <stdlib.h>

struct changes {
    const void *spared; /* an address in the file whose calls keep going straight to the library */
    struct id_map old;
    VECTOR(uintptr_t) new;
    bool has_missed;
};

static void redirect(const struct loaded_file *file, const char *name, any_function entry,
                     struct changes *changes)
{
    const uintptr_t old = file_symbol(file, name);
    changes->has_missed |= old && (!VECTOR_PUSH(&changes->new, (uintptr_t)entry) ||
                                   !id_map_put(&changes->old, old, (uint32_t)changes->new.count - 1));
    redirect_symbol(file, name, (uintptr_t)entry);
}

/* Its call paths then end in the program, and its own use of MPI is not taken for the program's. */
static void stand_before_tool(const struct loaded_file *library, const struct wrapper *wrapper,
                              struct changes *changes)
{
    struct loaded_file tool;
    void *next = dlsym(RTLD_NEXT, wrapper->name + 1);
    if (!next || file_holds(library, next) || !find_loaded_file(&tool, file_holds, next) ||
        !open_symbols(&tool, true))
        return;
    wrapper->next[BEFORE_TOOL] = (any_function)next;
    redirect(&tool, wrapper->name + 1, wrapper->entries[BEFORE_TOOL], changes);
    open_symbols(&tool, false);
}

static void wrap(const struct loaded_file *library, const struct wrapper *wrapper, struct changes *changes)
{
    const uintptr_t function = file_symbol(library, wrapper->name);
    if (!function)
        return;
    wrapper->next[BEFORE_LIBRARY] = (any_function)function; // NOLINT(performance-no-int-to-ptr)
    stand_before_tool(library, wrapper, changes);
    redirect(library, wrapper->name, wrapper->entries[BEFORE_LIBRARY], changes);
    redirect(library, wrapper->name + 1, wrapper->entries[BEFORE_LIBRARY], changes);
}

static bool rebind_and_go_on(const struct loaded_file *file, const void *context)
{
    struct changes *changes = *(struct changes *const *)context;
    if (!file_holds(file, changes->spared))
        changes->has_missed |= !rebind(file, &changes->old, changes->new.at);
    return false;
}

static enum redirection rebind_all(struct changes *changes)
{
    find_loaded_file(&(struct loaded_file){0}, rebind_and_go_on, &changes);
    id_map_free(&changes->old);
    free(changes->new.at);
    return changes->has_missed ? REDIRECTED_MOST : REDIRECTED_ALL;
}

enum redirection redirect_calls(const struct loaded_file *library, const struct mpi_recorder *recorder)
{
    struct changes changes = {.spared = recorder};
    if (!open_symbols(library, true))
        return REDIRECTED_NOTHING;
    for (size_t i = 0; i < WRAPPER_TABLES; i++)
        for (const struct wrapper *wrapper = recorder->wrappers[i]; wrapper->name; wrapper++)
            wrap(library, wrapper, &changes);
    open_symbols(library, false);
    return rebind_all(&changes);
}

enum redirection redirect_functions(const struct loaded_file *library, const struct redirected_function *list)
{
    struct changes changes = {.spared = library->dynamic};
    if (!open_symbols(library, true))
        return REDIRECTED_NOTHING;
    for (; list->name; list++)
        redirect(library, list->name, list->wrapper, &changes);
    open_symbols(library, false);
    return rebind_all(&changes);
}
