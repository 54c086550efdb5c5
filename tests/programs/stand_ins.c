/* Preload this behind the recorder. Variables choose what it changes. It is also a plug-in. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int plugin_barrier(MPI_Comm comm);

int plugin_barrier(MPI_Comm comm)
{
    const int result = MPI_Barrier(comm);
    KEEP_FRAME();
    return result;
}

/* SLOW_START_MS: rank 1 stalls as the library's start-up returns. */
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const int result = NEXT(MPI_Init_thread)(argc, argv, required, provided);
    const char *delay = getenv("SLOW_START_MS");
    if (delay && world_rank() == 1)
        sleep_ms(strtol(delay, NULL, 10));
    return result;
}

/* No real MPI library may be left by a jump. */
int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    (void)source, (void)tag, (void)comm, (void)status;
    return pause();
}

/* FLOCK: "fails" as on Lustre without that option, or is "local" as between the nodes of GPFS. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
int flock(int file, int operation)
{
    const char *behaviour = getenv("FLOCK");
    if (!behaviour)
        return NEXT(flock)(file, operation);
    errno = ENOSYS;
    return *behaviour == 'f' ? -1 : 0;
}

/* KILL_AT_RENAME: the process dies at its n-th rename. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int rename(const char *from, const char *to)
{
    static long renames;
    const char *fatal = getenv("KILL_AT_RENAME");
    if (fatal && ++renames == strtol(fatal, NULL, 10))
        _exit(9);
    return NEXT(rename)(from, to);
}
