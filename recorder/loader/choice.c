#include "recorder/loader/choice.h"

#include "common/files.h"
#include "common/mpi_builds.h"
#include "recorder/loader/interface_digest.h"
#include "recorder/run_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUILD_ADVICE "build Tarry with that MPI's mpicc, and install it in the same place"

static char own_folder[PATH_MAX];

void choice_find_own_folder(void)
{
    Dl_info own;
    if (!*own_folder && dladdr(own_folder, &own) && realpath(own.dli_fname, own_folder))
        *strrchr(own_folder, '/') = '\0';
}

/* meson.build gives the same names. */
static void name_family(const struct loaded_file *library, char family[NAME_MAX])
{
    const char *name = basename(library->path);
    name += strncmp(name, "lib", strlen("lib")) == 0 ? strlen("lib") : 0;
    if (strncmp(name, "mpi_abi", strlen("mpi_abi")) == 0)
        snprintf(family, NAME_MAX, "abi");
    else if (file_symbol(library, "ompi_mpi_comm_world"))
        snprintf(family, NAME_MAX, "openmpi");
    else if (file_symbol(library, "MPIR_Dup_fn"))
        snprintf(family, NAME_MAX, "mpich");
    else
        snprintf(family, NAME_MAX, "other_%.*s", (int)strcspn(name, "."), name);
}

static const struct mpi_recorder *try_recorder(const char *name, struct failure *failure)
{
    char path[PATH_MAX];
    format_path(path, "%s/" RECORDER_PREFIX "%s" RECORDER_SUFFIX, own_folder, name);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct mpi_recorder *recorder = handle ? dlsym(handle, MPI_RECORDER_SYMBOL) : NULL;
    if (recorder && strcmp(recorder->interface, INTERFACE_DIGEST) == 0) {
        run_log(RUN_LOG_RECORDER, name);
        return recorder;
    }
    if (recorder)
        failed(failure, "%s is of another version of Tarry", path);
    else
        failed(failure, "%s", dlerror());
    if (handle)
        dlclose(handle);
    return NULL;
}

const struct mpi_recorder *load_recorder_for(const struct loaded_file *library, struct failure *failure)
{
    char family[NAME_MAX];
    struct failure first = {0};
    name_family(library, family);
    choice_find_own_folder();
    struct mpi_builds builds = find_mpi_builds(own_folder, RECORDER_PREFIX, family, RECORDER_SUFFIX);
    /* A recorder sees only what is global, and Python loads the library privately. */
    if (builds.count)
        dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    const struct mpi_recorder *recorder = NULL;
    for (size_t i = 0; !recorder && i < builds.count; i++)
        recorder = try_recorder(builds.names[i], &first);
    if (!recorder)
        failed(failure, "no recorder fits %s%s%s%s; " BUILD_ADVICE, library->path, *first.text ? " (" : "",
               first.text, *first.text ? ")" : "");
    return recorder;
}
