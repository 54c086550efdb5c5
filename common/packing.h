/* Replaces a file by its packed twin, or back. The old file goes only once the new one is whole and on disk,
 * so an interruption loses nothing, and a second try finishes the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PARTIAL_SUFFIX ".partial"

struct packing {
    uint64_t plain_bytes, packed_bytes;
    char error[160]; /* after a failure: why, without the file's name */
};

/* Both take the name of the plain file, and leave the old file in place when they fail. */
bool pack_file(const char *plain_path, struct packing *outcome);
bool unpack_file(const char *plain_path, struct packing *outcome);
