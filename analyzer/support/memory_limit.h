/* Holds the process under a memory limit. Large tables become mappings of unlinked scratch files, and a timer
 * drops their pages from the process whenever it nears the limit; the kernel brings them back on use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No large table may exist at the start or at the stop. A failure goes to fail_later. */
bool memory_limit_start(uint64_t limit, const char *folder);
/* Says so if what cannot go to scratch files took the process over the limit. */
void memory_limit_stop(void);
bool memory_limit_active(void);

/* Grows a mapping, or makes one from NULL. */
void *scratch_mapping_resize(void *address, size_t size);
void scratch_mapping_release(void *address);
