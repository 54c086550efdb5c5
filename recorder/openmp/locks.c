/* Locks, critical sections, and the other constructs that one thread holds at a time. An attempt is recorded
 * only once it has succeeded, since the runtime does not report that a test has failed. */
#include "recorder/openmp/callbacks.h"
#include "recorder/openmp/constructs.h"

#include <stdlib.h>

struct openmp_lock {
    uint32_t id;
    _Atomic uint32_t acquisitions; /* changed only by the holder */
};

struct known_lock {
    struct openmp_lock *lock;
    uint32_t order; /* of this thread's acquisition, while it holds the lock; else 0 */
};

struct lock_table {
    struct id_map by_mutex;
    VECTOR(struct known_lock) all;
};

static pthread_mutex_t shared_guard = PTHREAD_MUTEX_INITIALIZER;
static struct lock_table shared;

static _Thread_local struct {
    struct lock_table table; /* spares the threads a lock of our own */
    struct callback attempt;
    uint32_t callpath;
} own __attribute__((tls_model("initial-exec")));

/* NULL when memory ran out. A new entry has no lock. */
static struct known_lock *entry_for(struct lock_table *table, ompt_wait_id_t mutex)
{
    uint32_t index = id_map_get(&table->by_mutex, mutex);
    if (index == ID_NONE) {
        index = (uint32_t)table->all.count;
        if (!VECTOR_PUSH(&table->all, (struct known_lock){0}) || !id_map_put(&table->by_mutex, mutex, index))
            return NULL;
    }
    return &table->all.at[index];
}

static struct openmp_lock *shared_lock(ompt_wait_id_t mutex)
{
    pthread_mutex_lock(&shared_guard);
    struct known_lock *entry = entry_for(&shared, mutex);
    if (entry && !entry->lock && (entry->lock = calloc(1, sizeof *entry->lock)))
        entry->lock->id = (uint32_t)(entry - shared.all.at);
    struct openmp_lock *lock = entry ? entry->lock : NULL;
    pthread_mutex_unlock(&shared_guard);
    return lock;
}

static struct known_lock *find_lock(const struct callback *callback, ompt_wait_id_t mutex)
{
    if (!callback->recorded)
        return NULL;
    struct known_lock *known = entry_for(&own.table, mutex);
    if (known && !known->lock)
        known->lock = shared_lock(mutex);
    return recording_had_memory(known && known->lock) ? known : NULL;
}

static enum construct acquiring_construct(ompt_mutex_t kind)
{
    switch (kind) {
    case ompt_mutex_critical:
        return OMP_CRITICAL;
    case ompt_mutex_ordered:
        return OMP_ORDERED;
    case ompt_mutex_atomic:
        return OMP_ATOMIC;
    default:
        return OMP_SET_LOCK;
    }
}

/* Libraries take locks in programs that never start a thread, and those are recorded as if without OpenMP. */
static bool may_contend(void)
{
    return innermost_team() != NULL;
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t mutex,
                      const void *return_address)
{
    (void)kind, (void)hint, (void)implementation, (void)mutex;
    if (!may_contend())
        return;
    own.attempt = callback_begin();
    own.callpath = callback_callpath(&own.attempt, return_address);
    callback_end(&own.attempt);
}

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *return_address)
{
    (void)return_address;
    if (!may_contend())
        return;
    const struct callback callback = callback_begin();
    struct known_lock *known = find_lock(&callback, mutex);
    if (known) {
        known->order = atomic_load_explicit(&known->lock->acquisitions, memory_order_relaxed) + 1;
        atomic_store_explicit(&known->lock->acquisitions, known->order, memory_order_relaxed);
        record_enter(own.attempt.recorded ? &own.attempt : &callback, acquiring_construct(kind),
                     own.attempt.recorded ? own.callpath : ID_NONE);
        RECORD(callback.thread, EVENT_ACQUIRE_LOCK, callback.time, known->lock->id, known->order);
        record_leave(&callback, acquiring_construct(kind));
    }
    own.attempt.recorded = false;
    callback_end(&callback);
}

void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t mutex, const void *return_address)
{
    if (!may_contend())
        return;
    const struct callback callback = callback_begin();
    struct known_lock *known = find_lock(&callback, mutex);
    if (known && known->order) {
        /* For a critical section, the runtime's address is often missing, or another thread's. */
        const enum construct release = acquiring_construct(kind) + 1;
        record_enter(&callback, release,
                     callback_callpath(&callback, release == OMP_UNSET_LOCK ? return_address : NULL));
        RECORD(callback.thread, EVENT_RELEASE_LOCK, 0, known->lock->id, known->order);
        record_leave(&callback, release);
        known->order = 0;
    }
    callback_end(&callback);
}

void locks_forget_thread(void)
{
    id_map_free(&own.table.by_mutex);
    free(own.table.all.at);
    own.table = (struct lock_table){0};
}
