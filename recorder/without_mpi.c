#include "recorder/without_mpi.h"

#include "common/diagnostics.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/pause.h"
#include "recorder/process.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic pid_t recorded_process;
static atomic_bool has_begun, has_mpi;
/* When the process started, on both clocks: the serial code before its first region is part of the run. */
static struct clock_reading loaded;

__attribute__((constructor)) static void note_start(void)
{
    loaded.nanoseconds = nanoseconds_of(CLOCK_MONOTONIC);
    loaded.ticks = processor_counter();
}

/* One of several processes may yet load MPI, as Python does. */
static bool is_one_of_many(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (setting_text(sizes[i]) && strtol(setting_text(sizes[i]), NULL, 10) > 1)
            return true;
    return false;
}

static void finish(void)
{
    if (atomic_exchange(&recorded_process, 0) != getpid())
        return;
    struct thread *thread = thread_claim();
    if (thread) {
        thread_follow_pauses(thread, clock_now());
        RECORD(thread, EVENT_PROGRAM_END, clock_now());
        thread_release(thread);
    }
    recording_stop();
    recording_close();
}

static void start(void)
{
    if (has_mpi || !setting_text("TARRY_TRACE") || is_one_of_many() || process_links_mpi())
        return;
    has_begun = true;
    recording_prepare();
    if (!recording_open((struct processes){.count = 1}))
        return;
    recorded_process = getpid();
    atexit(finish);
    struct thread *thread = thread_claim();
    if (thread) {
        RECORD(thread, EVENT_PROGRAM_BEGIN,
               clock_is_tsc ? ticks_of_counter(loaded.ticks) : loaded.nanoseconds,
               define_string(program_invocation_name));
        thread_release(thread);
    }
    recording_run(clock_now());
}

void record_without_mpi(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int saved_errno = errno;
    pthread_once(&once, start);
    errno = saved_errno;
}

bool end_recording_without_mpi(void)
{
    has_mpi = true;
    if (recorded_process == getpid()) {
        say("the program loaded MPI after its first OpenMP region or use of a device, so the recording "
            "ends here; load MPI first");
        finish();
    }
    return has_begun;
}
