#include "analyzer/support/launch.h"

#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *text_of(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text && *text ? text : NULL;
}

static long number_of(const char *variable)
{
    return text_of(variable) ? strtol(text_of(variable), NULL, 10) : 0;
}

/* A launcher inside a Slurm step passes that step's variables on, so those come last. */
static const struct launcher {
    const char *sign, *rank, *size;
    const char *families[3];
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"openmpi", "other_*"}},
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE", {"mpich", "abi", "other_*"}},
    {"PMI_ID", "PMI_ID", NULL, {"mpich", "abi", "other_*"}},
    {"PMIX_RANK", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"openmpi", "mpich", "other_*"}},
    /* Only a library that is linked with Slurm's own PMI can start here, and nothing shows which that is. */
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {NULL}},
};

/* Open MPI tells its version from 5 on, whose launcher cannot always start the older library, nor the
 * reverse. */
static void name_open_mpi(char family[MPI_BUILD_NAME_SIZE])
{
    snprintf(family, MPI_BUILD_NAME_SIZE, "openmpi-%ld",
             text_of("OMPI_VERSION") ? number_of("OMPI_VERSION") : 4);
}

struct launch launch_find(void)
{
    const struct launcher *found = launchers, *end = launchers + sizeof launchers / sizeof *launchers;
    while (found < end && !text_of(found->sign))
        found++;
    if (found == end)
        return (struct launch){.size = 1};
    struct launch launch = {number_of(found->rank), number_of(found->size), {""}};
    if (text_of(MPI_VARIABLE)) {
        snprintf(*launch.families, MPI_BUILD_NAME_SIZE, "%s", text_of(MPI_VARIABLE));
        return launch;
    }
    if (found == launchers)
        name_open_mpi(*launch.families);
    for (size_t i = 0; i < sizeof found->families / sizeof *found->families && found->families[i]; i++)
        snprintf(launch.families[i + 1], MPI_BUILD_NAME_SIZE, "%s", found->families[i]);
    return launch;
}

/* The mark is a flag that means nothing to a socket, and that all who inherited it share. */
static bool claim_socket(int socket)
{
    struct pollfd state = {socket, POLLRDHUP, 0};
    const int flags = fcntl(socket, F_GETFL);
    return !(flags & O_APPEND) && poll(&state, 1, 0) == 0 && fcntl(socket, F_SETFL, flags | O_APPEND) == 0;
}

/* The launcher removes its folder when it ends. */
static bool claim_in_folder(const char *folder)
{
    char path[PATH_MAX];
    format_path(path, "%s/tarry-%s-%ld", folder, text_of("PMIX_NAMESPACE"), number_of("PMIX_RANK"));
    const int mark = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return mark >= 0 ? close(mark) == 0 : errno != EEXIST;
}

/* Otherwise a script runs this process, and may run more. */
static bool is_launched_itself(const char *variable)
{
    char path[PATH_MAX], *setting = NULL;
    size_t room = 0;
    format_path(path, "/proc/%d/environ", getppid());
    FILE *settings = fopen(path, "re");
    bool is_inherited = false;
    while (settings && !is_inherited && getdelim(&setting, &room, '\0', settings) > 0)
        is_inherited = strncmp(setting, variable, strlen(variable)) == 0;
    if (settings)
        fclose(settings);
    free(setting);
    return !is_inherited;
}

bool launch_claim_mpi(void)
{
    /* Over a port there is nothing to mark. */
    if (text_of("PMI_PORT") && text_of("PMI_ID"))
        return is_launched_itself("PMI_ID=");
    if (text_of("PMI_FD") && !text_of("OMPI_COMM_WORLD_SIZE"))
        return claim_socket((int)number_of("PMI_FD"));
    return !text_of("PMIX_SERVER_TMPDIR") || !text_of("PMIX_NAMESPACE") ||
           claim_in_folder(text_of("PMIX_SERVER_TMPDIR"));
}
