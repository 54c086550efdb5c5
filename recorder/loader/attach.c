/* Notices the program's MPI library, whenever it is loaded, and attaches the recorder for it. */
#include "recorder/define.h"
#include "recorder/loader/choice.h"
#include "recorder/loader/redirect.h"
#include "recorder/module.h"
#include "recorder/process.h"
#include "recorder/run_log.h"
#include "recorder/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { STATUS_SYMBOL_NOT_FOUND = 127 };

static const struct mpi_recorder *_Atomic recorder;
static bool may_miss_calls, lacks_mpi_4;

/* With an address, only the file that holds it counts. Tools define the functions without the P. */
static bool is_mpi_library(const struct loaded_file *file, const void *address)
{
    return *file->path && (!address || file_holds(file, address)) && file_symbol(file, "PMPI_Comm_rank");
}

static void attach(const void *address)
{
    static atomic_bool has_tried;
    struct loaded_file library;
    CALL_MODULES(notice_library, address);
    if (has_tried || !find_loaded_file(&library, is_mpi_library, address) || !recording_is_wanted() ||
        atomic_exchange(&has_tried, true))
        return;
    const int saved_errno = errno;
    struct failure failure = {0};
    const struct mpi_recorder *loaded = load_recorder_for(&library, &failure);
    recorder = loaded;
    const enum redirection outcome = loaded ? redirect_calls(&library, loaded) : REDIRECTED_NOTHING;
    may_miss_calls = outcome == REDIRECTED_MOST;
    lacks_mpi_4 = loaded && !loaded->has_sessions && file_symbol(&library, "PMPI_Session_init");
    if (outcome == REDIRECTED_NOTHING)
        failed(&failure, "the system does not let the symbols of %s be redirected", library.path);
    if (outcome == REDIRECTED_NOTHING && process_is_first_rank())
        say_unrecorded("%s; the job runs on unrecorded", failure.text);
    dlerror(); /* or the program would find our failure there */
    errno = saved_errno;
}

__attribute__((constructor)) static void attach_at_start(void)
{
    choice_find_own_folder();
    attach(NULL);
}

EXPORTED void __gmon_start__(void); // NOLINT(bugprone-reserved-identifier)

/* Every library calls this as it starts, after the libraries that it needs and before those that need it. A
 * wrapper of dlopen would change whose search path applies. */
void __gmon_start__(void) // NOLINT(bugprone-reserved-identifier)
{
    attach(__builtin_return_address(0));
}

/* For a library that was loaded late and did not call the above, and for a TARRY_TRACE that was set late. */
static any_function start_mpi_by(const char *name)
{
    if (!recording_is_wanted())
        run_log(RUN_LOG_REASON,
                "TARRY_TRACE was off, or unset along with LD_PRELOAD, when the program called MPI_Init");
    attach(NULL);
    const int saved_errno = errno;
    struct loaded_file library;
    uintptr_t next = (uintptr_t)dlsym(RTLD_NEXT, name);
    dlerror();
    if (!next && find_loaded_file(&library, is_mpi_library, NULL))
        next = file_symbol(&library, name);
    if (!next) {
        say_unrecorded("the program calls %s, and has loaded no MPI library", name);
        _exit(STATUS_SYMBOL_NOT_FOUND);
    }
    errno = saved_errno;
    return (any_function)next; // NOLINT(performance-no-int-to-ptr)
}

#define STARTS_MPI(name, parameters, ...)                              \
    EXPORTED int name parameters;                                      \
    int name parameters                                                \
    {                                                                  \
        return ((__typeof__(name) *)start_mpi_by(#name))(__VA_ARGS__); \
    }

STARTS_MPI(MPI_Init, (int *argc, char ***argv), argc, argv)
STARTS_MPI(PMPI_Init, (int *argc, char ***argv), argc, argv)
STARTS_MPI(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided), argc, argv, required,
           provided)
STARTS_MPI(PMPI_Init_thread, (int *argc, char ***argv, int required, int *provided), argc, argv, required,
           provided)

/* Each is looked up at the start, since dlsym is not for signal handlers. */
#define END_BEFORE(name)                                            \
    static _Atomic any_function next_##name;                        \
    __attribute__((constructor)) static void find_##name(void)      \
    {                                                               \
        next_in_libc(&next_##name, #name);                          \
    }                                                               \
    EXPORTED void name(int status)                                  \
    {                                                               \
        if (recorder && recorder->quick_exit)                       \
            recorder->quick_exit();                                 \
        ((void (*)(int))next_in_libc(&next_##name, #name))(status); \
        __builtin_unreachable();                                    \
    }

END_BEFORE(_exit)
END_BEFORE(_Exit)

static void warn_of_unseen_calls(void)
{
    if (may_miss_calls)
        define_property(PROPERTY_WARNING, "bypass_possible: some references to the MPI library could not be "
                                          "redirected, so any calls through them are missing");
    if (lacks_mpi_4)
        define_property(PROPERTY_WARNING,
                        "newer_mpi: the recorder was built for an older version of this MPI library, "
                        "so any calls of MPI 4 are missing; build Tarry with this one's mpicc too");
}

static void resume(struct thread *thread)
{
    if (recorder)
        recorder->resume(thread);
}

static void follow_jump(struct jump *jump)
{
    if (recorder)
        recorder->jump(jump);
}

const struct recorder_module mpi_module = {
    .start = warn_of_unseen_calls, .resume = resume, .jump = follow_jump};
