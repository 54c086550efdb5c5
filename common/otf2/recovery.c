#include "common/otf2/recovery.h"

#include "common/files.h"
#include "common/journal/layout.h"
#include "common/journal/liveness.h"
#include "common/otf2/convert.h"
#include "common/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool copy_into(const char *journal_folder, const char *from)
{
    char to[PATH_MAX], scratch[PATH_MAX], word[UNIQUE_WORD_SIZE];
    unique_word(word);
    return format_path(to, "%s%s", journal_folder, strrchr(from, '/')) &&
           format_path(scratch, "%s.%s", to, word) && copy_file(from, scratch, to, true);
}

/* The rank's own file goes last, so a rank is found only where all of it lies. Another process may be doing
 * the same: it removes the rank's file first, once it has copied everything. */
static void collect_rank(const char *local, const char *journal_folder, uint32_t rank,
                         struct failure *failure)
{
    char path[PATH_MAX];
    bool copied = true;
    for (uint32_t thread = 0;
         copied && format_path(path, THREAD_FILE, local, rank, thread) && access(path, F_OK) == 0; thread++)
        copied = copy_into(journal_folder, path);
    int error = errno;
    format_path(path, RANK_FILE, local, rank);
    if (copied && copy_into(journal_folder, path)) {
        journal_remove_rank(local, rank);
        return;
    }
    error = copied ? errno : error;
    if (access(path, F_OK) == 0)
        failed(failure, "cannot copy rank %u from %s to %s: %s", rank, local, journal_folder,
               strerror(error));
}

/* Where locks work, the processes of a node take turns, so the first one collects all that lies there. */
static void collect_node(const char *local, const char *journal_folder, struct failure *failure)
{
    DIR *folder = opendir(local);
    if (!folder)
        return;
    flock(dirfd(folder), LOCK_EX);
    for (const struct dirent *entry; !failure->text[0] && (entry = readdir(folder));) {
        char *suffix;
        const uint32_t rank = (uint32_t)strtoul(entry->d_name, &suffix, 10);
        if (strcmp(suffix, ".rank") == 0 && liveness_check(local, rank, &(struct liveness){0}, failure))
            collect_rank(local, journal_folder, rank, failure);
    }
    rmdir(local);
    closedir(folder);
}

struct recovery {
    struct job_file job;
    struct journal_files files;
    bool partial;
    struct failure *failure;
    struct liveness first_look;
};

static struct liveness look_at_share(const struct recovery *recovery)
{
    struct liveness liveness = {0};
    const uint32_t end = first_rank_of(process_index() + 1, recovery->job.rank_count);
    for (uint32_t rank = first_rank_of(process_index(), recovery->job.rank_count);
         rank < end &&
         liveness_check(recovery->files.folders[SHARED_FOLDER], rank, &liveness, recovery->failure);
         rank++)
        if (!recovery->partial && recovery->job.tmpdir[0] && liveness.lies_elsewhere)
            failed(recovery->failure,
                   "rank %u is still in TARRY_TMPDIR on its node; run this under the job's launcher on all "
                   "its nodes, or "
                   "add --partial to go on without it",
                   rank);
    return liveness;
}

static bool is_unchanged(void *context)
{
    const struct recovery *recovery = context;
    if (look_at_share(recovery).fingerprint != recovery->first_look.fingerprint)
        failed(recovery->failure, "the job is still running; `tarry analyze` can read a running job");
    return share_failure(recovery->failure);
}

/* An archive that is still in the page cache is no replacement yet. */
static bool is_unchanged_and_stored(void *context)
{
    const struct recovery *recovery = context;
    const int folder = open(recovery->files.folders[SHARED_FOLDER], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && syncfs(folder) != 0)
        failed(recovery->failure, "cannot store the archive: %s", strerror(errno));
    if (folder >= 0)
        close(folder);
    return is_unchanged(context);
}

static bool prepare_recovery(const char *folder, struct recovery *recovery)
{
    if (!journal_locate(folder, &recovery->job, &recovery->files, recovery->failure))
        return false;
    for (size_t i = 0; i < LOCAL_FOLDERS; i++)
        collect_node(recovery->files.folders[i], recovery->files.folders[SHARED_FOLDER], recovery->failure);
    if (!share_failure(recovery->failure))
        return false;
    recovery->first_look = look_at_share(recovery);
    if (!recovery->failure->text[0])
        liveness_await_beats(&recovery->first_look);
    return is_unchanged(recovery);
}

/* What still lies on a node by now belongs to a rank that runs, and would not be removed with the rest. */
static enum replacement replace_from_shared(const char *folder, struct recovery *recovery)
{
    for (size_t i = 0; i < LOCAL_FOLDERS; i++)
        recovery->files.folders[i][0] = '\0';
    return journal_replace(&(struct conversion){&recovery->files, folder, recovery->job.compress},
                           is_unchanged_and_stored, recovery, recovery->failure);
}

enum replacement journal_recover(const char *folder, bool partial, struct failure *failure)
{
    struct recovery recovery = {.partial = partial, .failure = failure};
    enum replacement outcome = REPLACEMENT_FAILED;
    if (prepare_recovery(folder, &recovery))
        outcome = replace_from_shared(folder, &recovery);
    else if (is_root_process() && replacement_finish(folder))
        outcome = REPLACEMENT_BY_OTHER;
    broadcast_from_root(&outcome, sizeof outcome);
    if (is_root_process())
        replacement_remove_journal(folder);
    return outcome;
}
