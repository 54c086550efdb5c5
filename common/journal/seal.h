/* Gives the files of a rank that has finished their compact form, which needs neither the buffers nor the
 * program. */
#pragma once

#include "common/journal/job_file.h"

/* Each file is replaced whole or not at all, and the rank's own last, so the rank can be read at any moment.
 * It fails if the sealed definitions need more than `room_for_names`, unless that is 0. */
bool journal_seal_rank(const struct journal_files *files, uint32_t rank, uint64_t room_for_names,
                       struct failure *failure);
