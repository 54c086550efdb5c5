#include "analyzer/source/source.h"

#include "common/files.h"
#include "common/journal/job_file.h"
#include "common/journal/layout.h"
#include "common/parallel/processes.h"

#include <string.h>

enum path_ending { ENDS_OTHERWISE, ENDS_IN_ANCHOR, ENDS_IN_JOURNAL };

/* Strips the usual name of an anchor or a journal from the path, and says which it was. */
static enum path_ending recording_folder(const char *trace, char folder[PATH_MAX])
{
    format_path(folder, "%s", trace);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    char *name = strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder;
    const bool is_journal = strcmp(name, JOURNAL_FOLDER) == 0;
    if (!is_journal && strcmp(name, ARCHIVE_NAME ".otf2") != 0)
        return ENDS_OTHERWISE;
    if (name == folder)
        format_path(folder, ".");
    else
        name[name - 1 == folder ? 0 : -1] = '\0';
    return is_journal ? ENDS_IN_JOURNAL : ENDS_IN_ANCHOR;
}

static bool is_only_journal(const char *folder)
{
    return all_reduce_one(REDUCE_MAX, is_root_process() && holds_only_journal(folder));
}

bool source_is_journal(const char *trace, char folder[PATH_MAX])
{
    recording_folder(trace, folder);
    return is_only_journal(folder);
}

struct source *source_open(const char *trace, struct definitions *definitions)
{
    char folder[PATH_MAX];
    require_memory(string_table_add(&definitions->strings, "") == NO_TEXT);
    const enum path_ending ending = recording_folder(trace, folder);
    if (is_only_journal(folder))
        return journal_open(folder, definitions);
    /* A journal that was named may have become an archive. */
    return archive_open(ending == ENDS_IN_JOURNAL ? folder : trace, definitions);
}
