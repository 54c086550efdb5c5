/* MPI_Init, MPI_Finalize and MPI_Pcontrol, which start, end and pause the recording. */
#include "common/parallel/mpi_processes.h"
#include "recorder/mpi/agreement.h"
#include "recorder/mpi/entries.h"
#include "recorder/mpi/job.h"
#include "recorder/mpi/sessions.h"

#include <errno.h>

static struct mpi_function init = {.name = "MPI_Init", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function init_thread = {.name = "MPI_Init_thread", .role = OTF2_REGION_ROLE_FUNCTION};

/* MPI deletes the attributes of MPI_COMM_SELF first thing in MPI_Finalize, and ours last of these. So this
 * runs after the program's own callbacks, which may still communicate. */
static int finish_recording(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    sessions_warn_if_open();
    job_finish();
    return MPI_SUCCESS;
}

static void use_world(void)
{
    int key;
    MPI_Comm own;
    MPI_Request request;
    PMPI_Comm_idup(MPI_COMM_WORLD, &own, &request);
    wait_gently(&request);
    job_use(own);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_recording, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void start_recording(struct mpi_function *function, uint64_t enter)
{
    int level;
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    if (!all_ranks_are_traced(MPI_COMM_WORLD, world, NULL)) {
        PMPI_Group_free(&world);
        return;
    }
    use_world();
    PMPI_Query_thread(&level);
    recording.concurrent |= level == MPI_THREAD_MULTIPLE;
    job_start(world, function, enter, 0);
}

/* Returns the time, or 0 when this call is to pass: libraries and other tools call one form from another.
 * Where a session has started the recording, this is a call like any other. */
static uint64_t begin_init(struct call *call, struct mpi_function *function, uintptr_t frame)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&begun) || !job_prepare())
        return 0;
    if (call_begin(call, function, frame))
        call_launch(call);
    return clock_now();
}

static int end_init(struct call *call, struct mpi_function *function, uint64_t enter, int result)
{
    if (!enter)
        return result;
    const int saved_errno = errno;
    if (result == MPI_SUCCESS) {
        const bool starts = job_claim_start();
        if (job_is_recorded())
            use_world();
        sessions_hand_over();
        if (starts)
            start_recording(function, enter);
    }
    errno = saved_errno;
    call_unwind(call);
    return result;
}

static int traced_init(int *argc, char ***argv, any_function next)
{
    struct call call;
    const uint64_t enter = begin_init(&call, &init, CALLER_FRAME);
    return end_init(&call, &init, enter, ((int (*)(int *, char ***))next)(argc, argv));
}

static int traced_init_thread(int *argc, char ***argv, int required, int *provided, any_function next)
{
    struct call call;
    const uint64_t enter = begin_init(&call, &init_thread, CALLER_FRAME);
    return end_init(&call, &init_thread, enter,
                    ((int (*)(int *, char ***, int, int *))next)(argc, argv, required, provided));
}

static int traced_finalize(any_function next)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&begun))
        job_keep_final_stack();
    agreement_finish();
    return ((int (*)(void))next)();
}

/* Further arguments have no meaning in MPI, and cannot be passed on. */
static int traced_pcontrol(int level, any_function next)
{
    const int saved_errno = errno;
    struct thread *thread = (level == 0 || level == 1) && !settings.survey ? thread_claim() : NULL;
    if (thread) {
        pause_by_program(level == 0);
        thread_follow_pauses(thread, clock_now());
        thread_release(thread);
    }
    errno = saved_errno;
    return ((int (*)(int, ...))next)(level);
}

ENTRIES(MPI_Init, (int *argc, char ***argv), traced_init(argc, argv, next))
ENTRIES(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided),
        traced_init_thread(argc, argv, required, provided, next))
ENTRIES(MPI_Finalize, (void), traced_finalize(next))
ENTRIES(MPI_Pcontrol, (const int level, ...), traced_pcontrol(level, next))

const struct wrapper lifecycle_wrappers[] = {
    WRAPPER(MPI_Init), WRAPPER(MPI_Init_thread), WRAPPER(MPI_Finalize), WRAPPER(MPI_Pcontrol), {0}};
