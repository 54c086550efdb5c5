#include "common/journal/remains.h"

#include "common/archive_names.h"
#include "common/journal/convert.h"
#include "common/journal/files.h"
#include "common/journal/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define JOB_FILE "%s/job"

/* A launcher may end before the ranks that it killed are gone. */
enum { LOCK_TRIES = 20, LOCK_NAP_NANOSECONDS = 100000000 };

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
    const bool was_held = hold_file_size_signal();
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
    if (ranks > JOURNAL_RANKS_MOST)
        return failed(failure, "%s names %" PRIu64 " ranks; the limit is %d", path, ranks,
                      JOURNAL_RANKS_MOST);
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

static bool find_remains(const char *folder, struct remains *remains, const struct crew *crew,
                         struct failure *failure)
{
    *remains = (struct remains){0};
    format_path(remains->journal, "%s/" JOURNAL_FOLDER, folder);
    if (crew->rank == 0)
        job_file_read(remains->journal, &remains->job, failure);
    if (!crew_agree(crew, failure))
        return false;
    crew_broadcast(crew, &remains->job, sizeof remains->job);
    const char *tmpdirs[2] = {getenv("TARRY_TMPDIR"), remains->job.tmpdir};
    for (size_t i = 0; i < 2; i++)
        if (tmpdirs[i] && tmpdirs[i][0])
            format_path(remains->local[i], LOCAL_FOLDER, tmpdirs[i], remains->job.id);
    return true;
}

bool remains_convert(const char *folder, const char *scratch, const struct crew *crew,
                     struct failure *failure)
{
    struct remains remains;
    if (!find_remains(folder, &remains, crew, failure))
        return false;
    const struct conversion conversion = {.folders = {remains.local[0][0] ? remains.local[0] : NULL,
                                                      remains.local[1][0] ? remains.local[1] : NULL,
                                                      remains.journal},
                                          .archive = scratch,
                                          .rank_count = remains.job.rank_count};
    return journal_convert(&conversion, crew, failure);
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

/* A running rank holds a lock on its file. */
static bool check_ended(const char *journal_folder, uint32_t rank, struct failure *failure)
{
    char path[PATH_MAX];
    format_path(path, RANK_FILE, journal_folder, rank);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    int tries = 0;
    for (; tries < LOCK_TRIES && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++)
        nanosleep(&(struct timespec){.tv_nsec = LOCK_NAP_NANOSECONDS}, NULL);
    close(descriptor);
    return tries < LOCK_TRIES ||
           failed(failure, "rank %u is still running; `tarry analyze` can read a running job", rank);
}

static bool copy_into(const char *journal_folder, const char *from)
{
    char to[PATH_MAX], scratch[PATH_MAX];
    return format_path(to, "%s%s", journal_folder, strrchr(from, '/')) &&
           format_path(scratch, "%s.copy", to) && copy_file(from, scratch, to);
}

/* The rank's own file goes last, so a rank is found only where all of it lies. */
static bool collect_rank(const char *local, const char *journal_folder, uint32_t rank,
                         struct failure *failure)
{
    char path[PATH_MAX];
    bool copied = true;
    for (uint32_t thread = 0;
         copied && format_path(path, THREAD_FILE, local, rank, thread) && access(path, F_OK) == 0; thread++)
        copied = copy_into(journal_folder, path);
    if (!copied || !format_path(path, RANK_FILE, local, rank) || !copy_into(journal_folder, path))
        return failed(failure, "cannot copy %s to %s: %s", path, journal_folder, strerror(errno));
    journal_remove_rank(local, rank);
    return true;
}

/* The processes of a node take turns, so the first one collects all that lies there. */
static void collect_node(const char *local, const char *journal_folder, struct failure *failure)
{
    DIR *folder = opendir(local);
    if (!folder)
        return;
    flock(dirfd(folder), LOCK_EX);
    for (const struct dirent *entry; !failure->text[0] && (entry = readdir(folder));) {
        char *suffix;
        const uint32_t rank = (uint32_t)strtoul(entry->d_name, &suffix, 10);
        if (strcmp(suffix, ".rank") == 0 && check_ended(local, rank, failure))
            collect_rank(local, journal_folder, rank, failure);
    }
    rmdir(local);
    closedir(folder);
}

static void check_share(const struct remains *remains, bool partial, const struct crew *crew,
                        struct failure *failure)
{
    const uint32_t end = first_rank_of(crew->rank + 1, crew, remains->job.rank_count);
    for (uint32_t rank = first_rank_of(crew->rank, crew, remains->job.rank_count); rank < end; rank++) {
        char path[PATH_MAX];
        format_path(path, RANK_FILE, remains->journal, rank);
        if (!partial && remains->job.tmpdir[0] && access(path, F_OK) != 0)
            failed(failure,
                   "rank %u is still in TARRY_TMPDIR on its node; run this under the job's launcher on all "
                   "its nodes, or add --partial to go on without it",
                   rank);
        if (failure->text[0] || !check_ended(remains->journal, rank, failure))
            return;
    }
}

bool remains_recover(const char *folder, bool partial, const struct crew *crew, struct failure *failure)
{
    struct remains remains;
    if (!find_remains(folder, &remains, crew, failure))
        return false;
    for (size_t i = 0; i < 2; i++)
        collect_node(remains.local[i], remains.journal, failure);
    if (!crew_agree(crew, failure))
        return false;
    check_share(&remains, partial, crew, failure);
    const struct conversion conversion = {
        {remains.journal}, folder, remains.job.rank_count, remains.job.compress};
    if (!crew_agree(crew, failure) || !journal_convert(&conversion, crew, failure))
        return false;
    if (crew->rank == 0)
        remove_flat_folder(remains.journal);
    return true;
}
