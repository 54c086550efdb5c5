#include "analyzer/archive/remains.h"

#include "analyzer/support/interrupt.h"
#include "analyzer/support/parallel.h"
#include "common/archive_names.h"
#include "common/files.h"
#include "common/journal/layout.h"
#include "common/journal/remains.h"
#include "common/parallel/mpi_processes.h"
#include "common/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void recording_folder(const char *trace, char folder[PATH_MAX])
{
    format_path(folder, "%s", trace);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    char *name = strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder;
    if (strcmp(name, ARCHIVE_NAME ".otf2") != 0 && strcmp(name, JOURNAL_FOLDER) != 0)
        return;
    if (name == folder)
        format_path(folder, ".");
    else
        name[name - 1 == folder ? 0 : -1] = '\0';
}

bool remains_find(const char *trace, char folder[PATH_MAX])
{
    recording_folder(trace, folder);
    return all_reduce_one(REDUCE_MAX, is_root_process() && remains_exist(folder));
}

static void remove_scratch(void)
{
    if (is_root_process())
        scratch_remove();
}

static bool convert_under(const char *parent, const char *folder, char scratch[PATH_MAX],
                          struct failure *failure)
{
    if (is_root_process() && !scratch_make(parent, scratch))
        failed(failure, "cannot write to %s: %s", parent, strerror(errno));
    if (!share_failure(failure))
        return false;
    broadcast_from_root(scratch, PATH_MAX);
    scratch_share(scratch);
    return remains_convert(folder, scratch, failure);
}

bool remains_open(const char *folder, const char *preferred, char anchor[PATH_MAX])
{
    /* The first is on a file system that all processes share, but may be the disk that the job has filled. */
    const char *tmpdir = getenv("TMPDIR");
    const char *parents[] = {preferred, tmpdir && *tmpdir ? tmpdir : "/var/tmp"};
    struct failure failure;
    atexit(remove_scratch);
    clean_up_on_interrupt();
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        char scratch[PATH_MAX] = "";
        failure = (struct failure){0};
        const bool converted = convert_under(parents[i], folder, scratch, &failure);
        /* A journal loses files only once its archive is in place, so without that, all of it was read. */
        format_path(anchor, "%s/" ARCHIVE_NAME ".otf2", folder);
        const bool replaced = all_reduce_one(REDUCE_MAX, is_root_process() && access(anchor, F_OK) == 0);
        if (converted && !replaced)
            return format_path(anchor, "%s/" ARCHIVE_NAME ".otf2", scratch);
        remove_scratch();
        if (replaced)
            return true;
    }
    return fail_later("cannot read the unfinished recording in %s: %s", folder, failure.text);
}
