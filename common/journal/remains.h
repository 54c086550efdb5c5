/* What a killed or running job has in its archive folder: a journal, and no archive yet. */
#pragma once

#include "common/journal/replace.h"

#include <inttypes.h>
#include <limits.h>

/* The file `job` in the journal's folder. */
struct job_file {
    uint32_t rank_count;
    bool compress;
    uint64_t id;           /* names the job's folder under TARRY_TMPDIR */
    char tmpdir[PATH_MAX]; /* that of rank 0, or "" */
};

#define LOCAL_FOLDER "%s/tarry-%016" PRIx64 /* TARRY_TMPDIR, id */

/* Sets errno when it fails. */
bool job_file_write(const char *journal_folder, const struct job_file *job);

/* Whether the folder has a journal, and no archive. */
bool remains_exist(const char *folder);

/* Collective. Writes an archive of the remains into the folder `scratch`, and leaves them as they are. */
bool remains_convert(const char *folder, const char *scratch, struct failure *failure);

/* Collective. Collects what the job left on these nodes, and puts an archive in the journal's place. Refuses
 * while the job runs, and, unless `partial`, while ranks may still lie on other nodes. */
enum replacement remains_recover(const char *folder, bool partial, struct failure *failure);

/* Removes a rank's files from a journal's folder. */
void journal_remove_rank(const char *journal_folder, uint32_t rank);
