/* TARRY_TMPDIR: recording on the node, and bringing the files to the archive's folder when the job ends
 * early. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sets recording.journal. */
void local_storage_choose(uint64_t job_id);

/* The rest do nothing unless this rank records on its node. */

/* Has SIGTERM and exit copy the files. */
void local_storage_guard(void);
/* Copies the files to the archive's folder. Safe in a signal handler. */
void local_storage_copy(void);
/* The same, but it leaves nothing on the node. False, with errno set, when the files are still there. */
bool local_storage_move(void);
void local_storage_remove(void);
