/* MPI libraries disagree on every handle and constant, so no wrapper of ours may serve another one. */
#include "recorder/mpi/other_mpi.h"

#include "common/vector.h"
#include "recorder/process.h"
#include "recorder/run_log.h"
#include "recorder/settings.h"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined OPEN_MPI
#define OUR_MPI "Open MPI"
#elif defined MPICH
#define OUR_MPI "MPICH"
#else
#define OUR_MPI "another MPI library"
#endif

/* A function that every MPI library has, and that we do not wrap. */
#define WITNESS "PMPI_Comm_rank"

typedef VECTOR(const char *) name_list;

static int note_candidate(struct dl_phdr_info *library, size_t size, void *names)
{
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    return slash && strncmp(slash, "/libmpi", strlen("/libmpi")) == 0 &&
           !VECTOR_PUSH((name_list *)names, library->dlpi_name);
}

static void *witness_of(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *witness = library ? dlsym(library, WITNESS) : NULL;
    if (library)
        dlclose(library);
    return witness;
}

/* The file of the other library, or NULL. */
static const char *other_mpi(void)
{
    static char anchor;
    Dl_info self, other = {0};
    name_list names = {0};
    dl_iterate_phdr(note_candidate, &names);
    const void *ours = names.count > 1 && dladdr(&anchor, &self) ? witness_of(self.dli_fname) : NULL;
    for (size_t i = 0; ours && i < names.count && !other.dli_fname; i++) {
        const void *theirs = witness_of(names.at[i]);
        if (theirs && theirs != ours)
            dladdr(theirs, &other);
    }
    free(names.at);
    return other.dli_fname;
}

static void complain(const char *other)
{
    if (process_is_first_rank())
        say_unrecorded("this libtarry.so was built for " OUR_MPI
                       ", but the program uses %s, so nothing is recorded; "
                       "build Tarry with that MPI's mpicc",
                       other);
}

bool found_other_mpi(void)
{
    const char *other = other_mpi();
    if (other)
        complain(other);
    return other;
}

/* False when LD_PRELOAD does not name us. */
static bool leave_preload(void)
{
    const char *preload = setting_text("LD_PRELOAD");
    char *words = preload && strstr(preload, "libtarry") ? strdup(preload) : NULL;
    char *kept = words ? calloc(strlen(words) + 2, 1) : NULL;
    char *rest = words, *end = kept;
    for (const char *word; kept && (word = strsep(&rest, ": "));)
        if (word[0] && !strstr(word, "libtarry"))
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), word);
    const bool left = kept && setenv("LD_PRELOAD", kept, 1) == 0;
    free(words);
    free(kept);
    return left;
}

/* Our MPI library would also take over symbols of the other, so the only safe way on is a new start. */
__attribute__((constructor)) static void restart_without_tarry(int count, char **arguments)
{
    (void)count;
    const char *other = other_mpi();
    if (!other || !leave_preload())
        return;
    complain(other);
    execv("/proc/self/exe", arguments);
}
