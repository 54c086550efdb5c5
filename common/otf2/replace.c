#include "common/otf2/replace.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/journal/layout.h"
#include "common/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHOSEN JOURNAL_FOLDER "/archive"
#define ANCHOR ARCHIVE_NAME ".otf2"
/* One of these stays in the chosen folder, so that no other can be renamed over it. */
#define WHOLE_MARK "whole"
#define PARTIAL_MARK "partial"

enum { PARTS = 3 };
static const char *const parts[PARTS] = {ARCHIVE_NAME, ARCHIVE_NAME ".def", ANCHOR};

static bool exists(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return format_path(path, "%s/%s", folder, name) && access(path, F_OK) == 0;
}

bool replacement_finish(const char *folder)
{
    for (size_t i = 0; i < PARTS && !exists(folder, ANCHOR); i++) {
        char from[PATH_MAX], to[PATH_MAX];
        if (!format_path(from, "%s/" CHOSEN "/%s", folder, parts[i]) ||
            !format_path(to, "%s/%s", folder, parts[i]) ||
            (rename(from, to) != 0 && (errno != ENOENT || !exists(folder, parts[i]))))
            break;
    }
    const int error = errno;
    const bool placed = exists(folder, ANCHOR);
    errno = error;
    return placed;
}

void replacement_remove_journal(const char *folder)
{
    char journal[PATH_MAX];
    if (!exists(folder, ANCHOR) || !exists(folder, CHOSEN "/" WHOLE_MARK) ||
        !format_path(journal, "%s/" JOURNAL_FOLDER, folder))
        return;
    /* The ranks' files go first, so that no late conversion can succeed once the mark is gone. */
    remove_flat_folder(journal);
    remove_tree(journal);
}

/* The first release converted in place, and left half an archive when it was killed. The folder is opened
 * before the check, so it cannot be one that was moved here since. */
static void remove_half_archive(const char *folder)
{
    char path[PATH_MAX];
    DIR *half = format_path(path, "%s/" ARCHIVE_NAME, folder) ? opendir(path) : NULL;
    if (!half)
        return;
    if (!exists(folder, CHOSEN) && !exists(folder, ANCHOR))
        for (const struct dirent *entry; (entry = readdir(half));)
            unlinkat(dirfd(half), entry->d_name, 0);
    closedir(half);
}

static enum replacement choose(const char *folder, const char *scratch, bool whole, struct failure *failure)
{
    char mark[PATH_MAX], chosen[PATH_MAX];
    const bool won = format_path(mark, "%s/%s", scratch, whole ? WHOLE_MARK : PARTIAL_MARK) &&
                     mkdir(mark, 0777) == 0 && format_path(chosen, "%s/" CHOSEN, folder) &&
                     !exists(folder, ANCHOR) && rename(scratch, chosen) == 0;
    if (won && replacement_finish(folder))
        return whole ? REPLACEMENT_WHOLE : REPLACEMENT_PARTIAL;
    failed(failure, "cannot move the archive into %s: %s", folder, strerror(errno));
    return REPLACEMENT_FAILED;
}

enum replacement journal_replace(const struct conversion *conversion, bool (*is_still_valid)(void *context),
                                 void *context, struct failure *failure)
{
    const char *folder = conversion->archive;
    char journal[PATH_MAX], scratch[PATH_MAX] = "";
    if (is_root_process()) {
        remove_half_archive(folder);
        if (!format_path(journal, "%s/" JOURNAL_FOLDER, folder) || !scratch_make(journal, scratch))
            failed(failure, "cannot write to %s: %s", journal, strerror(errno));
    }
    struct conversion aside = *conversion;
    aside.archive = scratch;
    bool whole = false, converted = share_failure(failure);
    if (converted) {
        broadcast_from_root(scratch, sizeof scratch);
        converted = journal_convert(&aside, &whole, failure) && (!is_still_valid || is_still_valid(context));
    }
    enum replacement outcome = REPLACEMENT_FAILED;
    if (is_root_process()) {
        if (converted)
            outcome = choose(folder, scratch, whole, failure);
        scratch_remove();
        if (outcome == REPLACEMENT_FAILED && replacement_finish(folder))
            outcome = REPLACEMENT_BY_OTHER;
    }
    broadcast_from_root(&outcome, sizeof outcome);
    return outcome;
}

static void move_parts(const char *from, const char *to, struct failure *failure)
{
    for (size_t i = 0; i < PARTS && !failure->text[0]; i++) {
        char old[PATH_MAX], new[PATH_MAX];
        if (!format_path(old, "%s/%s", from, parts[i]) || !format_path(new, "%s/%s", to, parts[i]) ||
            rename(old, new) != 0)
            failed(failure, "cannot move the archive into %s: %s", to, strerror(errno));
    }
}

bool journal_export(const struct conversion *conversion, bool *whole, struct failure *failure)
{
    const char *folder = conversion->archive;
    char scratch[PATH_MAX] = "";
    for (size_t i = 0; is_root_process() && i < PARTS; i++)
        if (exists(folder, parts[i]))
            failed(failure, "%s/%s is in the way; name another folder", folder, parts[i]);
    if (is_root_process() && !failure->text[0] && (!make_folders(folder) || !scratch_make(folder, scratch)))
        failed(failure, "cannot write to %s: %s", folder, strerror(errno));
    if (!share_failure(failure))
        return false;
    broadcast_from_root(scratch, sizeof scratch);
    scratch_share(scratch);
    if (journal_convert(&(struct conversion){conversion->files, scratch, conversion->compress}, whole,
                        failure) &&
        is_root_process())
        move_parts(scratch, folder, failure);
    if (is_root_process())
        scratch_remove();
    return share_failure(failure);
}
