/* Opens the debug information of an ELF file, also where it is compressed with zstd, which libelf reads only
 * from version 0.189. */
#pragma once

#include "common/vector.h"

#include <elfutils/libdw.h>

/* Expanded sections, which must outlive the Elf and the Dwarf. All zeros is none. */
typedef VECTOR(void *) debug_sections;

/* NULL when there is no debug information. */
Dwarf *debug_sections_open(Elf *elf, debug_sections *expanded);
void debug_sections_free(debug_sections *expanded);

/* libdw ends the process when it runs out of memory. Within `work`, it ends only that, and the result is
 * false; the files that were open must not be used again. For one thread at a time. */
bool debug_sections_guarded(void (*work)(void *context), void *context);
