/* A recorded thread, and how records get into its file. Whatever records, MPI wrappers or not, goes:
 *
 *     struct thread *thread = thread_claim();            and does nothing on NULL
 *     thread_follow_pauses(thread, now);                 see pause.h
 *     if (thread->recorded) { thread_end_polls(thread); RECORD(thread, ...); }
 *     thread_release(thread);
 */
#pragma once

#include "common/journal/records.h"
#include "common/string_table.h"
#include "recorder/callpath/callpath.h"
#include "recorder/entry.h"
#include "recorder/journal_file.h"
#include "recorder/module_list.h"
#include "recorder/recording.h"

#include <pthread.h>
#include <sys/types.h>

struct thread {
    struct journal_file file;
    struct thread_state *state;
    int *errno_at;
    bool recorded;           /* not paused, as far as this thread has seen */
    bool only_counts;        /* between the bursts of a survey; see mpi/counted_call.h */
    bool spilled;            /* since its last flush record */
    atomic_bool wants_flush; /* at the end of its next entry; any thread may ask */
    bool spills_early;       /* that flush empties the buffer, full or not */
    uint32_t pause_changes;
    uint64_t collectives, collectives_at_spill; /* see thread_note_collective */
    uint64_t last_unrecorded;                   /* when its last paused call ended */
    VECTOR(uint32_t) callpaths;                 /* definitions, by what callpath_capture gives */
    const char *path;                           /* of its file */
    /* Takes the records in the buffer, and leaves room for more. Keeps errno. */
    void (*sink)(struct thread *thread);
    /* What each module keeps for it, or NULL. A thread that takes over its location inherits that. */
    void *_Atomic of_module[MODULE_COUNT];
    _Atomic uint64_t device_calls; /* so far, for the sampler */
    uint32_t index;
    _Atomic pid_t id; /* the kernel's; 0 once it has exited */
};

extern THREAD_LOCAL struct thread *this_thread;

/* For the fields of a thread's state that the watchdog reads. */
#define PUBLISH(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Gives the calling thread its file. NULL, with errno set, on failure. */
struct thread *thread_attach(void);
/* The same for a thread that turns up while the recording is live, which a failure ends. Keeps errno. */
struct thread *thread_attach_late(void);

/* Adds a location for a device's stream, which no thread owns: its writers take turns, and end with
 * thread_commit. `name` is a definition, and `paradigm` OTF2's. NULL, and the recording ends, on failure. */
struct thread *thread_add_stream(uint32_t name, unsigned paradigm);

/* Threads and streams are never freed, and any thread may look at the list. */
uint32_t thread_count(void);
struct thread *thread_at(uint32_t index);

/* Once the recording has stopped, and outside any entry: frees what the calling thread and the process hold
 * for it. Keeps errno. */
void thread_give_back(void);

/* entry_begin, while the recording is live. */
ALWAYS_INLINE bool thread_enter(uintptr_t frame)
{
    if (LIKELY(atomic_load_explicit(&recording.live, memory_order_acquire)))
        return entry_begin(frame);
    if (UNLIKELY(this_thread && recording.stopped))
        thread_give_back();
    return false;
}

/* Within an entry. NULL when the recording is not live. */
static inline struct thread *thread_own(void)
{
    if (!atomic_load_explicit(&recording.live, memory_order_acquire))
        return NULL;
    return this_thread ? this_thread : thread_attach_late();
}

ALWAYS_INLINE struct thread *thread_claim(void)
{
    if (!thread_enter(CALLER_FRAME))
        return NULL;
    struct thread *thread = thread_own();
    if (!thread)
        entry_end();
    return thread;
}

/* The sink of a trace. */
void thread_write_to_journal(struct thread *thread);
__attribute__((cold)) void thread_spill(struct thread *thread);
void thread_flush(struct thread *thread);
void thread_write_polls(struct thread *thread);
uint32_t thread_define_callpath(struct thread *thread, uint32_t stack);
void thread_flush_and_release(struct thread *thread);

static inline bool thread_is_due(const struct thread *thread)
{
    return atomic_load_explicit(&thread->wants_flush, memory_order_relaxed) ||
           thread->file.cursor > thread->file.due;
}

/* Commits the records, and spills the buffer if it is nearly full. Keeps errno. */
static inline void thread_commit(struct thread *thread)
{
    journal_file_commit(&thread->file);
    if (UNLIKELY(thread_is_due(thread)))
        thread_flush(thread);
}

static inline void thread_release(struct thread *thread)
{
    thread_commit(thread);
    entry_end();
}

/* For a collective of all ranks. While one rank empties its buffer, the others soon wait, so all should do it
 * at once. Each does it after every 2^k-th of these, with the largest k for which its buffer lasts. */
static inline void thread_note_collective(struct thread *thread)
{
    const uint64_t count = ++thread->collectives, period = count & -count;
    const uint64_t used = (uint64_t)(thread->file.cursor - thread->file.buffer);
    const uint64_t size = (uint64_t)(thread->file.end - thread->file.buffer);
    if (UNLIKELY(2 * period * used > size * (count - thread->collectives_at_spill) && used > size / 4))
        thread->wants_flush = thread->spills_early = true;
}

/* Writes the run of failed polls, if there is one. It must precede any other record. */
static inline void thread_end_polls(struct thread *thread)
{
    if (thread->state->polls.site_count)
        thread_write_polls(thread);
}

/* The definition for a result of callpath_capture; ID_NONE where that is no path. */
static inline uint32_t thread_callpath(struct thread *thread, uint32_t stack)
{
    if (stack < thread->callpaths.count && thread->callpaths.at[stack] != ID_NONE)
        return thread->callpaths.at[stack];
    return stack >= CALLPATH_UNSAFE ? ID_NONE : thread_define_callpath(thread, stack);
}

/* The same, but false where that takes more than a look. */
ALWAYS_INLINE bool thread_knows_callpath(const struct thread *thread, uint32_t stack, uint32_t *callpath)
{
    *callpath = LIKELY(stack < thread->callpaths.count) ? thread->callpaths.at[stack] : ID_NONE;
    return LIKELY(*callpath != ID_NONE) || stack == CALLPATH_NONE;
}

static inline bool thread_has_room(const struct thread *thread)
{
    return thread->file.end - thread->file.cursor >= MAX_RECORD_SIZE;
}

/* thread_record, where the thread is known to have room. */
ALWAYS_INLINE void thread_put_record(struct thread *thread, enum event_kind kind, uint64_t time,
                                     const uint64_t *fields, size_t count)
{
    const uint64_t before = thread->file.time, now = time > before ? time : before, ticks = now - before;
    thread->file.time = now;
    thread->file.cursor = encode_record(thread->file.cursor, kind, ticks, fields, count);
}

/* A time before that of the last record, such as 0, stands for that time. */
ALWAYS_INLINE void thread_record(struct thread *thread, enum event_kind kind, uint64_t time,
                                 const uint64_t *fields, size_t count)
{
    if (UNLIKELY(!thread_has_room(thread)))
        thread_spill(thread);
    thread_put_record(thread, kind, time, fields, count);
}

/* RECORD(thread, kind, time, fields...) */
#define RECORD(thread, kind, time, ...)                                \
    thread_record(thread, kind, time, (const uint64_t[]){__VA_ARGS__}, \
                  sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* For the record that comes next. */
static inline void record_attribute(struct thread *thread, unsigned attribute, uint64_t value)
{
    RECORD(thread, EVENT_ATTRIBUTE, 0, attribute, value);
}
