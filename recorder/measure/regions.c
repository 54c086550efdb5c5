/* Records the marks of tarry.h and the calls of functions built with -finstrument-functions.
 *
 * The hooks of such a function run wherever it does: in a signal handler, or inside the program's allocator.
 * So they only keep a stack of open regions, in memory of their own, until a strict capture has shown that
 * the place is safe. A function that runs in an unsafe one is not recorded, and its time counts for what it
 * interrupted. */
#include "common/archive_names.h"
#include "recorder/callpath/hazards.h"
#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/include/tarry.h"
#include "recorder/measure/counters.h"
#include "recorder/measure/markers.h"
#include "recorder/module.h"
#include "recorder/pause.h"
#include "recorder/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

EXPORTED tarry_mark_function tarry_mark;
EXPORTED void __cyg_profile_func_enter(void *function, void *caller);
EXPORTED void __cyg_profile_func_exit(void *function, void *caller);

/* Deeper regions, as in runaway recursion or begins without ends, are followed and not recorded. */
enum { MAX_RECORDED_DEPTH = 512, FIRST_STACK_SIZE = 4096 };

struct open_region {
    uintptr_t function; /* 0 for a mark */
    uintptr_t frame;    /* a function's stack pointer */
    uint32_t marker;    /* of a function: ID_NONE until it is needed */
    uint32_t stack;     /* from callpath_capture */
    bool ignored, unsafe;
    struct callpath_sample *early; /* in place of `stack`, for a mark made before MPI_Init */
    uint64_t entered;              /* when its Enter was recorded, or 0 */
};

/* Kept whether or not the thread is recorded, so that a recording can start inside regions. */
struct regions {
    struct open_region *open;
    size_t count, mapped_bytes;
    bool lost;      /* memory ran out */
    size_t settled; /* the open regions below this need no Enter any more */
    size_t recorded_depth;
    struct markers markers;
};

static THREAD_LOCAL struct regions regions;
static pthread_key_t exit_key;
static bool has_exit_key;
static atomic_bool said_too_deep;

static struct marker *marker_of(struct open_region *open)
{
    if (open->marker == ID_NONE)
        open->marker = marker_of_function(&regions.markers, open->function);
    return recording_had_memory(open->marker != ID_NONE) ? &regions.markers.all.at[open->marker] : NULL;
}

static void record_enter(struct thread *thread, struct open_region *open, uint64_t time)
{
    struct marker *marker = open->ignored ? NULL : marker_of(open);
    if (marker && marker->state == MARKER_NEW)
        marker_define(marker);
    if (!marker || marker->state == MARKER_IGNORED)
        return;
    if (regions.recorded_depth == MAX_RECORDED_DEPTH) {
        if (!atomic_exchange(&said_too_deep, true))
            define_property(PROPERTY_WARNING,
                            "regions_too_deep: regions nested more than 512 deep were left out");
        return;
    }
    if (open->early)
        open->stack = callpath_of_sample(open->early);
    counters_take(thread, time);
    RECORD(thread, EVENT_ENTER, time, marker->region, (uint32_t)(thread_callpath(thread, open->stack) + 1));
    open->entered = thread->file.time;
    regions.recorded_depth++;
}

/* Records the Enter of each region that was opened while the thread was not recorded. */
static void catch_up(struct thread *thread, uint64_t time)
{
    if (!thread->recorded || regions.settled == regions.count)
        return;
    thread_end_polls(thread);
    while (regions.settled < regions.count)
        record_enter(thread, &regions.open[regions.settled++], time);
}

/* Also in a pause, or the region would stay open for good. */
static void record_leave(struct thread *thread, struct open_region *open, uint64_t time)
{
    struct marker *marker = &regions.markers.all.at[open->marker];
    thread_end_polls(thread);
    if (thread->recorded)
        counters_take(thread, time);
    RECORD(thread, EVENT_LEAVE, time, marker->region);
    if (marker->state == MARKER_ON_TRIAL && marker_count_call(marker, thread->file.time - open->entered)) {
        record_attribute(thread, ATTRIBUTE_FUNCTION, marker->region);
        RECORD(thread, EVENT_NOTE, 0, NOTE_THROTTLED, 0);
    }
}

/* NULL while the thread's events go nowhere. */
static struct thread *recording_thread(uint64_t *now)
{
    struct thread *thread = settings.survey ? NULL : thread_own();
    if (thread) {
        *now = clock_now();
        thread_follow_pauses(thread, *now);
    }
    return thread;
}

/* Ends the open region at `depth`. Marks inside it are left and entered again, since they need not nest with
 * functions; functions inside a function are gone. */
static void close_region(size_t depth)
{
    struct open_region *const open = regions.open;
    bool any_entered = false;
    for (size_t i = depth; i < regions.count; i++)
        any_entered |= open[i].entered != 0;
    uint64_t now = 0;
    struct thread *thread = any_entered ? recording_thread(&now) : NULL;
    for (size_t i = regions.count; i-- > depth;) {
        if (open[i].entered && thread)
            record_leave(thread, &open[i], now);
        regions.recorded_depth -= open[i].entered != 0;
        open[i].entered = 0;
    }
    const bool unwinds = open[depth].function;
    if (open[depth].early)
        free(open[depth].early);
    size_t kept = depth;
    for (size_t i = depth + 1; i < regions.count; i++)
        if (!unwinds || !open[i].function)
            open[kept++] = open[i];
    regions.count = kept;
    if (regions.settled > depth)
        regions.settled = depth;
    if (thread) {
        catch_up(thread, now);
        thread_commit(thread);
    }
}

/* Not from malloc, which the thread may be inside. */
static bool grow_stack(void)
{
    const size_t size = regions.mapped_bytes ? 2 * regions.mapped_bytes : FIRST_STACK_SIZE;
    void *larger = regions.open
                       ? mremap(regions.open, regions.mapped_bytes, size, MREMAP_MAYMOVE)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    regions.lost = larger == MAP_FAILED;
    if (!recording_had_memory(!regions.lost))
        return false;
    regions.open = larger;
    regions.mapped_bytes = size;
    if (has_exit_key)
        pthread_setspecific(exit_key, &regions);
    return true;
}

/* A region that is not `ignored` must be in a safe place if the recording is `live`. */
static void open_region(struct open_region open, bool live)
{
    if ((regions.count + 1) * sizeof open > regions.mapped_bytes && !grow_stack())
        return;
    uint64_t now;
    struct thread *thread = live && !open.ignored ? recording_thread(&now) : NULL;
    regions.settled += open.ignored && regions.settled == regions.count;
    regions.open[regions.count++] = open;
    if (thread) {
        catch_up(thread, now);
        thread_commit(thread);
    }
}

/* False for what MPI or the recorder calls back, such as a reduction operator, at both of its ends. */
static bool begin_work(uintptr_t frame)
{
    if (UNLIKELY(atomic_load_explicit(&recording.stopped, memory_order_relaxed))) {
        if (this_thread)
            thread_give_back();
        return false;
    }
    return !regions.lost && entry_begin(frame);
}

static void begin_marked(uint32_t marker, uint32_t stack, bool live)
{
    struct open_region open = {.marker = marker, .stack = stack};
    if (!live && !recording.state && (open.early = malloc(sizeof *open.early)))
        callpath_sample_here(open.early);
    open_region(open, live);
}

static void end_marked(uint32_t marker)
{
    size_t depth = regions.count;
    while (depth && regions.open[depth - 1].marker != marker)
        depth--;
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    if (depth) {
        close_region(depth - 1);
    } else if (recording.live && !atomic_flag_test_and_set(&complained)) {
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
    const bool live = recording.live;
    if (kind < TARRY_REGION_BEGIN || kind > TARRY_PHASE_END || !(live || recording_is_wanted()) ||
        !begin_work(CALLER_FRAME))
        return;
    const int saved_errno = errno;
    const uint32_t stack = callpath_capture_strictly();
    if (stack != CALLPATH_UNSAFE) {
        const uint32_t marker = marker_of_name(
            &regions.markers, kind >= TARRY_PHASE_BEGIN ? MARKER_PHASE : MARKER_REGION, name, length);
        regions.lost = !recording_had_memory(marker != ID_NONE);
        if (!regions.lost && (kind == TARRY_REGION_BEGIN || kind == TARRY_PHASE_BEGIN))
            begin_marked(marker, stack, live);
        else if (!regions.lost)
            end_marked(marker);
    }
    errno = saved_errno;
    entry_end();
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!begin_work(CALLER_FRAME))
        return;
    const int saved_errno = errno;
    const bool live = atomic_load_explicit(&recording.live, memory_order_acquire);
    struct open_region open = {.function = (uintptr_t)function,
                               .frame = CALLER_FRAME,
                               .marker = marker_known_function(&regions.markers, (uintptr_t)function),
                               .stack = CALLPATH_NONE,
                               .unsafe = regions.count && regions.open[regions.count - 1].unsafe};
    open.unsafe = open.unsafe || (open.marker == ID_NONE && function_hazards(open.function));
    open.ignored = open.unsafe || (regions.recorded_depth == MAX_RECORDED_DEPTH && said_too_deep) ||
                   (open.marker != ID_NONE && regions.markers.all.at[open.marker].state == MARKER_IGNORED);
    if (live && !open.ignored) {
        open.stack = callpath_capture_strictly();
        open.ignored = open.unsafe = open.stack == CALLPATH_UNSAFE;
    }
    open_region(open, live);
    errno = saved_errno;
    entry_end();
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!begin_work(CALLER_FRAME))
        return;
    const int saved_errno = errno;
    size_t depth = regions.count;
    while (depth && regions.open[depth - 1].function != (uintptr_t)function)
        depth--;
    if (depth)
        close_region(depth - 1);
    errno = saved_errno;
    entry_end();
}

/* The outermost function that the jump leaves, or the number of open regions. Inlined functions share the
 * frame of their host. The one that called setjmp is never inlined, so in its frame all others are left. */
static size_t outermost_left(struct jump *jump)
{
    size_t left = regions.count, inner = regions.count;
    for (size_t depth = regions.count; depth--;) {
        const struct open_region *open = &regions.open[depth];
        if (!open->function)
            continue;
        if (jump_reaches(jump, open->frame + 1))
            left = depth;
        else if (open->frame != jump->target || jump->is_presumed)
            break;
        else if (inner < regions.count && regions.open[inner].frame == open->frame)
            left = inner;
        inner = depth;
    }
    return left;
}

static void follow_jump(struct jump *jump)
{
    if (!regions.count || recording.stopped || !entry_begin(CALLER_FRAME))
        return;
    const int saved_errno = errno;
    const size_t depth = outermost_left(jump);
    if (depth < regions.count)
        close_region(depth);
    errno = saved_errno;
    entry_end();
}

static void free_regions(struct thread *unused)
{
    (void)unused;
    for (size_t i = 0; i < regions.count; i++)
        free(regions.open[i].early);
    if (regions.open)
        munmap(regions.open, regions.mapped_bytes);
    markers_free(&regions.markers);
    regions = (struct regions){0};
}

static void forget_thread(void *unused)
{
    (void)unused;
    if (!entry_begin(CALLER_FRAME))
        return;
    while (regions.count)
        close_region(regions.count - 1);
    free_regions(NULL);
    entry_end();
}

/* Made early, since the C library allocates for all but the first few keys. */
__attribute__((constructor)) static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, forget_thread) == 0;
}

static void begin_thread(struct thread *thread, uint64_t time)
{
    if (regions.count)
        thread_follow_pauses(thread, time);
    catch_up(thread, time);
}

static void resume(struct thread *thread)
{
    catch_up(thread, 0);
}

const struct recorder_module regions_module = {.prepare = markers_read_settings,
                                               .begin_thread = begin_thread,
                                               .resume = resume,
                                               .jump = follow_jump,
                                               .give_back = free_regions};
