#include "recorder/thread.h"

#include "common/journal/files.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/measure/profile.h"
#include "recorder/pause.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Beyond this many threads, a new one takes over the location of one that has exited. */
enum { THREADS_BEFORE_REUSE = 64 };

_Thread_local struct thread *this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static struct thread *threads[JOURNAL_THREADS_MOST];
static _Atomic uint32_t count;

uint32_t thread_count(void)
{
    return count;
}

struct thread *thread_at(uint32_t index)
{
    return threads[index];
}

static void note_exit(void *unused)
{
    (void)unused;
    struct thread *thread = this_thread;
    if (!thread)
        return;
    /* The program's own destructors may still call MPI, so wait until their first round is over. */
    if (!thread->state->exited) {
        thread->state->exited = true;
        pthread_setspecific(exit_key, thread);
        return;
    }
    counters_close(thread);
    this_thread = NULL;
    __atomic_store_n(&thread->id, 0, __ATOMIC_RELEASE);
}

static struct thread *new_thread(void)
{
    char path[PATH_MAX];
    errno = EAGAIN;
    if (count == JOURNAL_THREADS_MOST ||
        !format_path(path, THREAD_FILE, recording.journal, recording.rank, count))
        return NULL;
    struct thread *thread = calloc(1, sizeof *thread);
    if (thread)
        thread->state =
            journal_file_create(&thread->file, path, sizeof *thread->state, recording.buffer_size);
    if (!thread || !thread->state) {
        free(thread);
        return NULL;
    }
    if (count)
        recording.budget -= thread->file.end - (unsigned char *)thread->state;
    thread->index = count;
    thread->state->serial = JOURNAL_THREADS_MOST + thread->index;
    pause_adopt_thread(thread);
    if (count && settings.profile)
        profile_start(thread, clock_now(), ID_NONE, 0);
    threads[thread->index] = thread;
    recording.state->threads = ++count;
    return thread;
}

static struct thread *exited_thread(void)
{
    for (uint32_t i = 1; count >= THREADS_BEFORE_REUSE && i < count; i++)
        if (!__atomic_load_n(&threads[i]->id, __ATOMIC_ACQUIRE))
            return threads[i];
    return NULL;
}

struct thread *thread_attach(void)
{
    pthread_mutex_lock(&lock);
    if (!count)
        pthread_key_create(&exit_key, note_exit);
    struct thread *thread = exited_thread();
    if (!thread)
        thread = new_thread();
    if (thread) {
        thread->id = gettid();
        thread->errno_at = &errno;
        thread->busy = false;
        thread->state->exited = false;
        pthread_setspecific(exit_key, thread);
    }
    pthread_mutex_unlock(&lock);
    return this_thread = thread;
}

struct thread *thread_attach_late(void)
{
    /* The program's own malloc may be instrumented. */
    static _Thread_local bool attaching;
    if (attaching)
        return NULL;
    const int saved_errno = errno;
    attaching = true;
    const uint64_t start = clock_now();
    struct thread *thread = thread_attach();
    if (!thread)
        recording_fail("the file for a new thread", errno);
    else if (!thread->profile && !(pauses.changes & 1)) /* others may wait for it, through our fault */
        RECORD(thread, EVENT_FLUSH, start, clock_now() - start);
    attaching = false;
    errno = saved_errno;
    return this_thread;
}

void thread_spill(struct thread *thread)
{
    const int saved_errno = errno;
    const int64_t size = thread->file.cursor - thread->file.buffer;
    if (thread->profile)
        profile_add_up(thread);
    else if (!journal_file_spill(&thread->file))
        recording_fail(thread->file.path, errno);
    else
        recording_spend(size);
    thread->spilled = true;
    errno = saved_errno;
}

void thread_flush(struct thread *thread)
{
    /* A spill within a call came after the call's last clock reading. */
    const uint64_t start = thread->spilled ? thread->time : clock_now();
    thread_end_polls(thread);
    if (thread->file.end - thread->file.cursor < ROOM_BETWEEN_CALLS)
        thread_spill(thread);
    const uint64_t end = clock_now();
    if (thread->recorded && end > start)
        RECORD(thread, EVENT_FLUSH, start, end - start);
    thread->spilled = false;
    journal_file_commit(&thread->file);
}

void thread_write_polls(struct thread *thread)
{
    struct poll_run *run = &thread->state->polls;
    uint64_t fields[1 + POLL_SITES_MOST * POLL_SITE_FIELDS] = {run->last - run->first};
    size_t length = 1;
    for (const struct poll_site *site = run->sites; site < run->sites + run->site_count; site++) {
        fields[length++] = site->region;
        fields[length++] = (uint32_t)(site->callpath + 1);
        fields[length++] = site->count;
        fields[length++] = site->ticks;
    }
    if (thread->recorded) {
        thread_record(thread, EVENT_POLLS, run->first, fields, length);
        counters_record_polls(thread, run->last);
        journal_file_commit(&thread->file);
    }
    run->site_count = 0;
}

uint32_t thread_define_callpath(struct thread *thread, uint32_t stack)
{
    while (thread->callpaths.count <= stack)
        if (!VECTOR_PUSH(&thread->callpaths, ID_NONE))
            return ID_NONE;
    return thread->callpaths.at[stack] = define((struct definition){DEFINE_STACK, {0}, {stack}}, NULL, 0);
}
