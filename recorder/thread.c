#include "recorder/thread.h"

#include "common/files.h"
#include "common/min_max.h"
#include "common/thread_id.h"
#include "recorder/base/lock.h"
#include "recorder/bus_errors.h"
#include "recorder/callpath/hazards.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/space.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Beyond this many threads, a new one takes over the location of one that has exited. */
enum { THREADS_BEFORE_REUSE = 64 };
enum { FIRST_BUFFER = 64 << 10 };

THREAD_LOCAL struct thread *this_thread;

static struct lock lock;
static pthread_key_t exit_key;
static struct thread *threads[MAX_JOURNAL_THREADS];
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
        PUBLISH(thread->state->exited, true);
        pthread_setspecific(exit_key, thread);
        return;
    }
    if (recording.stopped) {
        thread_give_back();
    } else if (entry_begin(CALLER_FRAME)) {
        CALL_MODULES(exit_thread, thread);
        this_thread = NULL;
        thread->id = 0;
        entry_end();
    }
}

void thread_give_back(void)
{
    struct thread *thread = this_thread;
    this_entry.due &= ~DUE_GIVE_BACK;
    if (!thread || this_entry.place != PLACE_PROGRAM || stack_hazards())
        return;
    const int saved_errno = errno;
    struct interruptions before;
    interruptions_hold(&before);
    this_thread = NULL;
    entry_move(PLACE_RECORDER);
    CALL_MODULES(give_back, thread);
    journal_file_close(&thread->file);
    free(thread->callpaths.at);
    thread->callpaths = (__typeof__(thread->callpaths)){0};
    callpath_give_back();
    definitions_give_back();
    entry_move(PLACE_PROGRAM);
    interruptions_allow(&before);
    errno = saved_errno;
}

/* Buffers start small: a large job would else write gigabytes in MPI_Init, and most threads beside the first
 * make few calls. In a survey those are only followed, and need no file. */
static struct thread_state *create_file(struct journal_file *file, const char *path)
{
    const size_t state_size = sizeof(struct thread_state), page = (size_t)getpagesize();
    if (!settings.survey)
        return space_create_file(file, path, count, state_size,
                                 count || settings.profile ? MIN_JOURNAL_BUFFER
                                                           : min_u64(space_buffer_size(), FIRST_BUFFER),
                                 !count);
    if (count)
        return journal_file_create_closed(file) ? calloc(1, state_size) : NULL;
    const size_t room = settings.budget / SURVEY_SHARES * (SURVEY_SHARES - 2) - state_size;
    return journal_file_create(file, path, (struct stream){recording.rank, 0}, state_size,
                               (room / page - 1) * page);
}

/* `stream_name` is ID_NONE for a thread. */
static struct thread *new_thread(uint32_t stream_name, unsigned paradigm)
{
    char path[PATH_MAX];
    errno = EAGAIN;
    if (count == MAX_JOURNAL_THREADS ||
        !format_path(path, THREAD_FILE, recording.journal, recording.rank, count))
        return NULL;
    struct thread *thread = calloc(1, sizeof *thread);
    if (thread)
        thread->state = create_file(&thread->file, path);
    if (!thread || !thread->state) {
        free(thread);
        return NULL;
    }
    thread->path = journal_file_path(&thread->file);
    thread->sink = thread_write_to_journal;
    thread->index = count;
    thread->state->serial = MAX_JOURNAL_THREADS + thread->index;
    if (stream_name == ID_NONE) {
        pause_adopt_thread(thread);
    } else {
        thread->state->is_stream = true;
        define((struct definition){DEFINE_STREAM, {stream_name}, {thread->index, paradigm}}, NULL, 0);
    }
    threads[thread->index] = thread;
    count++;
    recording.state->threads = settings.survey ? 1 : count;
    return thread;
}

static struct thread *exited_thread(void)
{
    for (uint32_t i = 1; count >= THREADS_BEFORE_REUSE && i < count; i++)
        if (!threads[i]->id && !threads[i]->state->is_stream)
            return threads[i];
    return NULL;
}

struct thread *thread_attach(void)
{
    bus_errors_unblock();
    lock_take(&lock);
    if (!count)
        pthread_key_create(&exit_key, note_exit);
    struct thread *thread = exited_thread();
    if (!thread)
        thread = new_thread(ID_NONE, 0);
    const int error = errno;
    if (thread) {
        thread->id = own_thread_id();
        thread->errno_at = &errno;
        PUBLISH(thread->state->exited, false);
        pthread_setspecific(exit_key, thread);
    }
    lock_release(&lock);
    errno = error;
    return this_thread = thread;
}

struct thread *thread_attach_late(void)
{
    const int saved_errno = errno;
    const uint64_t start = clock_now();
    struct thread *thread = thread_attach();
    if (thread) {
        /* Others may wait for it, through our fault. */
        if (thread->recorded && !settings.profile && !(pauses.changes & 1))
            RECORD(thread, EVENT_FLUSH, start, clock_now() - start);
        CALL_MODULES(begin_thread, thread, clock_now());
    } else {
        recording_fail("the file for a new thread", errno);
    }
    errno = saved_errno;
    return thread;
}

struct thread *thread_add_stream(uint32_t name, unsigned paradigm)
{
    lock_take(&lock);
    struct thread *stream = name == ID_NONE ? NULL : new_thread(name, paradigm);
    const int error = errno;
    lock_release(&lock);
    if (!stream)
        recording_fail("the file for a device's stream", error);
    return stream;
}

void thread_write_to_journal(struct thread *thread)
{
    if (thread->spills_early || thread->file.end - thread->file.cursor < ROOM_BETWEEN_CALLS)
        space_make_room(&thread->file, space_buffer_size());
}

static void call_sink(struct thread *thread)
{
    thread->sink(thread);
    thread->spills_early = false;
    if (thread->file.cursor - thread->file.buffer <= (ptrdiff_t)sizeof(struct block_header))
        thread->collectives_at_spill = thread->collectives;
}

void thread_spill(struct thread *thread)
{
    call_sink(thread);
    thread->spilled = true;
    thread->wants_flush = true;
}

void thread_flush(struct thread *thread)
{
    if (!thread->wants_flush && thread->file.end - thread->file.cursor >= ROOM_BETWEEN_CALLS) {
        journal_file_end_block(&thread->file);
        return;
    }
    /* A spill within a call came after the call's last clock reading. */
    const uint64_t start = thread->spilled ? thread->file.time : clock_now();
    thread_end_polls(thread);
    thread->spilled = false;
    thread->wants_flush = false;
    call_sink(thread);
    const uint64_t end = clock_now();
    if (thread->recorded && end > start)
        RECORD(thread, EVENT_FLUSH, start, end - start);
    journal_file_commit(&thread->file);
}

void thread_flush_and_release(struct thread *thread)
{
    thread_flush(thread);
    entry_end();
}

void thread_write_polls(struct thread *thread)
{
    struct poll_run *run = &thread->state->polls;
    if (thread->recorded) {
        uint64_t fields[MAX_RECORD_FIELDS];
        thread_record(thread, EVENT_POLLS, run->first, fields, poll_run_fields(run, fields));
        CALL_MODULES(end_polls, thread, run->last);
        journal_file_commit(&thread->file);
    }
    PUBLISH(run->site_count, 0);
}

uint32_t thread_define_callpath(struct thread *thread, uint32_t stack)
{
    struct interruptions before;
    interruptions_hold(&before);
    while (thread->callpaths.count <= stack && recording_had_memory(VECTOR_PUSH(&thread->callpaths, ID_NONE)))
        continue;
    interruptions_allow(&before);
    if (thread->callpaths.count <= stack)
        return ID_NONE;
    return thread->callpaths.at[stack] = define((struct definition){DEFINE_STACK, {0}, {stack}}, NULL, 0);
}
