/* Holds the process under a memory limit. Large tables become mappings of unlinked scratch files, and a timer
 * drops their pages from the process whenever it nears the limit; the kernel brings them back on use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No large table may exist at the start or at the stop. A failure goes to team_fail. */
bool spill_start(uint64_t limit, const char *folder);
/* Says so if what cannot be spilled took the process over the limit. */
void spill_stop(void);
bool spill_active(void);

/* Grows a mapping, or makes one from NULL. */
void *spill_resize(void *address, size_t size);
void spill_release(void *address);
