/* After a failed write, libotf2 prints an error stack and then frees its buffer twice. So its errors never
 * return to it: they jump out, and what it had open is abandoned. */
#pragma once

#include "common/parallel/processes.h"

#include <otf2/otf2.h>

/* Runs `work`. False when libotf2 met an error, which `failure` then describes. */
bool otf2_guarded(void (*work)(void *context), void *context, struct failure *failure);

/* For use within `work`. The primary archive makes the folders when it is opened, and the anchor when it is
 * closed. The others write the files of locations, and none of them communicates. */
OTF2_Archive *otf2_open_for_writing(const char *folder, uint32_t rank_count, bool primary);
