#include "recorder/folder.h"

#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "common/files.h"
#include "common/id_map.h"
#include "common/journal/job_file.h"
#include "recorder/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_NUMBERS = 100000 };

/* For file systems that do not tell their free space. */
#define FALLBACK_MAX_SIZE (UINT64_C(100) << 30)

static bool make_wanted_folder(char wanted[PATH_MAX], char absolute[PATH_MAX])
{
    char date[32];
    struct tm local;
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    const bool named = settings.trace
                           ? format_path(wanted, "%s", settings.trace)
                           : format_path(wanted, "tarry-%s-%s", program_invocation_short_name, date);
    return named && make_folders(wanted) && realpath(wanted, absolute);
}

static bool holds_archive(const char *folder)
{
    static const char *const suffixes[] = {".otf2", ".def", ""};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX];
        if (format_path(path, "%s/" ARCHIVE_NAME "%s", folder, suffixes[i]) && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Making the journal's folder is the claim: of two jobs, only one succeeds. EEXIST means taken. */
static bool try_folder(const char *folder, char journal[PATH_MAX])
{
    if (!make_folders(folder) || !format_path(journal, "%s/" JOURNAL_FOLDER, folder))
        return false;
    if (!holds_archive(folder)) {
        if (mkdir(journal, 0777) != 0)
            return false;
        if (!holds_archive(folder))
            return true;
        rmdir(journal);
    }
    errno = EEXIST;
    return false;
}

static uint64_t half_the_free_space(const char *folder)
{
    struct statvfs space;
    if (statvfs(folder, &space) != 0 || !space.f_blocks)
        return FALLBACK_MAX_SIZE;
    return (uint64_t)space.f_bavail * space.f_frsize / 2;
}

static bool write_job_file(const char *journal, const struct claimed_folder *claimed, uint32_t rank_count)
{
    struct job_file job = {.rank_count = rank_count, .compress = settings.compress, .id = claimed->job_id};
    if (settings.tmpdir && (!make_folders(settings.tmpdir) || !realpath(settings.tmpdir, job.tmpdir)))
        job.tmpdir[0] = '\0';
    if (job_file_write(journal, &job))
        return true;
    const int error = errno;
    remove_flat_folder(journal);
    errno = error;
    return false;
}

bool claim_folder(struct claimed_folder *claimed, uint32_t rank_count, struct failure *failure)
{
    char wanted[PATH_MAX], first[PATH_MAX], journal[PATH_MAX];
    if (rank_count > MAX_JOURNAL_RANKS)
        return failed(failure, "cannot record more than %d ranks", MAX_JOURNAL_RANKS);
    if (!make_wanted_folder(wanted, first))
        return failed(failure, "cannot make the folder %s: %s", wanted, strerror(errno));
    format_path(claimed->path, "%s", first);
    for (int number = 2; !try_folder(claimed->path, journal); number++)
        if (errno != EEXIST || number > MAX_NUMBERS || !format_path(claimed->path, "%s-%d", first, number))
            return failed(failure, "cannot write to %s: %s", claimed->path, strerror(errno));

    claimed->job_id = hash_mix(nanoseconds_of(CLOCK_REALTIME) ^ clock_identity()) ^ (uint64_t)getpid();
    claimed->max_size = settings.max_size ? settings.max_size : half_the_free_space(claimed->path);
    if (!write_job_file(journal, claimed, rank_count))
        return failed(failure, "cannot write to %s: %s", claimed->path, strerror(errno));
    if (strcmp(first, claimed->path) != 0)
        say("%s already holds a trace; recording to %s", wanted, claimed->path);
    return true;
}
