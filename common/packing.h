/* Replaces a file by its packed twin, or back. The old file goes only once the new one is whole and on disk,
 * so an interruption loses nothing, and a second try finishes the job.
 *
 * Another process may be going the other way, with no lock between the two. So the old file is first set
 * aside, and comes back unless its twin is still there after that; of two such steps, at most one finds the
 * twin. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An interruption may leave NAME.WORD with one of these, where WORD has no dot. The first can be removed; the
 * second is the file NAME itself, and belongs back. */
#define PARTIAL_SUFFIX ".partial"
#define ASIDE_SUFFIX ".aside"

struct packing {
    uint64_t plain_bytes, packed_bytes;
    char error[160]; /* after a failure: why, without the file's name */
};

/* Both take the name of the plain file, and leave the old file in place when they fail. */
bool pack_file(const char *plain_path, struct packing *outcome);
bool unpack_file(const char *plain_path, struct packing *outcome);
