/* The file `job` in a journal's folder, and where it says that the ranks' files lie. */
#pragma once

#include "common/failure.h"

#include <inttypes.h>
#include <limits.h>

struct job_file {
    uint32_t rank_count;
    bool compress;
    uint64_t id;           /* names the job's folder under TARRY_TMPDIR */
    char tmpdir[PATH_MAX]; /* that of rank 0, or "" */
};

#define LOCAL_FOLDER "%s/tarry-%016" PRIx64 /* TARRY_TMPDIR, id */

/* Under this process's TARRY_TMPDIR, under the job's, and in the recording's own folder. */
enum { LOCAL_FOLDERS = 2, SHARED_FOLDER = LOCAL_FOLDERS, MAX_JOURNAL_FOLDERS };

struct journal_files {
    uint32_t rank_count;
    char folders[MAX_JOURNAL_FOLDERS][PATH_MAX]; /* searched in order for each rank; "" is skipped */
};

/* Sets errno when it fails. */
bool job_file_write(const char *journal_folder, const struct job_file *job);
/* Whether a recording's folder has a journal, and no archive. */
bool holds_only_journal(const char *folder);
/* Collective. Reads the job file in a recording's folder. */
bool journal_locate(const char *folder, struct job_file *job, struct journal_files *files,
                    struct failure *failure);
/* Removes a rank's files from a journal's folder. */
void journal_remove_rank(const char *journal_folder, uint32_t rank);
