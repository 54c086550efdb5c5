/* Finds a folder for the archive that no other job uses. */
#pragma once

#include "common/parallel/processes.h"

#include <limits.h>

struct claimed_folder {
    char path[PATH_MAX]; /* absolute, since the program may change its folder */
    uint64_t job_id;
    uint64_t max_size;
};

/* For rank 0. Makes the folder, with a journal that has only its job file. */
bool claim_folder(struct claimed_folder *claimed, uint32_t rank_count, struct failure *failure);
