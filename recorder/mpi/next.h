/* Every wrapper is exported as MPI_X and as PMPI_X, since Fortran bindings call the second, and so do tools
 * that stand before us. Each passes the call on to the next library that has the same name, so a tool that
 * stands behind us gets it too. */
#pragma once

#include "recorder/base/interpose.h"

/* Ends the program when no library has the function, as the dynamic linker would. Keeps errno. */
any_function find_next(_Atomic any_function *kept, const char *name);

ALWAYS_INLINE any_function next_function(_Atomic any_function *kept, const char *name)
{
    const any_function next = atomic_load_explicit(kept, memory_order_relaxed);
    return __builtin_expect(next != 0, 1) ? next : find_next(kept, name);
}
