#include "recorder/mpi/job.h"

#include "common/parallel/mpi_processes.h"
#include "recorder/define.h"
#include "recorder/measure/profile.h"
#include "recorder/mpi/agreement.h"
#include "recorder/mpi/clock_offsets.h"
#include "recorder/mpi/hooks.h"
#include "recorder/without_mpi.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { COST_BATCHES = 5, COST_CALLS = 40 };

static struct mpi_function finalize = {
    .name = "MPI_Finalize", .role = OTF2_REGION_ROLE_FUNCTION, .ends_job = true};

static bool is_wanted, has_own_comm;
static atomic_bool is_claimed;
static MPI_Comm own_comm;
static struct processes processes;
static _Atomic pid_t recorded_process;
static _Atomic uint32_t finalize_stack = CALLPATH_NONE;

static void prepare_once(void)
{
    is_wanted = recording_is_wanted() && !end_recording_without_mpi();
    if (is_wanted)
        recording_prepare();
}

bool job_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int saved_errno = errno;
    pthread_once(&once, prepare_once);
    if (is_wanted && !is_claimed)
        agreement_announce();
    errno = saved_errno;
    return is_wanted;
}

bool job_claim_start(void)
{
    return !atomic_exchange(&is_claimed, true);
}

bool job_is_claimed(void)
{
    return is_claimed;
}

bool job_is_recorded(void)
{
    return recorded_process == getpid();
}

static void free_own_comm(void)
{
    if (has_own_comm)
        PMPI_Comm_free(&own_comm);
    has_own_comm = false;
}

void job_use(MPI_Comm own)
{
    free_own_comm();
    own_comm = own;
    has_own_comm = true;
    processes = processes_use(own, WAIT_GENTLY);
}

static void define_cost(enum tarry_rank_property property, uint64_t batch_nanoseconds)
{
    char text[32];
    snprintf(text, sizeof text, "%.0f", (double)batch_nanoseconds / COST_CALLS);
    define_property(property, text);
}

/* Times the recording of calls like a send, and takes their records back. It must come before any other. */
static void measure_call_cost(struct mpi_function *function)
{
    struct thread *thread = this_thread;
    uint64_t least = UINT64_MAX;
    for (int batch = 0; thread && batch < COST_BATCHES; batch++) {
        const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
        struct call call;
        for (int i = 0; i < COST_CALLS && call_begin(&call, function, CALLER_FRAME); i++) {
            intend_send(&call, MPI_COMM_WORLD, 0, 0, 1, MPI_INT);
            call_returned(&call);
            record_send(&call, MPI_SUCCESS, 0, 0);
            call_end(&call);
            journal_file_rewind(&thread->file);
        }
        const uint64_t spent = nanoseconds_of(CLOCK_MONOTONIC) - start;
        least = spent < least ? spent : least;
        journal_file_commit(&thread->file);
    }
    define_cost(PROPERTY_CALL_COST, least);
}

/* In a tight loop, a failed poll costs little more than one reading of the clock. */
static void measure_poll_cost(void)
{
    uint64_t least = UINT64_MAX;
    for (int batch = 0; batch < COST_BATCHES; batch++) {
        const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
        for (int i = 0; i < COST_CALLS; i++)
            clock_now();
        const uint64_t spent = nanoseconds_of(CLOCK_MONOTONIC) - start;
        least = spent < least ? spent : least;
    }
    define_cost(PROPERTY_POLL_COST, least);
}

static void record_first_call(struct mpi_function *function, uint64_t enter, uint64_t leave)
{
    struct call call;
    if (!call_begin(&call, function, CALLER_FRAME))
        return;
    call_backdate(&call, enter);
    call_returned(&call);
    call.leave = leave ? leave : call.leave;
    call_end(&call);
}

bool job_start(MPI_Group world, struct mpi_function *function, uint64_t enter, uint64_t leave)
{
    comms_use(world);
    datatypes_start();
    if (!recording_open(processes)) {
        free_own_comm();
        return false;
    }
    recorded_process = getpid();
    comms_start();
    measure_call_cost(function);
    measure_poll_cost();

    /* Our own messages are not the program's, and none of the above must look like a late rank. */
    const bool entered = entry_begin(CALLER_FRAME);
    if (settings.survey)
        requests_find_finished_send(own_comm);
    measure_clock_offset();
    barrier_of_all();
    if (entered)
        entry_end();
    record_first_call(function, enter, leave);
    recording_run(this_thread ? this_thread->file.time : clock_now());
    return true;
}

void job_keep_final_stack(void)
{
    if (thread_enter(CALLER_FRAME)) {
        finalize_stack = callpath_capture(0);
        entry_end();
    }
}

static void record_finalize(void)
{
    struct call call;
    const bool followed = call_begin(&call, &finalize, CALLER_FRAME);
    if (followed) {
        if (finalize_stack < CALLPATH_UNSAFE)
            call.thread->state->callpath = thread_callpath(call.thread, finalize_stack);
        intend_collective(&call, MPI_COMM_WORLD);
        if (settings.profile)
            profile_finish(call.thread, call.enter, call_region(&call), call.thread->state->callpath);
    }
    barrier_of_all();
    if (followed) {
        call_returned(&call);
        call_end(&call);
    }
}

void job_finish(void)
{
    if (atomic_exchange(&recorded_process, 0) != getpid())
        return;
    const int saved_errno = errno;
    record_finalize();
    recording_stop();
    measure_clock_offset();
    recording_close();
    /* A launcher may end the job when its first process has gone. */
    barrier_of_all();
    free_own_comm();
    errno = saved_errno;
}
