#include "analyzer/jobs/reports.h"

#include "analyzer/jobs/jobs.h"
#include "analyzer/jobs/recording_state.h"
#include "analyzer/model/files.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_in(struct pool *pool, const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    const char *kept = pool_text(pool, path);
    free(path);
    return kept;
}

static struct report load(const char *file, uint64_t not_before)
{
    struct stat status;
    if (stat(file, &status) != 0 || nanoseconds_in(status.st_mtim) < not_before)
        return (struct report){0};
    if (!S_ISREG(status.st_mode)) {
        say("%s is not a file", file);
        return (struct report){.status = JOB_DAMAGED};
    }
    struct saved_result *result = result_load_with_totals(file, true);
    if (!result)
        return (struct report){.status = access(file, R_OK) == 0 ? JOB_DAMAGED : JOB_UNREADABLE};
    if (!result->has_selection)
        return (struct report){.result = result, .file = file};
    say("%s covers only some ranks, a window or a phase, and no recording lies beside it", file);
    result_free(result);
    return (struct report){.status = JOB_INCOMPLETE};
}

static uint64_t time_of(const char *file)
{
    struct stat status;
    return stat(file, &status) == 0 ? nanoseconds_in(status.st_mtim) : 0;
}

/* Or else the older. */
static struct report load_newer(const char *one, const char *other, uint64_t not_before)
{
    const bool in_order = time_of(one) >= time_of(other);
    const struct report newer = load(in_order ? one : other, not_before);
    if (newer.result)
        return newer;
    const struct report older = load(in_order ? other : one, not_before);
    return older.result || older.status ? older : newer;
}

static bool save(const char *file, const struct saved_result *result)
{
    struct output output;
    if (!output_replace(&output, file))
        return false;
    result_write(output.stream, result);
    return output_close(&output);
}

struct report report_of(struct pool *pool, const struct recording *recording, struct analysis_options options)
{
    const struct recording_state state = recording_state_of(recording);
    const char *user_file = path_in(pool, recording->folder, USER_REPORT);
    const char *own_file = path_in(pool, recording->folder, JOBS_REPORT);
    /* A folder's report could be that of any of its archives. */
    const bool keeps_report = recording->path == recording->folder && !state.is_running;
    struct report report = keeps_report ? load_newer(user_file, own_file, state.changed) : (struct report){0};
    if (report.result || (!recording->name && report.status))
        return report;
    if (*state.out_of_reach.text) {
        say("%s", state.out_of_reach.text);
        return (struct report){.status = JOB_UNREADABLE};
    }

    report = (struct report){.status = state.is_running ? JOB_RUNNING : NULL};
    options.trace = recording->path;
    if (!analyze_trace(&options, &report.result))
        return (struct report){.status = state.is_running ? JOB_RUNNING : JOB_DAMAGED};
    /* A report that is saved after a change would pass for one that includes it. */
    if (!keeps_report || recording_state_of(recording).changed != state.changed)
        return report;
    struct stat status;
    const char *file = lstat(user_file, &status) != 0 && errno == ENOENT ? user_file : own_file;
    report.file = save(file, report.result) ? file : NULL;
    return report;
}
