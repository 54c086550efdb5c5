#include "recorder/measure/regions.h"

#include "common/archive_names.h"
#include "include/tarry.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/measure/markers.h"
#include "recorder/pause.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED tarry_mark_function tarry_mark;
EXPORTED void __cyg_profile_func_enter(void *function, void *caller);
EXPORTED void __cyg_profile_func_exit(void *function, void *caller);

/* Deeper regions, as in runaway recursion or begins without ends, are followed and not recorded. */
enum { RECORDED_DEPTH_MOST = 512 };

struct open_region {
    uint32_t marker;
    uint32_t stack;                /* from callpath_capture */
    struct callpath_sample *early; /* in its place, for a mark made before MPI_Init */
    uint64_t entered;              /* when its Enter was recorded, or 0 */
};

/* Kept whether or not the thread is recorded, so that a recording can start inside regions. */
struct regions {
    bool busy; /* the program's malloc or signal handler may be instrumented too */
    bool lost; /* memory ran out */
    VECTOR(struct open_region) open;
    size_t settled; /* the open regions below this need no Enter any more */
    size_t recorded_depth;
    struct markers markers;
};

static _Thread_local struct regions regions __attribute__((tls_model("initial-exec")));
static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static void record_enter(struct thread *thread, struct open_region *open, uint64_t time)
{
    struct marker *marker = &regions.markers.all.at[open->marker];
    if (marker->state == MARKER_NEW)
        marker_define(marker);
    if (marker->state == MARKER_IGNORED)
        return;
    if (regions.recorded_depth == RECORDED_DEPTH_MOST) {
        static atomic_flag complained = ATOMIC_FLAG_INIT;
        if (!atomic_flag_test_and_set(&complained))
            define_property(PROPERTY_WARNING,
                            "regions_too_deep: regions nested more than 512 deep were left out");
        return;
    }
    if (open->early)
        open->stack = callpath_of_sample(open->early);
    counters_take(thread, time);
    RECORD(thread, EVENT_ENTER, time, marker->region, (uint32_t)(thread_callpath(thread, open->stack) + 1));
    open->entered = thread->time;
    regions.recorded_depth++;
}

void regions_catch_up(struct thread *thread, uint64_t time)
{
    if (!thread->recorded || regions.settled == regions.open.count)
        return;
    thread_end_polls(thread);
    while (regions.settled < regions.open.count)
        record_enter(thread, &regions.open.at[regions.settled++], time);
}

/* Also in a pause, or the region would stay open for good. */
static void record_leave(struct thread *thread, struct open_region *open, uint64_t time)
{
    struct marker *marker = &regions.markers.all.at[open->marker];
    thread_end_polls(thread);
    if (thread->recorded)
        counters_take(thread, time);
    RECORD(thread, EVENT_LEAVE, time, marker->region);
    if (marker->state == MARKER_ON_TRIAL && marker_count_call(marker, thread->time - open->entered)) {
        record_attribute(thread, ATTRIBUTE_FUNCTION, marker->region);
        RECORD(thread, EVENT_NOTE, 0, NOTE_THROTTLED, 0);
    }
}

/* NULL while the thread's events go nowhere. */
static struct thread *claim(uint64_t *now)
{
    struct thread *thread = thread_claim();
    if (thread) {
        *now = clock_now();
        thread_follow_pauses(thread, *now);
    }
    return thread;
}

static bool is_function(const struct open_region *open)
{
    return regions.markers.all.at[open->marker].kind == MARKER_FUNCTION;
}

/* Ends the open region at `depth`. Those inside it are left and entered again, since marks need not nest with
 * functions; only functions inside a function are gone, by a longjmp. */
static void close_region(size_t depth)
{
    uint64_t now = 0;
    struct open_region *const open = regions.open.at;
    const bool is_silent = !open[depth].entered && depth + 1 == regions.open.count;
    struct thread *thread = is_silent ? NULL : claim(&now);
    for (size_t i = regions.open.count; i-- > depth;) {
        if (open[i].entered && thread)
            record_leave(thread, &open[i], now);
        regions.recorded_depth -= open[i].entered != 0;
        open[i].entered = 0;
    }
    const bool unwinds = is_function(&open[depth]);
    free(open[depth].early);
    size_t kept = depth;
    for (size_t i = depth + 1; i < regions.open.count; i++)
        if (!unwinds || !is_function(&open[i]))
            open[kept++] = open[i];
    regions.open.count = kept;
    if (regions.settled > depth)
        regions.settled = depth;
    if (thread) {
        regions_catch_up(thread, now);
        thread_release(thread);
    }
}

static void forget_thread(void *unused)
{
    (void)unused;
    regions.busy = true;
    while (regions.open.count)
        close_region(regions.open.count - 1);
    free(regions.open.at);
    markers_free(&regions.markers);
    regions = (struct regions){0};
}

static void make_exit_key(void)
{
    pthread_key_create(&exit_key, forget_thread);
}

static void open_region(uint32_t index)
{
    if (!regions.open.capacity) {
        pthread_once(&exit_key_once, make_exit_key);
        pthread_setspecific(exit_key, &regions);
    }
    regions.lost = index == ID_NONE || !VECTOR_RESERVE(&regions.open, regions.open.count + 1);
    if (regions.lost) {
        recording_had_memory(false);
        return;
    }
    struct open_region open = {.marker = index, .stack = CALLPATH_NONE};
    const struct marker *marker = &regions.markers.all.at[index];
    if (marker->state == MARKER_IGNORED) {
        regions.settled += regions.settled == regions.open.count;
        regions.open.at[regions.open.count++] = open;
        return;
    }
    uint64_t now;
    struct thread *thread = claim(&now);
    if (thread && regions.recorded_depth < RECORDED_DEPTH_MOST)
        open.stack = callpath_capture();
    else if (!recording.state && marker->name && recording_is_wanted() &&
             (open.early = malloc(sizeof *open.early)))
        callpath_sample_here(open.early);
    regions.open.at[regions.open.count++] = open;
    if (thread) {
        regions_catch_up(thread, now);
        thread_release(thread);
    }
}

/* False for what MPI or the recorder calls back, such as a reduction operator, at both of its ends. */
static bool begin_work(void)
{
    if (regions.busy || regions.lost || (this_thread && this_thread->busy))
        return false;
    regions.busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void end_work(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    regions.busy = false;
}

static void end_marked(uint32_t marker)
{
    size_t depth = regions.open.count;
    while (depth && regions.open.at[depth - 1].marker != marker)
        depth--;
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    if (depth) {
        close_region(depth - 1);
    } else if (marker != ID_NONE && recording.live && !atomic_flag_test_and_set(&complained)) {
        const struct marker *ended = &regions.markers.all.at[marker];
        char text[200];
        snprintf(text, sizeof text,
                 "unopened_region: the program ends the %s '%.100s' on a thread where it is not open",
                 ended->kind == MARKER_PHASE ? "phase" : "region", ended->name);
        define_property(PROPERTY_WARNING, text);
    }
}

void tarry_mark(int kind, const char *name, size_t length)
{
    if (kind < TARRY_REGION_BEGIN || kind > TARRY_PHASE_END || !begin_work())
        return;
    const int saved_errno = errno;
    const uint32_t marker = marker_of_name(
        &regions.markers, kind >= TARRY_PHASE_BEGIN ? MARKER_PHASE : MARKER_REGION, name, length);
    if (kind == TARRY_REGION_BEGIN || kind == TARRY_PHASE_BEGIN)
        open_region(marker);
    else
        end_marked(marker);
    errno = saved_errno;
    end_work();
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!begin_work())
        return;
    const int saved_errno = errno;
    open_region(marker_of_function(&regions.markers, (uintptr_t)function));
    errno = saved_errno;
    end_work();
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!begin_work())
        return;
    const int saved_errno = errno;
    size_t depth = regions.open.count;
    while (depth && regions.markers.all.at[regions.open.at[depth - 1].marker].address != (uintptr_t)function)
        depth--;
    if (depth)
        close_region(depth - 1);
    errno = saved_errno;
    end_work();
}
