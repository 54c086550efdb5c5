/* What the loader and the launcher tell about this process, before MPI can be asked. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether anything that is loaded, besides the recorder, needs an MPI library. */
bool process_links_mpi(void);
/* True outside a launcher too. */
bool process_is_first_rank(void);
/* The table that the entry `tag` of a loaded file's dynamic section points to, or NULL. */
void *dynamic_table(const ElfW(Dyn) * dynamic, uintptr_t base, int tag);
/* The bytes that `ulimit -v` and `ulimit -d` still allow; UINT64_MAX without a limit. */
uint64_t address_space_left(void);
