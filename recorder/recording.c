#include "recorder/recording.h"

#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "common/files.h"
#include "common/journal/host_file.h"
#include "common/journal/seal.h"
#include "common/otf2/replace.h"
#include "recorder/bus_errors.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/folder.h"
#include "recorder/local_storage.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/process.h"
#include "recorder/properties.h"
#include "recorder/run_log.h"
#include "recorder/space.h"
#include "recorder/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Under a limit on memory, the recorder stops while this much is left, and converts only with that much. */
#define ROOM_FOR_THE_JOB ((uint64_t)24 << 20)
#define ROOM_FOR_CONVERSION ((uint64_t)96 << 20)

struct recording recording;
static struct clock_reading start;
static uint64_t start_date;
static const char *_Atomic unannounced_fault;

void recording_prepare(void)
{
    settings_read();
    CALL_MODULES(prepare);
    start = clock_start(settings.clock);
    start_date = nanoseconds_of(CLOCK_REALTIME);
}

static void announce_failure(const char *what, const char *why)
{
    if (first_to_announce("failed"))
        say("recording stops on rank %u, and on any other that meets the same: %s: %s; the job runs on",
            recording.rank, what, why);
}

static void print_warnings(void)
{
    if (share_failure(&settings.warnings) || process_index())
        return;
    char *rest = settings.warnings.text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        say("%s", line);
}

static bool open_files(struct failure *failure)
{
    bus_errors_catch();
    bus_errors_unblock();
    recording.state = definitions_open();
    if (recording.state) {
        recording.state->rank = recording.rank;
        recording.state->rank_count = recording.rank_count;
        recording.state->start = start;
        recording.state->start_date = start_date;
        recording.state->process = process_id_own();
        watchdog_beat();
    }
    if (!recording.state || !thread_attach())
        return failed(failure, "rank %u cannot write to %s: %s", recording.rank, recording.journal,
                      strerror(errno));
    return true;
}

static void remove_ranks(void)
{
    journal_remove_rank(recording.shared, recording.rank);
    local_storage_remove();
    barrier_of_all();
}

/* The child has no mapping of the thread's state, so a call in progress is over for the recorder. */
static void stop_in_child(void)
{
    recording.live = false;
    this_thread = NULL;
    if (this_entry.place == PLACE_MPI || this_entry.place == PLACE_DEVICE)
        entry_move(PLACE_PROGRAM);
}

bool recording_open(struct processes processes)
{
    processes_join(processes);
    struct failure failure = {0};
    struct claimed_folder claimed = {0};
    recording.rank = process_index();
    recording.rank_count = process_count();
    if (address_space_left() < 2 * ROOM_FOR_THE_JOB)
        failed(&failure, "rank %u is too near its limit on memory (ulimit -v or -d)", process_index());
    if (share_failure(&failure) && is_root_process())
        claim_folder(&claimed, process_count(), &failure);
    if (share_failure(&failure)) {
        broadcast_from_root(&claimed, sizeof claimed);
        format_path(recording.folder, "%s", claimed.path);
        format_path(recording.shared, "%s/" JOURNAL_FOLDER, claimed.path);
        local_storage_choose(claimed.job_id);
        space_start(settings.survey ? settings.budget / SURVEY_SHARES : claimed.max_size / process_count());
        open_files(&failure);
        if (!share_failure(&failure)) {
            remove_ranks();
            if (is_root_process())
                remove_flat_folder(recording.shared);
        }
    }
    print_warnings();
    if (failure.text[0]) {
        if (is_root_process())
            say_unrecorded("%s; the job runs on unrecorded", failure.text);
        return false;
    }
    run_log(RUN_LOG_FOLDER, recording.folder);
    run_log_step();
    recording.rate = clock_rate();
    recording.poll_gap = (uint64_t)(recording.rate * POLL_GAP_NANOSECONDS / 1e9);
    pthread_atfork(NULL, NULL, stop_in_child);
    callpath_start(settings.callpaths, define_stack_record);
    CALL_MODULES(start);
    recording.live = !recording.stopped;
    define_properties();
    return true;
}

void recording_run(uint64_t now)
{
    struct thread *thread = thread_claim();
    if (thread) {
        CALL_MODULES(begin_thread, thread, thread->file.time);
        thread_release(thread);
    }
    watchdog_beat();
    pause_start_window(now);
    local_storage_guard();
    watchdog_start();
}

static void warn_of_unopened_window(void)
{
    if (!pause_awaits_window())
        return;
    define_property(PROPERTY_WARNING,
                    "window_never_opened: the run ended before TARRY_WINDOW opened, so nothing was "
                    "recorded; choose an earlier start");
    if (first_to_announce("unopened"))
        say("the run has ended before TARRY_WINDOW opened, at %g s, so nothing was recorded",
            settings.window_start);
}

/* After a fault, the state in memory is no longer the file's. Writing may work again by now. */
static void store_ending(void)
{
    char path[PATH_MAX];
    const struct rank_state *state = recording.state;
    const size_t from = offsetof(struct rank_state, finalized), to = offsetof(struct rank_state, own_clock);
    const int descriptor = format_path(path, RANK_FILE, recording.journal, recording.rank)
                               ? open(path, O_WRONLY | O_CLOEXEC)
                               : -1;
    if (descriptor < 0)
        return;
    if (lseek(descriptor, 0, SEEK_END) >= (off_t)sizeof *state) {
        write_at(descriptor, (const char *)state + from, to - from, from);
        write_at(descriptor, &state->paused_at, sizeof state->paused_at,
                 offsetof(struct rank_state, paused_at));
    }
    close(descriptor);
}

void recording_stop(void)
{
    if (recording.live) {
        CALL_MODULES(stop);
        warn_of_unopened_window();
    }
    recording.stopped = true;
    recording.live = false;
    watchdog_stop();
    watchdog_beat();
    recording.state->finalized = true;
    recording_announce_fault();
    if (!recording.state->head.version)
        store_ending();
    thread_give_back();
}

/* Equal among the ranks whose files lie in one folder of one host. */
static uint64_t place_of_files(void)
{
    uint64_t identity = host_identity();
    for (const char *letter = recording.journal; *letter; letter++)
        identity = hash_mix(identity + (unsigned char)*letter);
    return identity;
}

/* A survey has no room for a copy, and so keeps its ranks' files, as does a journal that cannot be joined. */
static void seal(const struct journal_files *files, struct failure *failure)
{
    if (!failure->text[0])
        journal_seal_rank(files, recording.rank, settings.budget / SURVEY_SHARES, failure);
    if (share_failure(failure) && !settings.survey &&
        join_by_host(recording.journal, place_of_files(), recording.state->threads, recording.shared))
        remove_ranks();
    else if (!local_storage_move() && !failure->text[0])
        failed(failure, "rank %u cannot copy its files from %s: %s", recording.rank, recording.journal,
               strerror(errno));
    const bool sealed = share_failure(failure);
    if (sealed && is_root_process())
        say("%s written to %s", settings.survey ? "survey" : "journal", recording.folder);
    else if (is_root_process())
        say("cannot seal the journal in %s: %s; `tarry analyze` can read what was recorded, as long as the "
            "program is not rebuilt",
            recording.folder, failure->text);
}

static void convert(const struct journal_files *files, struct failure *failure)
{
    const enum replacement outcome =
        share_failure(failure)
            ? journal_replace(&(struct conversion){files, recording.folder, settings.compress}, NULL, NULL,
                              failure)
            : REPLACEMENT_FAILED;
    if (outcome == REPLACEMENT_WHOLE)
        remove_ranks();
    else
        local_storage_copy();
    if (process_index())
        return;
    if (outcome == REPLACEMENT_WHOLE) {
        replacement_remove_journal(recording.folder);
        say("trace written to %s", recording.folder);
    } else if (outcome == REPLACEMENT_PARTIAL) {
        say("trace written to %s, without a damaged part of the journal, which is kept", recording.folder);
    } else if (outcome == REPLACEMENT_BY_OTHER) {
        say("`tarry recover` has written the archive in %s meanwhile", recording.folder);
    } else {
        say("cannot write the archive in %s: %s; `tarry analyze` and `tarry recover` can read what was "
            "recorded",
            recording.folder, failure->text);
    }
}

void recording_close(void)
{
    static struct journal_files files;
    struct failure failure = {0};
    files.rank_count = recording.rank_count;
    format_path(files.folders[0], "%s", recording.journal);
    if (address_space_left() < ROOM_FOR_CONVERSION)
        failed(&failure, "rank %u is too near its limit on memory", recording.rank);
    if (settings.keeps_journal)
        seal(&files, &failure);
    else
        convert(&files, &failure);
}

void recording_check_memory(void)
{
    if (address_space_left() < ROOM_FOR_THE_JOB && recording_halt(END_WRITE_FAILED))
        announce_failure("memory", "the process is near its limit (ulimit -v or -d)");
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

bool recording_halt(enum recording_end reason)
{
    if (!recording.state || atomic_exchange(&recording.stopped, true))
        return false;
    recording.live = false;
    this_entry.due |= DUE_GIVE_BACK;
    struct rank_state *state = recording.state;
    PUBLISH(state->abandoned, true);
    if (reason != END_NONE)
        PUBLISH(state->end, reason);
    if (!PEEK(state->paused_at))
        PUBLISH(state->paused_at, clock_now());
    return true;
}

void recording_fault(const char *path)
{
    if (recording_halt(END_WRITE_FAILED))
        unannounced_fault = path;
    /* The state may have been replaced just now, even in the middle of halting. */
    if (recording.state && !recording.state->head.version) {
        PUBLISH(recording.state->abandoned, true);
        PUBLISH(recording.state->end, END_WRITE_FAILED);
        PUBLISH(recording.state->paused_at, clock_now());
    }
}

void recording_note_unseen(enum unseen_calls reason)
{
    if (recording.state)
        __atomic_fetch_or(&recording.state->unseen, reason, __ATOMIC_RELAXED);
}

void recording_announce_fault(void)
{
    const char *path = atomic_exchange(&unannounced_fault, NULL);
    if (path)
        announce_failure(path, "the disk or a quota is full, or the file was cut short");
}

void recording_fail(const char *what, int error)
{
    if (recording_halt(END_WRITE_FAILED))
        announce_failure(what, error == ESTALE ? "the file was cut short or replaced" : strerror(error));
}

bool recording_had_memory(bool had_memory)
{
    if (!had_memory)
        recording_fail("the recorder's tables", ENOMEM);
    return had_memory;
}
