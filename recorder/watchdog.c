#include "recorder/watchdog.h"

#include "common/diagnostics.h"
#include "common/files.h"
#include "recorder/base/lock.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/local_storage.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/stack_sample.h"

#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#define STALL_MARK "stalled"

enum { BEAT_NANOSECONDS = 200000000, LOOKS_PER_PERIOD = 10 };

/* What the watchdog last saw of a thread. */
struct sighting {
    uint64_t serial;
    double since; /* seconds */
    bool reported;
    struct timespec answered; /* the stall for which its stack was sampled */
};

static pthread_t watchdog;
static bool running;
static sem_t stop;
static VECTOR(struct sighting) sightings;

void watchdog_beat(void)
{
    struct rank_state *state = recording.state;
    state->latest[(state->beat + 1) & 1] = clock_read();
    __atomic_store_n(&state->beat, state->beat + 1, __ATOMIC_RELEASE);
}

/* Lets a reader on another host see where this rank is. */
static void publish(void)
{
    char path[PATH_MAX];
    for (uint32_t i = 0; i < thread_count(); i++)
        journal_file_sync(thread_at(i)->path);
    if (format_path(path, RANK_FILE, recording.journal, recording.rank))
        journal_file_sync(path);
    recording.state->is_snapshot = true;
    local_storage_copy();
    recording.state->is_snapshot = false;
}

/* Ranks outside MPI learn of a stall from the time of a file, since a message would need MPI. */
static void announce_stall(const char *mark)
{
    if (first_to_announce(STALL_MARK))
        say("rank %u has been in one MPI call for %g s; `tarry analyze %s` shows where each rank is",
            recording.rank, settings.hang_after, recording.folder);
    else
        utimensat(AT_FDCWD, mark, NULL, 0);
}

static bool answer_stall(struct thread *thread, struct sighting *sighting, const char *mark)
{
    struct stat stall;
    if (stat(mark, &stall) != 0 || (stall.st_mtim.tv_sec == sighting->answered.tv_sec &&
                                    stall.st_mtim.tv_nsec == sighting->answered.tv_nsec))
        return false;
    sighting->answered = stall.st_mtim;
    const uint32_t stack = sample_stack_of(thread->id);
    if (stack != CALLPATH_NONE) {
        thread->state->sampled_callpath = define((struct definition){DEFINE_STACK, {0}, {stack}}, NULL, 0);
        __atomic_store_n(&thread->state->sampled_serial, sighting->serial, __ATOMIC_RELEASE);
    }
    return true;
}

static bool is_in_mpi(const struct thread_state *state)
{
    const double recently = recording.rate * BEAT_NANOSECONDS / 1e9;
    return PEEK(state->enter) || (PEEK(state->polls.site_count) &&
                                  (double)(int64_t)(clock_now() - PEEK(state->polls.last)) < recently);
}

static void look_for_stalls(void)
{
    static double next_look;
    const double now = (double)nanoseconds_of(CLOCK_MONOTONIC) / 1e9;
    const bool may_look = now >= next_look;
    bool stalled = false, answered = false;
    char mark[PATH_MAX];
    format_path(mark, "%s/" STALL_MARK, recording.shared);
    for (uint32_t i = 0; i < thread_count(); i++) {
        struct thread *thread = thread_at(i);
        if (i == sightings.count && !VECTOR_PUSH(&sightings, (struct sighting){0}))
            break;
        if (thread->state->is_stream)
            continue;
        struct sighting *sighting = &sightings.at[i];
        const uint64_t serial = PEEK(thread->state->serial);
        if (sighting->serial != serial)
            *sighting = (struct sighting){.serial = serial, .since = now};
        if (!is_in_mpi(thread->state)) {
            if (may_look && !PEEK(thread->state->exited) && now - sighting->since >= settings.hang_after / 2)
                answered |= answer_stall(thread, sighting, mark);
        } else if (!sighting->reported && now - sighting->since >= settings.hang_after) {
            stalled = sighting->reported = true;
        }
    }
    if (may_look)
        next_look = now + settings.hang_after / LOOKS_PER_PERIOD;
    if (stalled || answered)
        publish();
    if (stalled)
        announce_stall(mark);
}

static bool told_to_stop(void)
{
    const uint64_t wake = nanoseconds_of(CLOCK_REALTIME) + BEAT_NANOSECONDS;
    return sem_timedwait(&stop, &(struct timespec){(time_t)(wake / 1000000000), (long)(wake % 1000000000)}) ==
           0;
}

static void *watch(void *unused)
{
    /* Whatever this thread calls is not the program's work. */
    this_entry.place = PLACE_RECORDER;
    while (!told_to_stop()) {
        /* Also after the recording has stopped: the beat shows `tarry recover` that the job runs. */
        watchdog_beat();
        recording_announce_fault();
        if (!recording.live)
            continue;
        recording_check_memory();
        pause_check_window(clock_now());
        CALL_MODULES(tick);
        if (settings.hang_after > 0)
            look_for_stalls();
    }
    return unused;
}

void watchdog_start(void)
{
    /* The program's signals must reach its own threads. */
    struct interruptions before;
    interruptions_hold(&before);
    running = sem_init(&stop, 0, 0) == 0 && pthread_create(&watchdog, NULL, watch, NULL) == 0;
    interruptions_allow(&before);
    if (running)
        pthread_setname_np(watchdog, "tarry");
}

void watchdog_stop(void)
{
    if (!running)
        return;
    running = false;
    sem_post(&stop);
    pthread_join(watchdog, NULL);
}
