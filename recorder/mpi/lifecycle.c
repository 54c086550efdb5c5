/* MPI_Init, MPI_Finalize and MPI_Pcontrol, which start, end and pause the recording. */
#include "common/diagnostics.h"
#include "recorder/define.h"
#include "recorder/measure/profile.h"
#include "recorder/measure/regions.h"
#include "recorder/mpi/clock_offsets.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/next.h"
#include "recorder/mpi/other_mpi.h"
#include "recorder/openmp/without_mpi.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { ROLL_CALL_SECONDS = 10, RANKS_PER_EXTRA_SECOND = 200, COST_BATCHES = 5, COST_CALLS = 40 };

static struct mpi_function init = {.name = "MPI_Init", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function init_thread = {.name = "MPI_Init_thread", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function finalize = {.name = "MPI_Finalize", .role = OTF2_REGION_ROLE_FUNCTION};

static struct mpi_crew ranks;
static pid_t recorded_process;
static uint32_t finalize_stack = CALLPATH_NONE;

static bool answered_in_time(MPI_Request *request)
{
    int rank, size, done = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    const int standard = ROLL_CALL_SECONDS + size / RANKS_PER_EXTRA_SECOND;
    const double patience = settings.init_timeout > 0 ? settings.init_timeout : standard;
    const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
    for (int tests = 1; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; tests++) {
        if ((double)(nanoseconds_of(CLOCK_MONOTONIC) - start) / 1e9 > patience) {
            say("rank %d: not all ranks answered within %g s, so only some seem to be traced; preload "
                "libtarry.so "
                "on every rank. Nothing is recorded, and the job may hang in its next communicator creation "
                "or "
                "non-blocking collective",
                rank, patience);
            break;
        }
        if (tests % 16 == 0)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return done;
}

/* A rank without Tarry would take a blocking collective of ours for one of the program's. The barrier comes
 * first because it does less harm when it stays open. */
static bool join_all_ranks(MPI_Comm *comm)
{
    MPI_Request request;
    return PMPI_Ibarrier(MPI_COMM_WORLD, &request) == MPI_SUCCESS && answered_in_time(&request) &&
           PMPI_Comm_idup(MPI_COMM_WORLD, comm, &request) == MPI_SUCCESS && answered_in_time(&request);
}

static void record_plain_call(struct mpi_function *function, uint64_t enter)
{
    struct call call;
    if (!call_begin(&call, function))
        return;
    if (enter)
        call_backdate(&call, enter);
    call_returned(&call);
    call_end(&call);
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
    for (int batch = 0; batch < COST_BATCHES; batch++) {
        const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
        struct call call;
        for (int i = 0; i < COST_CALLS && call_begin(&call, function); i++) {
            intend_send(&call, MPI_COMM_WORLD, 0, 0, 1, MPI_INT);
            call_returned(&call);
            record_send(&call, MPI_SUCCESS, 0, 0);
            call_end(&call);
        }
        const uint64_t spent = nanoseconds_of(CLOCK_MONOTONIC) - start;
        least = spent < least ? spent : least;
        thread->file.cursor = thread->file.buffer;
        thread->time = 0;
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

static void record_finalize(void)
{
    struct call call;
    const bool followed = call_begin(&call, &finalize);
    if (followed) {
        if (finalize_stack != CALLPATH_NONE)
            call.thread->state->callpath = thread_callpath(call.thread, finalize_stack);
        intend_collective(&call, MPI_COMM_WORLD);
        if (settings.profile)
            profile_finish(call.thread, call.enter, call_region(&call), call.thread->state->callpath + 1);
    }
    crew_barrier(&ranks.crew);
    if (followed) {
        call_returned(&call);
        call_end(&call);
    }
}

/* MPI deletes the attributes of MPI_COMM_SELF first thing in MPI_Finalize, and ours last of these. So this
 * runs after the program's own callbacks, which may still communicate. */
static int finish_recording(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    if (recorded_process != getpid())
        return MPI_SUCCESS;
    const int saved_errno = errno;
    recorded_process = 0;
    record_finalize();
    recording_stop();
    measure_clock_offset(&ranks);
    recording_close(&ranks.crew);
    PMPI_Comm_free(&ranks.comm);
    errno = saved_errno;
    return MPI_SUCCESS;
}

/* Right after the records of MPI_Init. */
static void start_measuring(void)
{
    struct thread *thread = thread_claim();
    if (!thread)
        return;
    if (settings.profile)
        profile_start(thread, thread->time, thread->state->region, thread->state->callpath + 1);
    regions_catch_up(thread, thread->time);
    thread_release(thread);
}

static void start_recording(struct mpi_function *function, uint64_t enter)
{
    static MPI_Comm comm; /* MPI may write it late, after a time-out */
    int level, key;
    if (!join_all_ranks(&comm))
        return;
    ranks = mpi_crew_of(comm);
    PMPI_Query_thread(&level);
    recording.concurrent = level == MPI_THREAD_MULTIPLE;
    if (!recording_open(&ranks.crew))
        return;
    recorded_process = getpid();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_recording, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    comms_start();
    measure_call_cost(function);
    measure_poll_cost();

    /* Our own messages are not the program's, and none of the above must look like a late rank. */
    this_thread->busy = true;
    measure_clock_offset(&ranks);
    crew_barrier(&ranks.crew);
    this_thread->busy = false;
    record_plain_call(function, enter);
    start_measuring();
    recording_run();
}

/* Returns the time, or 0 when this call is to pass: libraries and other tools call one form from another. */
static uint64_t begin_init(void)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    const int saved_errno = errno;
    const bool wanted = !atomic_flag_test_and_set(&begun) && recording_is_wanted() &&
                        !end_recording_without_mpi() && !found_other_mpi();
    if (wanted)
        recording_prepare();
    errno = saved_errno;
    return wanted ? clock_now() : 0;
}

static int end_init(struct mpi_function *function, uint64_t enter, int result)
{
    const int saved_errno = errno;
    if (enter && result == MPI_SUCCESS)
        start_recording(function, enter);
    errno = saved_errno;
    return result;
}

static int traced_init(const char *name, int *argc, char ***argv)
{
    const uint64_t enter = begin_init();
    _Atomic any_function next = NULL;
    return end_init(&init, enter, ((int (*)(int *, char ***))find_next(&next, name))(argc, argv));
}

static int traced_init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    const uint64_t enter = begin_init();
    _Atomic any_function next = NULL;
    return end_init(
        &init_thread, enter,
        ((int (*)(int *, char ***, int, int *))find_next(&next, name))(argc, argv, required, provided));
}

static int traced_finalize(const char *name)
{
    _Atomic any_function next = NULL;
    if (recording.live && finalize_stack == CALLPATH_NONE)
        finalize_stack = callpath_capture();
    return ((int (*)(void))find_next(&next, name))();
}

static void follow_pcontrol(int level)
{
    const int saved_errno = errno;
    struct thread *thread = level == 0 || level == 1 ? thread_claim() : NULL;
    if (thread) {
        pause_by_program(level == 0);
        thread_follow_pauses(thread, clock_now());
        thread_release(thread);
    }
    errno = saved_errno;
}

EXPORTED int MPI_Init(int *argc, char ***argv)
{
    return traced_init(__func__, argc, argv);
}

EXPORTED int PMPI_Init(int *argc, char ***argv)
{
    return traced_init(__func__, argc, argv);
}

EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return traced_init_thread(__func__, argc, argv, required, provided);
}

EXPORTED int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return traced_init_thread(__func__, argc, argv, required, provided);
}

EXPORTED int MPI_Finalize(void)
{
    return traced_finalize(__func__);
}

EXPORTED int PMPI_Finalize(void)
{
    return traced_finalize(__func__);
}

/* Further arguments have no meaning in MPI, and cannot be passed on. */
EXPORTED int MPI_Pcontrol(const int level, ...)
{
    static _Atomic any_function next;
    follow_pcontrol(level);
    return ((int (*)(int, ...))next_function(&next, __func__))(level);
}

EXPORTED int PMPI_Pcontrol(const int level, ...)
{
    static _Atomic any_function next;
    follow_pcontrol(level);
    return ((int (*)(int, ...))next_function(&next, __func__))(level);
}
