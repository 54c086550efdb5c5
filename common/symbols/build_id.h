/* Build ids as text, which tells whether a file on disk is the one that ran. */
#pragma once

#include "common/symbols/stack_record.h"

#include <libelf.h>
#include <stdbool.h>

typedef char build_id_text[2 * MAX_BUILD_ID + 1];

void build_id_format(const unsigned char *bytes, size_t count, build_id_text text);
void build_id_of(Elf *elf, build_id_text text);

/* Maps the ELF file, keeping no descriptor open. NULL if it is unreadable or has another build id; "" stands
 * for none. Release it with elf_end. */
Elf *open_elf_with_build_id(const char *path, const char *build_id);
