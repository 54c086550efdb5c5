#include "common/journal/job_file.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/journal/layout.h"
#include "common/parallel/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOB_FILE "%s/job"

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
    if (version != JOURNAL_VERSION && version != JOURNAL_WITHOUT_BLOCKS)
        return failed(failure, "the journal has version %" PRIu64 ", and this Tarry reads up to version %d",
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

bool holds_only_journal(const char *folder)
{
    char job[PATH_MAX], anchor[PATH_MAX];
    return format_path(job, "%s/" JOURNAL_FOLDER "/job", folder) &&
           format_path(anchor, "%s/" ARCHIVE_NAME ".otf2", folder) && access(job, F_OK) == 0 &&
           access(anchor, F_OK) != 0;
}

bool journal_locate(const char *folder, struct job_file *job, struct journal_files *files,
                    struct failure *failure)
{
    *job = (struct job_file){0};
    *files = (struct journal_files){0};
    format_path(files->folders[SHARED_FOLDER], "%s/" JOURNAL_FOLDER, folder);
    if (is_root_process())
        job_file_read(files->folders[SHARED_FOLDER], job, failure);
    if (!share_failure(failure))
        return false;
    broadcast_from_root(job, sizeof *job);
    files->rank_count = job->rank_count;
    const char *tmpdirs[LOCAL_FOLDERS] = {getenv("TARRY_TMPDIR"), job->tmpdir};
    for (size_t i = 0; i < LOCAL_FOLDERS; i++)
        if (tmpdirs[i] && tmpdirs[i][0])
            format_path(files->folders[i], LOCAL_FOLDER, tmpdirs[i], job->id);
    return true;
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
