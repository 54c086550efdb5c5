/* MPI_Init, MPI_Finalize and MPI_Pcontrol, which start, end and pause the recording. */
#include "recorder/define.h"
#include "recorder/measure/profile.h"
#include "recorder/mpi/agreement.h"
#include "recorder/mpi/clock_offsets.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/next.h"
#include "recorder/mpi/other_mpi.h"
#include "recorder/mpi/redirect.h"
#include "recorder/openmp/without_mpi.h"
#include "recorder/run_log.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { COST_BATCHES = 5, COST_CALLS = 40 };

static struct mpi_function init = {.name = "MPI_Init", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function init_thread = {.name = "MPI_Init_thread", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function finalize = {.name = "MPI_Finalize", .role = OTF2_REGION_ROLE_FUNCTION};

static MPI_Comm own_comm;
static pid_t recorded_process;
static uint32_t finalize_stack = CALLPATH_NONE;

static void record_plain_call(struct mpi_function *function, uint64_t enter)
{
    struct call call;
    if (!call_begin(&call, function, CALLER_FRAME))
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
    measure_clock_offset();
    recording_close();
    PMPI_Comm_free(&own_comm);
    errno = saved_errno;
    return MPI_SUCCESS;
}

static void start_recording(struct mpi_function *function, uint64_t enter)
{
    if (!all_ranks_are_traced())
        return;
    int level, key;
    MPI_Request request;
    PMPI_Comm_idup(MPI_COMM_WORLD, &own_comm, &request);
    wait_gently(&request);
    processes_use(own_comm, WAIT_GENTLY);
    PMPI_Query_thread(&level);
    recording.concurrent = level == MPI_THREAD_MULTIPLE;
    if (!recording_open())
        return;
    recorded_process = getpid();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_recording, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    if (!redirect_library())
        define_property(
            PROPERTY_WARNING,
            "bypass_possible: the MPI library's symbols could not be redirected, so any calls through dlsym "
            "on its own handle, or from plug-ins loaded with RTLD_DEEPBIND, are missing");
    comms_start();
    measure_call_cost(function);
    measure_poll_cost();

    /* Our own messages are not the program's, and none of the above must look like a late rank. */
    const bool entered = entry_begin(CALLER_FRAME);
    measure_clock_offset();
    barrier_of_all();
    if (entered)
        entry_end();
    record_plain_call(function, enter);
    recording_run(this_thread ? this_thread->file.time : clock_now());
}

/* Returns the time, or 0 when this call is to pass: libraries and other tools call one form from another. */
static uint64_t begin_init(void)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    const int saved_errno = errno;
    const bool first = !atomic_flag_test_and_set(&begun);
    if (first && !recording_is_wanted())
        run_log(RUN_LOG_REASON,
                "TARRY_TRACE was off, or unset along with LD_PRELOAD, when the program called MPI_Init");
    const bool wanted = first && recording_is_wanted() && !end_recording_without_mpi() && !found_other_mpi();
    if (wanted) {
        recording_prepare();
        agreement_announce();
    }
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

static int traced_init(int *argc, char ***argv, any_function next)
{
    const uint64_t enter = begin_init();
    return end_init(&init, enter, ((int (*)(int *, char ***))next)(argc, argv));
}

static int traced_init_thread(int *argc, char ***argv, int required, int *provided, any_function next)
{
    const uint64_t enter = begin_init();
    return end_init(&init_thread, enter,
                    ((int (*)(int *, char ***, int, int *))next)(argc, argv, required, provided));
}

static int traced_finalize(any_function next)
{
    if (finalize_stack == CALLPATH_NONE && thread_enter(CALLER_FRAME)) {
        finalize_stack = callpath_capture();
        entry_end();
    }
    agreement_finish();
    return ((int (*)(void))next)();
}

/* Further arguments have no meaning in MPI, and cannot be passed on. */
static int traced_pcontrol(int level, any_function next)
{
    const int saved_errno = errno;
    struct thread *thread = level == 0 || level == 1 ? thread_claim() : NULL;
    if (thread) {
        pause_by_program(level == 0);
        thread_follow_pauses(thread, clock_now());
        thread_release(thread);
    }
    errno = saved_errno;
    return ((int (*)(int, ...))next)(level);
}

/* The three ways in that each generated wrapper has too. `call` passes on to `next`. */
#define ENTRIES(name, parameters, call)                           \
    EXPORTED int name parameters                                  \
    {                                                             \
        static _Atomic any_function kept;                         \
        const any_function next = next_function(&kept, __func__); \
        return call;                                              \
    }                                                             \
    EXPORTED int P##name parameters                               \
    {                                                             \
        static _Atomic any_function kept;                         \
        const any_function next = next_function(&kept, __func__); \
        return call;                                              \
    }                                                             \
    static any_function library_##name;                           \
    static int redirected_##name parameters                       \
    {                                                             \
        const any_function next = library_##name;                 \
        return call;                                              \
    }

ENTRIES(MPI_Init, (int *argc, char ***argv), traced_init(argc, argv, next))
ENTRIES(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided),
        traced_init_thread(argc, argv, required, provided, next))
ENTRIES(MPI_Finalize, (void), traced_finalize(next))
ENTRIES(MPI_Pcontrol, (const int level, ...), traced_pcontrol(level, next))

const struct redirect lifecycle_redirects[] = {
    REDIRECT(MPI_Init), REDIRECT(MPI_Init_thread), REDIRECT(MPI_Finalize), REDIRECT(MPI_Pcontrol), {0}};
