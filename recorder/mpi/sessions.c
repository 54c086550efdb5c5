#include "recorder/mpi/sessions.h"

#include "recorder/mpi/entries.h"

#if HAS_SESSIONS

#include "common/diagnostics.h"
#include "recorder/define.h"
#include "recorder/mpi/agreement.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/job.h"
#include "recorder/process.h"
#include "recorder/run_log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define START_EARLIER "if every rank opens a session, set TARRY_SESSION_START=init"

/* Readers of a trace know the start of a run by this name. */
static struct mpi_function init = {.name = "MPI_Init", .role = OTF2_REGION_ROLE_FUNCTION};
static struct mpi_function creation = {.name = "MPI_Comm_create_from_group",
                                       .role = OTF2_REGION_ROLE_COLL_OTHER};

/* The calls of a tool that stands behind us come back to these wrappers. */
static THREAD_LOCAL bool is_inside;
static atomic_int open_sessions; /* of the program */
static atomic_bool has_own_session;
static _Atomic pid_t process; /* that opened the first session */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static MPI_Session own_session;
static MPI_Group world;
static uint64_t first_enter, first_leave;
static bool has_early_comms, is_exiting, has_used_world;

static void open_own_session(MPI_Info info)
{
    if (PMPI_Session_init(info, MPI_ERRORS_RETURN, &own_session) != MPI_SUCCESS)
        return;
    has_own_session = PMPI_Group_from_session_pset(own_session, "mpi://WORLD", &world) == MPI_SUCCESS;
    if (!has_own_session)
        PMPI_Session_finalize(&own_session);
}

static void close_own_session(void)
{
    if (!atomic_exchange(&has_own_session, false))
        return;
    PMPI_Group_free(&world);
    PMPI_Session_finalize(&own_session);
}

static MPI_Comm make_comm(MPI_Group group, const char *tag)
{
    MPI_Comm comm;
    PMPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    return comm;
}

static MPI_Comm make_pair(int lower, int higher)
{
    char tag[64];
    MPI_Group pair;
    snprintf(tag, sizeof tag, "tarry.pair.%d.%d", lower, higher);
    PMPI_Group_incl(world, 2, (const int[]){lower, higher}, &pair);
    MPI_Comm comm = make_comm(pair, tag);
    PMPI_Group_free(&pair);
    return comm;
}

/* A process that exits with a session open has given up, and must not wait for the others. */
static void end_if_due(void)
{
    if (open_sessions || (job_is_recorded() && !is_exiting) || !has_own_session)
        return;
    job_finish();
    close_own_session();
}

static void at_exit(void)
{
    if (process != getpid() || is_inside)
        return;
    is_inside = true;
    pthread_mutex_lock(&lock);
    if (!is_exiting && !job_is_claimed() && process_is_first_rank())
        say_unrecorded("the program used sessions, and made no communicator of all ranks, so nothing was "
                       "recorded; " START_EARLIER);
    is_exiting = true;
    end_if_due();
    pthread_mutex_unlock(&lock);
    is_inside = false;
}

/* The launcher would take a process that ends with our session open for one that has failed. */
void sessions_end_at_quick_exit(void)
{
    if (has_own_session && !open_sessions)
        at_exit();
}

static void start(uint64_t leave)
{
    MPI_Group kept;
    PMPI_Group_from_session_pset(own_session, "mpi://WORLD", &kept);
    job_use(make_comm(world, "tarry"));
    if (!job_start(kept, &init, first_enter, leave)) {
        close_own_session();
        return;
    }
    /* Again, to come before the handlers of whatever MPI has loaded meanwhile. */
    atexit(at_exit);
    at_quick_exit(sessions_end_at_quick_exit);
    if (has_early_comms)
        define_property(
            PROPERTY_WARNING,
            "early_communicators: the recording began with the first communicator of all ranks, so "
            "waiting on those made before is not counted; " START_EARLIER);
}

static void after_session_init(MPI_Info info, uint64_t enter)
{
    open_sessions++;
    /* Each session has a level of thread support of its own. */
    if (!recording.concurrent)
        recording.concurrent = true;
    if (has_used_world && recording.stopped && !job_is_recorded() && process_is_first_rank())
        say("the recording has ended in MPI_Finalize, so the session that follows is not in it");
    if (job_is_claimed())
        return;
    if (!has_own_session)
        open_own_session(info);
    if (!process) {
        process = getpid();
        first_enter = enter;
        first_leave = clock_now();
        atexit(at_exit);
    }
    if (settings.starts_with_session && has_own_session && job_claim_start())
        start(0);
}

static int traced_session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session, any_function next)
{
    __typeof__(MPI_Session_init) *call = (__typeof__(MPI_Session_init) *)next;
    if (is_inside || !job_prepare())
        return call(info, handler, session);
    const uint64_t enter = clock_now();
    is_inside = true;
    const int result = call(info, handler, session);
    const int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (result == MPI_SUCCESS)
        after_session_init(info, enter);
    pthread_mutex_unlock(&lock);
    is_inside = false;
    errno = saved_errno;
    return result;
}

static int traced_session_finalize(MPI_Session *session, any_function next)
{
    __typeof__(MPI_Session_finalize) *call = (__typeof__(MPI_Session_finalize) *)next;
    if (is_inside || !open_sessions)
        return call(session);
    is_inside = true;
    pthread_mutex_lock(&lock);
    if (!has_used_world) {
        job_keep_final_stack();
        agreement_finish();
    }
    pthread_mutex_unlock(&lock);
    const int result = call(session);
    const int saved_errno = errno;
    pthread_mutex_lock(&lock);
    open_sessions -= result == MPI_SUCCESS;
    end_if_due();
    pthread_mutex_unlock(&lock);
    is_inside = false;
    errno = saved_errno;
    return result;
}

/* With the time since then as the recorder's own. */
static void record_creation(const char *tag, MPI_Comm made, uint64_t enter, uint64_t leave)
{
    struct call call;
    if (!call_begin(&call, &creation, CALLER_FRAME))
        return;
    call_backdate(&call, enter);
    call_returned(&call);
    const uint64_t now = call.leave;
    call.leave = leave;
    record_named_comm(&call, tag, made);
    call_end(&call);
    struct thread *thread = thread_claim();
    if (!thread)
        return;
    if (thread->recorded && now > thread->file.time)
        RECORD(thread, EVENT_FLUSH, 0, now - thread->file.time);
    thread_release(thread);
}

static void after_creation(MPI_Comm made)
{
    if (!has_own_session || job_is_claimed())
        return;
    int size, world_size;
    PMPI_Comm_size(made, &size);
    PMPI_Group_size(world, &world_size);
    if (size != world_size)
        has_early_comms |= size > 1;
    else if (job_claim_start() && all_ranks_are_traced(made, world, make_pair))
        start(first_leave);
    else
        close_own_session();
}

int create_from_group(MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *made,
                      __typeof__(MPI_Comm_create_from_group) *next)
{
    if (is_inside || this_entry.place != PLACE_PROGRAM || !has_own_session)
        return next(group, tag, info, handler, made);
    is_inside = true;
    const uint64_t enter = clock_now();
    const int result = next(group, tag, info, handler, made);
    const uint64_t leave = clock_now();
    const int saved_errno = errno;
    if (result == MPI_SUCCESS && *made != MPI_COMM_NULL) {
        pthread_mutex_lock(&lock);
        after_creation(*made);
        pthread_mutex_unlock(&lock);
        record_creation(tag, *made, enter, leave);
    }
    is_inside = false;
    errno = saved_errno;
    return result;
}

void sessions_hand_over(void)
{
    is_inside = true;
    pthread_mutex_lock(&lock);
    has_used_world = true;
    close_own_session();
    pthread_mutex_unlock(&lock);
    is_inside = false;
}

void sessions_warn_if_open(void)
{
    if (open_sessions && job_is_recorded())
        define_property(PROPERTY_WARNING,
                        "open_sessions: the recording ended in MPI_Finalize while a session was "
                        "open, so any later calls in it are missing");
}

ENTRIES(MPI_Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session *session),
        traced_session_init(info, handler, session, next))
ENTRIES(MPI_Session_finalize, (MPI_Session * session), traced_session_finalize(session, next))

const struct wrapper session_wrappers[] = {WRAPPER(MPI_Session_init), WRAPPER(MPI_Session_finalize), {0}};

#else

const struct wrapper session_wrappers[] = {{0}};

#endif
