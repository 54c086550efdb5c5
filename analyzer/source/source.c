#include "analyzer/source/source.h"

#include "common/files.h"
#include "common/journal/job_file.h"
#include "common/journal/layout.h"
#include "common/parallel/processes.h"

#include <string.h>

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

bool source_is_journal(const char *trace, char folder[PATH_MAX])
{
    recording_folder(trace, folder);
    return all_reduce_one(REDUCE_MAX, is_root_process() && holds_only_journal(folder));
}

struct source *source_open(const char *trace, struct definitions *definitions)
{
    char folder[PATH_MAX];
    require_memory(string_table_add(&definitions->strings, "") == NO_TEXT);
    if (source_is_journal(trace, folder))
        return journal_open(folder, definitions);
    return archive_open(strstr(trace, JOURNAL_FOLDER) ? folder : trace, definitions);
}
