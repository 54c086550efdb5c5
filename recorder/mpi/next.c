#include "recorder/mpi/next.h"

#include "common/diagnostics.h"
#include "recorder/mpi/redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

enum { STATUS_SYMBOL_NOT_FOUND = 127 };

/* A program that links libtarry after its MPI library reaches the library first. */
static void *find_in_mpi(const char *name)
{
    Dl_info mpi;
    void *unwrapped = dlsym(RTLD_DEFAULT, "PMPI_Comm_rank");
    void *library =
        unwrapped && dladdr(unwrapped, &mpi) ? dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? dlsym(library, name) : NULL;
}

any_function find_next(_Atomic any_function *kept, const char *name)
{
    const int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, name);
    if (!address)
        address = find_in_mpi(name);
    if (!address) {
        say("the MPI library has no %s", name);
        _exit(STATUS_SYMBOL_NOT_FOUND);
    }
    errno = saved_errno;
    const any_function function = redirect_undone((any_function)address);
    *kept = function;
    return function;
}
