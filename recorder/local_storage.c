#include "recorder/local_storage.h"

#include "common/files.h"
#include "common/journal/job_file.h"
#include "recorder/settings.h"
#include "recorder/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_ROOM = 64 };

static _Atomic pid_t owner; /* the process whose files lie on the node, or 0 */
static char rank_path[PATH_MAX];
static struct sigaction program_action;

void local_storage_choose(uint64_t job_id)
{
    char tmpdir[PATH_MAX];
    if (settings.tmpdir && make_folders(settings.tmpdir) && realpath(settings.tmpdir, tmpdir) &&
        format_path(recording.journal, LOCAL_FOLDER, tmpdir, job_id) && make_folders(recording.journal) &&
        format_path(rank_path, RANK_FILE, recording.journal, recording.rank)) {
        owner = getpid();
        return;
    }
    if (settings.tmpdir)
        settings_warn("TARRY_TMPDIR=%.64s: %s; recording into the archive's folder", settings.tmpdir,
                      strerror(errno));
    format_path(recording.journal, "%s", recording.shared);
}

static bool copy_to_shared(const char *path)
{
    static char to[PATH_MAX + NAME_ROOM], scratch[PATH_MAX + 2 * NAME_ROOM];
    stpcpy(stpcpy(to, recording.shared), strrchr(path, '/'));
    stpcpy(stpcpy(scratch, to), ".copy");
    return copy_file(path, scratch, to, false);
}

/* The rank's file goes last, so that it has every definition that the threads' files use. */
static bool copy_all(void)
{
    static atomic_flag copying = ATOMIC_FLAG_INIT;
    if (owner != getpid())
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&copying))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    bool copied = true;
    for (uint32_t i = 0; copied && i < thread_count(); i++)
        copied = copy_to_shared(thread_at(i)->path);
    copied = copied && copy_to_shared(rank_path);
    atomic_flag_clear(&copying);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return copied;
}

void local_storage_copy(void)
{
    copy_all();
}

void local_storage_remove(void)
{
    if (owner != getpid())
        return;
    owner = 0;
    unlink(rank_path);
    for (uint32_t i = 0; i < thread_count(); i++)
        unlink(thread_at(i)->path);
    rmdir(recording.journal);
}

bool local_storage_move(void)
{
    if (owner == getpid() && !copy_all())
        return false;
    local_storage_remove();
    return true;
}

static void on_terminate(int signal_number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    struct sigaction current;
    sigaction(signal_number, NULL, &current);
    /* A handler that the program installed later may call this one, and then decides what follows. */
    const bool dies = program_action.sa_handler == SIG_DFL && current.sa_sigaction == on_terminate;
    if (dies) {
        local_storage_move();
        sigaction(signal_number, &program_action, NULL);
        raise(signal_number);
        return;
    }
    local_storage_copy();
    errno = saved_errno;
    if (program_action.sa_flags & SA_SIGINFO)
        program_action.sa_sigaction(signal_number, info, context);
    else if (program_action.sa_handler != SIG_DFL)
        program_action.sa_handler(signal_number);
}

void local_storage_guard(void)
{
    if (!owner || sigaction(SIGTERM, NULL, &program_action) != 0 || program_action.sa_handler == SIG_IGN)
        return;
    struct sigaction action = program_action;
    action.sa_sigaction = on_terminate;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGTERM, &action, NULL);
}

/* The files stay on the node as well, since a later destructor may still call MPI. */
__attribute__((destructor)) static void copy_at_exit(void)
{
    if (owner == getpid() && recording.state && !recording.state->finalized)
        local_storage_copy();
}
