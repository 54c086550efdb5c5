/* The ranges of code that a file's unwind entries cover. Compilers write one entry for each function, and
 * `strip` leaves them. */
#pragma once

#include <libelf.h>
#include <stdint.h>

/* Calls `take` for each entry of .eh_frame that can be read, in no particular order. */
void unwind_entries_each(Elf *elf, Elf_Scn *eh_frame,
                         void (*take)(void *context, uint64_t low, uint64_t high), void *context);
