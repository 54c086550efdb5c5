#include "analyzer/jobs/search.h"

#include "analyzer/jobs/reports.h"
#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "common/files.h"
#include "common/string_table.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANCHOR_ENDING ".otf2"

struct search {
    struct pool *pool;
    recording_table *recordings, reports;
    struct saved_texts
        roots; /* links are added at the end, so that a folder goes by its own name if it can */
    struct string_table seen; /* devices and inodes */
};

static bool is_first_visit(struct search *search, const struct stat *status)
{
    const uint64_t identity[] = {status->st_dev, status->st_ino};
    const size_t count = search->seen.strings.count;
    const uint32_t number = string_table_add_bytes(&search->seen, identity, sizeof identity);
    require_memory(number != ID_NONE);
    return number == count;
}

/* Whether it is a part of a recording, or the scratch folder of a command that writes one. */
static bool is_inside_recording(const FTSENT *folder)
{
    char anchor[PATH_MAX];
    return folder->fts_level > FTS_ROOTLEVEL &&
           (text_is(folder->fts_name, JOURNAL_FOLDER) || strncmp(folder->fts_name, ".tarry-", 7) == 0 ||
            (format_path(anchor, "%s" ANCHOR_ENDING, folder->fts_path) && access(anchor, F_OK) == 0));
}

static bool is_anchor(const FTSENT *entry)
{
    const char *ending = strrchr(entry->fts_name, '.');
    return entry->fts_info != FTS_D && ending && text_is(ending, ANCHOR_ENDING);
}

static void note_recordings(struct search *search, const char *folder, const FTSENT *entries)
{
    size_t anchors = 0;
    bool has_parts = false, has_report = false;
    for (const FTSENT *entry = entries; entry; entry = entry->fts_link) {
        anchors += is_anchor(entry);
        has_parts |=
            text_is(entry->fts_name, JOURNAL_FOLDER) || text_is(entry->fts_name, ARCHIVE_NAME ".def");
        has_report |= text_is(entry->fts_name, USER_REPORT) || text_is(entry->fts_name, JOBS_REPORT);
    }
    if (!anchors && !has_parts && !has_report)
        return;
    struct recording recording = {.folder = pool_text(search->pool, folder)};
    recording.path = recording.folder;
    recording.name = has_parts ? ARCHIVE_NAME : NULL;
    if (!anchors)
        TABLE_PUSH(has_parts ? search->recordings : &search->reports, recording);
    for (const FTSENT *entry = entries; entry; entry = entry->fts_link) {
        if (!is_anchor(entry))
            continue;
        char *path = format_text("%s/%s", folder, entry->fts_name);
        if (anchors > 1)
            recording.path = pool_text(search->pool, path);
        *strrchr(path, '.') = '\0';
        recording.name = pool_text(search->pool, basename(path));
        free(path);
        TABLE_PUSH(search->recordings, recording);
    }
}

static void note_error(struct search *search, const char *path, int error)
{
    const char *folder = pool_text(search->pool, path);
    TABLE_PUSH(search->recordings, (struct recording){folder, folder, .error = error});
}

static void enter_folder(struct search *search, FTS *walk, FTSENT *folder)
{
    if (is_inside_recording(folder) || !is_first_visit(search, folder->fts_statp)) {
        fts_set(walk, folder, FTS_SKIP);
        return;
    }
    /* Listing a folder changes the buffer that holds its path. */
    char *path = format_text("%s", folder->fts_path);
    const FTSENT *entries = access(path, R_OK | X_OK) == 0 ? fts_children(walk, 0) : NULL;
    if (entries) {
        note_recordings(search, path, entries);
    } else {
        if (errno)
            note_error(search, path, errno);
        fts_set(walk, folder, FTS_SKIP);
    }
    free(path);
}

/* A link to a folder above it is a loop, and would lead out to all that lies beside the search. */
static void note_link(struct search *search, const FTSENT *link)
{
    char target[PATH_MAX], parent[PATH_MAX], place[PATH_MAX];
    if (!realpath(link->fts_path, target)) {
        if (errno == EACCES)
            note_error(search, link->fts_path, errno);
        return;
    }
    if (!is_folder(target) ||
        !format_path(parent, "%.*s", link->fts_pathlen - link->fts_namelen, link->fts_path) ||
        !realpath(parent, place))
        return;
    const size_t length = text_is(target, "/") ? 0 : strlen(target);
    if (strncmp(place, target, length) != 0 || (place[length] && place[length] != '/'))
        APPEND(search->pool, &search->roots, pool_text(search->pool, link->fts_path));
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static void search_below(struct search *search, const char *root)
{
    FTS *walk =
        fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk) {
        note_error(search, root, errno);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            enter_folder(search, walk, entry);
        else if (entry->fts_info == FTS_SL)
            note_link(search, entry);
        else if ((entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR) && entry->fts_errno != ENOENT)
            note_error(search, entry->fts_path, entry->fts_errno);
    if (errno)
        note_error(search, root, errno);
    fts_close(walk);
}

bool find_recordings(struct pool *pool, char *const *folders, recording_table *recordings)
{
    struct search search = {.pool = pool, .recordings = recordings};
    for (; *folders; folders++) {
        errno = ENOTDIR;
        if (!is_folder(*folders) && errno != EACCES) {
            say("cannot search %s: %s", *folders, strerror(errno));
            return false;
        }
        char *root = format_text("%s", *folders);
        for (size_t length = strlen(root); length > 1 && root[length - 1] == '/';)
            root[--length] = '\0';
        APPEND(pool, &search.roots, pool_text(pool, root));
        free(root);
    }
    for (size_t i = 0; i < search.roots.count; i++)
        search_below(&search, search.roots.at[i]);
    TABLE_EACH (report, &search.reports)
        TABLE_PUSH(recordings, *report);
    TABLE_FREE(&search.reports);
    string_table_free(&search.seen);
    return true;
}
