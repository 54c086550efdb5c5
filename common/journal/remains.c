#include "common/journal/remains.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/journal/convert.h"
#include "common/journal/layout.h"
#include "common/journal/liveness.h"
#include "common/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define JOB_FILE "%s/job"

/* Where a job's files may lie. A folder that does not apply is "". */
struct remains {
    struct job_file job;
    char journal[PATH_MAX];
    char local[2][PATH_MAX]; /* under this process's TARRY_TMPDIR, and under the job's */
};

bool job_file_write(const char *journal_folder, const struct job_file *job)
{
    char path[PATH_MAX], text[PATH_MAX + 128];
    const int length =
        snprintf(text, sizeof text, "version %d\nranks %u\ncompress %d\nid %" PRIu64 "\ntmpdir %s\n",
                 JOURNAL_VERSION, job->rank_count, job->compress, job->id, job->tmpdir);
    if (!format_path(path, JOB_FILE, journal_folder))
        return false;
    const struct held_signal was_held = hold_file_size_signal();
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const bool written = descriptor >= 0 && write_at(descriptor, text, (size_t)length, 0);
    release_file_size_signal(was_held);
    return descriptor >= 0 && close(descriptor) == 0 && written;
}

static bool take_number(const char **text, const char *key, uint64_t *number)
{
    if (strncmp(*text, key, strlen(key)) != 0)
        return false;
    char *end;
    *number = strtoull(*text + strlen(key), &end, 10);
    *text = end + (*end == '\n');
    return *end == '\n';
}

static bool job_file_read(const char *journal_folder, struct job_file *job, struct failure *failure)
{
    char path[PATH_MAX], text[PATH_MAX + 128] = "";
    format_path(path, JOB_FILE, journal_folder);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return failed(failure, "%s: %s", path, strerror(errno));
    const bool got = read(descriptor, text, sizeof text - 1) > 0;
    close(descriptor);

    const char *at = text;
    uint64_t version, ranks, compress;
    if (!got || !take_number(&at, "version ", &version))
        return failed(failure, "%s is damaged", path);
    if (version != JOURNAL_VERSION)
        return failed(failure, "the journal has version %" PRIu64 ", and this Tarry reads version %d",
                      version, JOURNAL_VERSION);
    if (!take_number(&at, "ranks ", &ranks) || !take_number(&at, "compress ", &compress) ||
        !take_number(&at, "id ", &job->id) || strncmp(at, "tmpdir ", strlen("tmpdir ")) != 0 || !ranks)
        return failed(failure, "%s is damaged", path);
    if (ranks > MAX_JOURNAL_RANKS)
        return failed(failure, "%s names %" PRIu64 " ranks; the limit is %d", path, ranks, MAX_JOURNAL_RANKS);
    job->rank_count = (uint32_t)ranks;
    job->compress = compress;
    at += strlen("tmpdir ");
    format_path(job->tmpdir, "%.*s", (int)strcspn(at, "\n"), at);
    return true;
}

bool remains_exist(const char *folder)
{
    char job[PATH_MAX], anchor[PATH_MAX];
    return format_path(job, "%s/" JOURNAL_FOLDER "/job", folder) &&
           format_path(anchor, "%s/" ARCHIVE_NAME ".otf2", folder) && access(job, F_OK) == 0 &&
           access(anchor, F_OK) != 0;
}

static bool find_remains(const char *folder, struct remains *remains, struct failure *failure)
{
    *remains = (struct remains){0};
    format_path(remains->journal, "%s/" JOURNAL_FOLDER, folder);
    if (is_root_process())
        job_file_read(remains->journal, &remains->job, failure);
    if (!share_failure(failure))
        return false;
    broadcast_from_root(&remains->job, sizeof remains->job);
    const char *tmpdirs[2] = {getenv("TARRY_TMPDIR"), remains->job.tmpdir};
    for (size_t i = 0; i < 2; i++)
        if (tmpdirs[i] && tmpdirs[i][0])
            format_path(remains->local[i], LOCAL_FOLDER, tmpdirs[i], remains->job.id);
    return true;
}

bool remains_convert(const char *folder, const char *scratch, struct failure *failure)
{
    struct remains remains;
    if (!find_remains(folder, &remains, failure))
        return false;
    const struct conversion conversion = {.folders = {remains.local[0][0] ? remains.local[0] : NULL,
                                                      remains.local[1][0] ? remains.local[1] : NULL,
                                                      remains.journal},
                                          .archive = scratch,
                                          .rank_count = remains.job.rank_count};
    /* `tarry recover` may have moved a rank from its node just as it was read. */
    bool whole;
    return journal_convert(&conversion, &whole, failure) &&
           (whole || !remains.job.tmpdir[0] || journal_convert(&conversion, &whole, failure));
}

void journal_remove_rank(const char *journal_folder, uint32_t rank)
{
    char path[PATH_MAX];
    if (format_path(path, RANK_FILE, journal_folder, rank))
        unlink(path);
    for (uint32_t thread = 0;
         format_path(path, THREAD_FILE, journal_folder, rank, thread) && unlink(path) == 0;)
        thread++;
}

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
    struct remains remains;
    bool partial;
    struct failure *failure;
    struct liveness first_look;
};

static struct liveness look_at_share(const struct recovery *recovery)
{
    const struct remains *remains = &recovery->remains;
    struct liveness liveness = {0};
    const uint32_t end = first_rank_of(process_index() + 1, remains->job.rank_count);
    for (uint32_t rank = first_rank_of(process_index(), remains->job.rank_count);
         rank < end && liveness_check(remains->journal, rank, &liveness, recovery->failure); rank++)
        if (!recovery->partial && remains->job.tmpdir[0] && liveness.lies_elsewhere)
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
    const int folder = open(recovery->remains.journal, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && syncfs(folder) != 0)
        failed(recovery->failure, "cannot store the archive: %s", strerror(errno));
    if (folder >= 0)
        close(folder);
    return is_unchanged(context);
}

static bool prepare_recovery(const char *folder, struct recovery *recovery)
{
    if (!find_remains(folder, &recovery->remains, recovery->failure))
        return false;
    for (size_t i = 0; i < 2; i++)
        collect_node(recovery->remains.local[i], recovery->remains.journal, recovery->failure);
    if (!share_failure(recovery->failure))
        return false;
    recovery->first_look = look_at_share(recovery);
    if (!recovery->failure->text[0])
        liveness_await_beats(&recovery->first_look);
    return is_unchanged(recovery);
}

enum replacement remains_recover(const char *folder, bool partial, struct failure *failure)
{
    struct recovery recovery = {.partial = partial, .failure = failure};
    const struct job_file *job = &recovery.remains.job;
    enum replacement outcome = REPLACEMENT_FAILED;
    if (prepare_recovery(folder, &recovery))
        outcome = journal_replace(
            &(struct conversion){{recovery.remains.journal}, folder, job->rank_count, job->compress},
            is_unchanged_and_stored, &recovery, failure);
    else if (is_root_process() && replacement_finish(folder))
        outcome = REPLACEMENT_BY_OTHER;
    broadcast_from_root(&outcome, sizeof outcome);
    if (is_root_process())
        replacement_remove_journal(folder);
    return outcome;
}
