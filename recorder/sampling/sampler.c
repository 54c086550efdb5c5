/* The module, and its thread: finds the threads to sample, and looks at each in turn. */
#include "recorder/sampling/sampler.h"

#include "common/min_max.h"
#include "common/perf_access.h"
#include "common/thread_id.h"
#include "common/variables.h"
#include "recorder/base/lock.h"
#include "recorder/callpath/python.h"
#include "recorder/define.h"
#include "recorder/devices/driver_threads.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/process.h"
#include "recorder/sampling/placement.h"
#include "recorder/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

/* A thread that allocates may cost a quarter of this, for good. */
#define ADDRESS_SPACE_NEEDED ((uint64_t)512 << 20)
#define FIRST_SEARCH_SECONDS 0.05 /* the time between searches for threads grows from this to the next */
#define LAST_SEARCH_SECONDS 1.0
#define LONG_PAUSE_SECONDS 1.0
#define BUSY_SHARE 0.1 /* of a core: what makes a thread without a location worth sampling */

enum { RAPID_CALLS_PER_SECOND = 3000, RAPID_CALLS_AT_LEAST = 16 };
enum { MAX_SAMPLED_THREADS = 1024, SHORTEST_SLEEP_SHARE = 16, NANOSECONDS = 1000000000 };

/* A long run needs few samples a second. The rates are primes, so that they keep step with no timer. Python
 * starts at the second, since each of its samples wakes this thread, and so costs twice as much. So does a
 * survey, which may be on for every job. */
static const unsigned default_rates[] = {DEFAULT_SAMPLE_RATE, 79, 41, 23};
static const double rate_falls_after[] = {3, 9}; /* seconds of sampling */

struct sampler sampler;

static bool running, is_prepared;
static unsigned rate;
static sem_t stop, stopped;
/* Held at work, and across a fork, whose child must not inherit the loader's lock from this thread. */
static pthread_mutex_t working = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_new_threads;
static struct id_map scheduled_before; /* microseconds, by the id of a thread that is not sampled */

static void note_no_stacks(const char *reason)
{
    static bool noted;
    if (!noted)
        define_property(PROPERTY_NO_STACKS, reason);
    noted = true;
}

static void open_rings(struct sampled_thread *thread)
{
    thread->condition = CONDITION_UNKNOWN;
    for (size_t reason = REASON_BLOCKED; reason <= REASON_PREEMPTED; reason++)
        thread->credit[reason] = (int64_t)sampler.period / 2;
    /* Python's frames are not in a snapshot, and have to be read at once. */
    const int error = ring_open_clock(&thread->clock_ring, thread->id, NANOSECONDS / rate,
                                      thread->io && thread->io->python_state);
    if (!error) {
        ring_open_faults(&thread->fault_ring, thread->id);
    } else if (error != ESRCH) {
        struct failure reason = {0};
        explain_perf_refusal(error, &reason);
        note_no_stacks(reason.text);
    }
}

static void close_rings(struct sampled_thread *thread)
{
    ring_close(&thread->clock_ring);
    ring_close(&thread->fault_ring);
}

static void drop_thread(size_t index)
{
    struct sampled_thread *thread = sampler.threads.at[index];
    close_rings(thread);
    free(thread);
    memmove(sampler.threads.at + index, sampler.threads.at + index + 1,
            (--sampler.threads.count - index) * sizeof(void *));
}

static void drop_threads(void)
{
    while (sampler.threads.count)
        drop_thread(sampler.threads.count - 1);
}

static size_t index_of_thread(pid_t id)
{
    size_t index = 0;
    while (index < sampler.threads.count && sampler.threads.at[index]->id != id)
        index++;
    return index;
}

static void add_thread(pid_t id, uint32_t location, struct thread_io *io)
{
    struct sampled_thread *thread =
        sampler.threads.count < MAX_SAMPLED_THREADS ? calloc(1, sizeof *thread) : NULL;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (!thread || !VECTOR_PUSH(&sampler.threads, thread)) {
        free(thread);
        return;
    }
    *thread = (struct sampled_thread){.id = id, .location = location, .io = io};
    if (!io) {
        memmove(sampler.threads.at + 1, sampler.threads.at, (sampler.threads.count - 1) * sizeof(void *));
        sampler.threads.at[0] = thread;
    }
    placement_add_thread(id);
    open_rings(thread);
}

static void find_recorded_threads(void)
{
    for (uint32_t location = 0; location < thread_count(); location++) {
        const pid_t id = thread_at(location)->id;
        struct thread_io *io = thread_at(location)->of_module[SLOT_OF_sampling];
        const size_t index = index_of_thread(id);
        if (!id || !io || (index < sampler.threads.count && sampler.threads.at[index]->io))
            continue;
        if (index < sampler.threads.count)
            drop_thread(index);
        add_thread(id, location, io);
    }
}

static void find_busy_threads(double seconds)
{
    struct id_map scheduled = {0};
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        uint64_t nanoseconds;
        if (id <= 0 || id == own_thread_id() || index_of_thread(id) < sampler.threads.count ||
            is_driver_thread(id) || !read_task_clock(id, TASK_SCHEDULED, &nanoseconds))
            continue;
        const uint32_t now = (uint32_t)(nanoseconds / 1000),
                       before = id_map_get(&scheduled_before, (uint64_t)id);
        if (seconds > 0 && (now - (before == ID_NONE ? 0 : before)) * 1e-6 >= BUSY_SHARE * seconds)
            add_thread(id, ID_NONE, NULL);
        id_map_put(&scheduled, (uint64_t)id, now);
    }
    if (tasks)
        closedir(tasks);
    id_map_free(&scheduled_before);
    scheduled_before = scheduled;
}

static void find_threads(void)
{
    static uint64_t last_search;
    static double interval = FIRST_SEARCH_SECONDS;
    if (atomic_exchange(&has_new_threads, false) || !sampler.threads.count)
        find_recorded_threads();
    const double seconds = (double)(clock_now() - last_search) / recording.rate;
    if (seconds >= interval) {
        interval = fmin(interval * 1.25, LAST_SEARCH_SECONDS);
        find_busy_threads(last_search ? seconds : 0);
        last_search = clock_now();
    }
}

static void start_afresh(struct sampled_thread *thread)
{
    close_rings(thread);
    *thread = (struct sampled_thread){.id = thread->id,
                                      .location = thread->location,
                                      .io = thread->io,
                                      .device_calls = thread->device_calls};
    open_rings(thread);
}

/* A ring can cost some microseconds at each switch. A thread that sleeps in a rapid series of device calls is
 * not sampled until the series ends. */
static void pace_by_device_calls(struct sampled_thread *thread, double seconds)
{
    const uint64_t calls = thread_at(thread->location)->device_calls;
    const double many = fmax(RAPID_CALLS_PER_SECOND * seconds, RAPID_CALLS_AT_LEAST),
                 new_calls = (double)(calls - thread->device_calls);
    thread->device_calls = calls;
    if (thread->is_let_off && new_calls < RAPID_CALLS_PER_SECOND * seconds / 2) {
        start_afresh(thread);
    } else if (new_calls > many && (double)thread->blocks > many) {
        close_rings(thread);
        thread->is_let_off = true;
        thread->condition = CONDITION_UNKNOWN;
    }
    thread->blocks = 0;
}

/* False when it is to be sampled no more. */
static bool look_at_thread(struct sampled_thread *thread, double seconds)
{
    if ((!thread->io && is_driver_thread(thread->id)) ||
        (!thread->is_let_off &&
         !(thread->clock_ring.head ? follow_switches(thread) : follow_counters(thread))))
        return false;
    if (thread->io)
        pace_by_device_calls(thread, seconds);
    return true;
}

static void look_at_threads(void)
{
    if (!settings.profile) /* its sums have no place for a probe */
        probe_core();
    const uint64_t before = sampler.now.ticks;
    sampler.now = clock_read();
    const double seconds = (double)(sampler.now.ticks - before) / recording.rate;
    for (size_t i = 0; i < sampler.threads.count;) {
        struct sampled_thread *thread = sampler.threads.at[i];
        if (look_at_thread(thread, seconds))
            i++;
        else
            drop_thread(i);
    }
    for (uint32_t location = 0; location < thread_count(); location++)
        if (thread_at(location)->of_module[SLOT_OF_sampling])
            take_queued_io(thread_at(location)->of_module[SLOT_OF_sampling], location);
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS), (long)(nanoseconds % NANOSECONDS)};
}

/* False when no ring can be waited for. */
static bool wait_for_sample(uint64_t nanoseconds)
{
    static struct pollfd descriptors[MAX_SAMPLED_THREADS];
    bool any = false;
    for (size_t i = 0; i < sampler.threads.count; i++) {
        const struct perf_ring *ring = &sampler.threads.at[i]->clock_ring;
        descriptors[i] = (struct pollfd){ring->has_descriptor ? ring->descriptor : -1, POLLIN, 0};
        any |= ring->has_descriptor;
    }
    if (!any)
        return false;
    const struct timespec patience = timespec_of(nanoseconds);
    ppoll(descriptors, sampler.threads.count, &patience, NULL);
    /* A ring says once that it is ready. What says so again, with nothing new, is the program's own file. */
    for (size_t i = 0; i < sampler.threads.count; i++) {
        struct perf_ring *ring = &sampler.threads.at[i]->clock_ring;
        if (descriptors[i].revents && !ring_has_news(ring) && poll(&descriptors[i], 1, 0) > 0 &&
            !ring_has_news(ring))
            ring_drop_descriptor(ring);
    }
    return true;
}

/* The intervals vary, so that they keep step with no loop of the program. */
static bool told_to_stop(void)
{
    const uint64_t mean = PERIODS_PER_LOOK * sampler.period;
    uint64_t ticks = mean / 2 + hash_mix(sampler.now.ticks) % mean;
    for (size_t i = 0; i < sampler.threads.count; i++)
        ticks = min_u64(ticks, ticks_until_overdue(sampler.threads.at[i]));
    ticks = max_u64(ticks - min_u64(clock_now() - sampler.now.ticks, ticks),
                    sampler.period / SHORTEST_SLEEP_SHARE);
    const uint64_t nanoseconds = (uint64_t)((double)ticks / recording.rate * NANOSECONDS);
    if (wait_for_sample(nanoseconds))
        return sem_trywait(&stop) == 0;
    const struct timespec wake = timespec_of(nanoseconds_of(CLOCK_REALTIME) + nanoseconds);
    return sem_timedwait(&stop, &wake) == 0;
}

static void lock_work(void)
{
    pthread_mutex_lock(&working);
}

static void unlock_work(void)
{
    pthread_mutex_unlock(&working);
}

static void set_rate(unsigned per_second)
{
    rate = per_second;
    sampler.period = (uint64_t)(recording.rate / rate);
}

static unsigned rate_at(size_t stage)
{
    return settings.sample_rate_falls ? default_rates[stage + (python_is_present() || settings.survey)]
                                      : settings.sample_rate;
}

/* A ring keeps its period, so each thread gets a new one. */
static void lower_rate_if_due(uint64_t sampled_ticks)
{
    static size_t stage;
    if (!settings.sample_rate_falls || stage == sizeof rate_falls_after / sizeof *rate_falls_after ||
        (double)sampled_ticks < rate_falls_after[stage] * recording.rate)
        return;
    set_rate(rate_at(++stage));
    define_number(PROPERTY_SAMPLE_RATE, rate);
    for (size_t i = 0; i < sampler.threads.count; i++)
        start_afresh(sampler.threads.at[i]);
}

/* Returns for how many ticks threads were sampled. */
static uint64_t sample_until_stopped(void)
{
    uint64_t last_recorded = 0, sampled_ticks = 0;
    for (bool is_last = false; recording.live && !pauses.for_good; is_last = told_to_stop()) {
        const uint64_t before = sampler.now.ticks;
        lock_work();
        look_at_threads();
        sampled_ticks += sampler.threads.count ? sampler.now.ticks - before : 0;
        lower_rate_if_due(sampled_ticks);
        last_recorded = pauses.changes & 1 ? last_recorded : sampler.now.ticks;
        const bool is_wanted = last_recorded && (double)(sampler.now.ticks - last_recorded) <
                                                    LONG_PAUSE_SECONDS * recording.rate;
        io_period = is_wanted ? sampler.period : 0;
        if (is_wanted && !is_last)
            find_threads();
        else
            drop_threads();
        write_samples(false);
        unlock_work();
        if (is_last)
            break;
    }
    return sampled_ticks;
}

static void *run_sampler(void *unused)
{
    /* Whatever this thread calls is not the program's work. */
    this_entry.place = PLACE_RECORDER;
    placement_start();
    const uint64_t sampled_ticks = sample_until_stopped();
    io_period = 0;
    drop_threads();
    write_samples(true);
    if (recording.live && sampled_ticks)
        placement_finish((double)sampler.busy_ticks / (double)sampled_ticks);
    free(sampler.threads.at);
    id_map_free(&scheduled_before);
    stacks_free();
    file_names_free();
    sem_post(&stopped);
    return unused;
}

static void prepare_sampler(void)
{
    if (!settings.sample_rate)
        return;
    if (address_space_left() < ADDRESS_SPACE_NEEDED) {
        note_no_stacks("the limit on memory (ulimit -v or -d) leaves less than 512 MiB; raise it");
        return;
    }
    if (!python_peek_start())
        note_no_stacks(
            "this Python is not CPython 3.9 to 3.14 with its global lock, so its frames cannot be read");
    set_rate(rate_at(0));
    is_prepared = true;
}

static void start_sampler(void)
{
    /* The program's signals must reach its own threads. */
    struct interruptions before;
    pthread_t thread = 0;
    interruptions_hold(&before);
    running = sem_init(&stop, 0, 0) == 0 && sem_init(&stopped, 0, 0) == 0 &&
              pthread_create(&thread, NULL, run_sampler, NULL) == 0;
    interruptions_allow(&before);
    if (!running)
        return;
    pthread_setname_np(thread, "tarry-sampler");
    pthread_detach(thread);
    io_period = (uint64_t)(recording.rate / rate_at(0));
    pthread_atfork(lock_work, unlock_work, unlock_work);
    define_number(PROPERTY_SAMPLE_RATE, rate_at(0));
}

static void begin_sampled_thread(struct thread *thread, uint64_t time)
{
    (void)time;
    struct thread_io *io = thread->of_module[SLOT_OF_sampling];
    if (!is_prepared || (!io && !(io = calloc(1, sizeof *io))))
        return;
    io->python_state = python_own_state();
    io->since = 0;
    thread->of_module[SLOT_OF_sampling] = io;
    has_new_threads = true;
    if (!thread->index)
        start_sampler();
}

static void finish_io(struct thread *thread)
{
    if (thread && thread->of_module[SLOT_OF_sampling])
        io_finish(thread->of_module[SLOT_OF_sampling]);
}

/* A handler may jump out of a file call. */
static void follow_jump(struct jump *jump)
{
    struct thread_io *io = this_thread ? this_thread->of_module[SLOT_OF_sampling] : NULL;
    if (io && io->since && jump_reaches(jump, io->frame))
        io->since = 0;
}

static void stop_sampler(void)
{
    if (!running)
        return;
    finish_io(this_thread);
    sem_post(&stop);
    while (sem_wait(&stopped) != 0 && errno == EINTR)
        continue;
}

const struct recorder_module sampling_module = {.start = prepare_sampler,
                                                .stop = stop_sampler,
                                                .begin_thread = begin_sampled_thread,
                                                .jump = follow_jump,
                                                .exit_thread = finish_io};
