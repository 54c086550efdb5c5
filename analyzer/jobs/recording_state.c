#include "analyzer/jobs/recording_state.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/id_map.h"
#include "common/journal/block_reader.h"
#include "common/journal/host_file.h"
#include "common/journal/job_file.h"
#include "common/min_max.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job on another host counts as running for this long after its last heartbeat, which a shared file system
 * shows only once the kernel has written it back. */
#define SILENT_NANOSECONDS UINT64_C(120000000000)

/* The times of folders are left out: a report stays true when a clean-up removes the events. */
static void look_at_files(const struct recording *recording, struct recording_state *state)
{
    static const char *const endings[] = {".otf2", ".def", (".def" PACKED_SUFFIX), "", ".journal"};
    enum { PARTS = sizeof endings / sizeof *endings };
    char paths[PARTS][PATH_MAX];
    char *parts[PARTS + 1] = {0};
    for (size_t i = 0; i < PARTS; i++) {
        format_path(paths[i], "%s/%s%s", recording->folder, recording->name, endings[i]);
        parts[i] = paths[i];
    }
    FTS *walk = fts_open(parts, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) {
        failed(&state->out_of_reach, "cannot read %s: %s", recording->folder, strerror(errno));
        return;
    }
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            state->changed = max_u64(state->changed, nanoseconds_in(entry->fts_statp->st_mtim));
        if (access(entry->fts_path, R_OK) != 0 && errno == EACCES)
            failed(&state->out_of_reach, "cannot read %s: %s", entry->fts_path, strerror(errno));
    }
    fts_close(walk);
}

/* A job writes through mappings, which do not keep a file's time up to date, so rank 0's heartbeat counts
 * too. liveness.h is surer, but waits seconds for each job. */
static void look_at_heartbeat(const char *folder, struct recording_state *state)
{
    struct job_file job;
    struct journal_files files;
    if (!holds_only_journal(folder) || !journal_locate(folder, &job, &files, &(struct failure){0}))
        return;
    struct rank_state rank = {0};
    bool found = false;
    for (size_t i = 0; !found && i < MAX_JOURNAL_FOLDERS; i++) {
        char path[PATH_MAX];
        found = *files.folders[i] &&
                stream_path(path, files.folders[i], host_of_rank(files.folders[i], 0),
                            (struct stream){0, ID_NONE}) &&
                journal_read_state(path, (struct stream){0, ID_NONE}, &rank, sizeof rank);
    }
    if (!found && *job.tmpdir)
        failed(&state->out_of_reach, "the journal is still on the job's nodes, in %s", job.tmpdir);
    if (!found || rank.finalized)
        return;
    const uint64_t beat = rank.start_date + (rank.latest[rank.beat & 1].nanoseconds - rank.start.nanoseconds);
    const enum process_state process = process_state(rank.process);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    state->changed = max_u64(state->changed, beat);
    state->is_running = process == PROCESS_RUNNING ||
                        (process == PROCESS_UNKNOWN && nanoseconds_in(now) < beat + SILENT_NANOSECONDS);
}

struct recording_state recording_state_of(const struct recording *recording)
{
    struct recording_state state = {0};
    if (recording->name) {
        look_at_files(recording, &state);
        look_at_heartbeat(recording->folder, &state);
    }
    return state;
}
