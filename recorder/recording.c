#include "recorder/recording.h"

#include "common/diagnostics.h"
#include "common/journal/convert.h"
#include "common/journal/files.h"
#include "common/journal/remains.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/folder.h"
#include "recorder/local_storage.h"
#include "recorder/measure/counters.h"
#include "recorder/measure/markers.h"
#include "recorder/openmp/runtimes.h"
#include "recorder/pause.h"
#include "recorder/properties.h"
#include "recorder/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A record grows at most fourfold in OTF2, and journal and archive exist side by side for a moment. */
enum { DISK_PER_RECORD_BYTE = 5, BUFFERS_PER_SHARE = 32, FIXED_DISK_PER_RANK = 64 << 10 };

struct recording recording;
static struct clock_reading start;
static uint64_t start_date;

void recording_prepare(void)
{
    settings_read();
    markers_read_settings();
    counters_choose();
    start = clock_start(settings.clock);
    start_date = nanoseconds_of(CLOCK_REALTIME);
}

static void print_complaints(const struct crew *crew)
{
    if (crew_agree(crew, &settings.complaints) || crew->rank)
        return;
    char *rest = settings.complaints.text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        say("%s", line);
}

static void divide_space(uint64_t max_size)
{
    const int64_t share = (int64_t)(max_size / recording.rank_count & INT64_MAX);
    const uint64_t affordable = (uint64_t)share / BUFFERS_PER_SHARE;
    recording.buffer_size = settings.buffer < affordable ? settings.buffer : affordable;
    recording.budget =
        (share - FIXED_DISK_PER_RANK - 2 * (int64_t)recording.buffer_size) / DISK_PER_RECORD_BYTE;
}

static bool open_files(struct failure *failure)
{
    recording.state = definitions_open();
    if (recording.state) {
        recording.state->rank = recording.rank;
        recording.state->rank_count = recording.rank_count;
        recording.state->start = start;
        recording.state->start_date = start_date;
        watchdog_beat();
    }
    if (!recording.state || !thread_attach())
        return failed(failure, "rank %u cannot write to %s: %s", recording.rank, recording.journal,
                      strerror(errno));
    return true;
}

static void remove_journal(const struct crew *crew)
{
    journal_remove_rank(recording.shared, recording.rank);
    local_storage_remove();
    crew_barrier(crew);
    if (crew->rank == 0)
        remove_flat_folder(recording.shared);
}

static void stop_in_child(void)
{
    recording.live = false;
    this_thread = NULL;
}

bool recording_open(const struct crew *crew)
{
    struct failure failure = {0};
    struct claimed_folder claimed = {0};
    recording.rank = crew->rank;
    recording.rank_count = crew->size;
    if (crew->rank == 0)
        claim_folder(&claimed, crew->size, &failure);
    if (crew_agree(crew, &failure)) {
        crew_broadcast(crew, &claimed, sizeof claimed);
        format_path(recording.folder, "%s", claimed.path);
        format_path(recording.shared, "%s/" JOURNAL_FOLDER, claimed.path);
        local_storage_choose(claimed.job_id);
        divide_space(claimed.max_size);
        open_files(&failure);
        if (!crew_agree(crew, &failure))
            remove_journal(crew);
    }
    print_complaints(crew);
    if (failure.text[0]) {
        if (crew->rank == 0)
            say("%s; the job runs on unrecorded", failure.text);
        return false;
    }
    recording.rate = clock_rate();
    recording.poll_gap = (uint64_t)(recording.rate * POLL_GAP_NANOSECONDS / 1e9);
    pthread_atfork(NULL, NULL, stop_in_child);
    callpath_start(settings.callpaths, define_stack_record);
    counters_define();
    recording.live = true;
    define_properties();
    return true;
}

void recording_run(void)
{
    watchdog_beat();
    pause_start_window(clock_now());
    local_storage_guard();
    watchdog_start();
}

void recording_stop(void)
{
    warn_of_unseen_threads();
    recording.live = false;
    watchdog_stop();
    watchdog_beat();
    recording.state->finalized = true;
}

void recording_close(const struct crew *crew)
{
    struct failure failure = {0};
    const struct conversion conversion = {
        {recording.journal}, recording.folder, crew->size, settings.compress};
    if (journal_convert(&conversion, crew, &failure)) {
        remove_journal(crew);
        if (crew->rank == 0)
            say("trace written to %s", recording.folder);
        return;
    }
    local_storage_copy();
    if (crew->rank == 0)
        say("cannot write the archive in %s: %s; `tarry analyze` and `tarry recover` can read what was "
            "recorded",
            recording.folder, failure.text);
}

bool first_to_announce(const char *word)
{
    char path[PATH_MAX];
    format_path(path, "%s/%s", recording.shared, word);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno != EEXIST;
    close(descriptor);
    return true;
}

void recording_fail(const char *what, int error)
{
    if (!atomic_exchange(&recording.live, false))
        return;
    recording.state->abandoned = true;
    recording.state->end = END_WRITE_FAILED;
    recording.state->paused_at = clock_now();
    if (first_to_announce("failed"))
        say("recording stops on rank %u, and on any other that meets the same: %s: %s; the job runs on",
            recording.rank, what, strerror(error));
}

void recording_spend(int64_t bytes)
{
    const int64_t left = atomic_fetch_sub(&recording.budget, bytes) - bytes;
    if (left < 2 * bytes && pause_for_good(END_SIZE_LIMIT) && first_to_announce("full"))
        say("rank %u has used its share of TARRY_MAX_SIZE, so its recording ends here; the job runs on",
            recording.rank);
    /* Calls that are only followed still define communicators and call paths. */
    if (left < -2 * bytes) {
        recording.state->abandoned = true;
        recording.live = false;
    }
}

bool recording_had_memory(bool had_memory)
{
    if (!had_memory)
        recording_fail("the recorder's tables", ENOMEM);
    return had_memory;
}
