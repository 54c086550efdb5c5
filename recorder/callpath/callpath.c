#include "recorder/callpath/callpath.h"

#include "recorder/base/interpose.h"
#include "recorder/base/lock.h"
#include "recorder/callpath/hazards.h"
#include "recorder/callpath/modules.h"
#include "recorder/callpath/nodes.h"
#include "recorder/callpath/stack_shortcut.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

/* The value of a stack whose number depends on Python's frames too. */
#define INTERPRETED (CALLPATH_NONE - 2)

/* A thread's caches start afresh at this size, about 4 MiB each. */
enum { MAX_CACHE_ENTRIES = 1 << 18 };

struct thread_paths {
    uint64_t unloads; /* the count for which the caches hold */
    struct stack_shortcuts shortcuts;
    uintptr_t stack_low, stack_high;
    struct stack_cache cache;
    struct id_map by_hash; /* irregular and interpreted stacks */
    struct python_reader python;
    struct callpath_sample stack;
};

static _Atomic enum callpath_mode mode = CALLPATH_OFF;
static pthread_key_t thread_key;
static THREAD_LOCAL struct thread_paths *own_paths;
static atomic_bool running; /* between the start and giving back */

/* Counts the ends of dlclose calls that unloaded something. The top bits count those under way, during which
 * nothing that is known about addresses lasts beyond one capture. */
static _Atomic uint64_t unloads;
#define UNLOAD_UNDER_WAY ((uint64_t)1 << 48)

static struct lock lock;
static uint64_t unloads_under_lock;

static bool is_outdated(uint64_t *known)
{
    const uint64_t now = atomic_load_explicit(&unloads, memory_order_acquire);
    const bool outdated = now != *known;
    *known = now < UNLOAD_UNDER_WAY ? now : UINT64_MAX;
    return outdated;
}

/* False, with nothing locked, unless the tables are there. */
static bool take_lock(void)
{
    lock_take(&lock);
    if (!running) {
        lock_release(&lock);
        return false;
    }
    if (is_outdated(&unloads_under_lock)) {
        modules_forget_addresses();
        frame_rules_forget();
    }
    return true;
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_subs;
    return 1;
}

/* Another library may come to lie at the same addresses, with other names and other frame sizes. */
EXPORTED int dlclose(void *handle)
{
    static _Atomic any_function next;
    int (*next_dlclose)(void *) = (int (*)(void *))next_in_libc(&next, "dlclose");
    unsigned long long before = 0, after = 0;
    unloads += UNLOAD_UNDER_WAY;
    dl_iterate_phdr(read_unload_count, &before);
    const int result = next_dlclose(handle);
    dl_iterate_phdr(read_unload_count, &after);
    unloads += (after != before) - UNLOAD_UNDER_WAY;
    return result;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data)
{
    struct callpath_sample *stack = data;
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (!address || stack->depth == MAX_CALLPATH_DEPTH)
        return _URC_END_OF_STACK;
    stack->addresses[stack->depth++] = address - !interrupted;
    return _URC_NO_REASON;
}

/* Through the unwinder that C++ exceptions use: general, and about a hundred times slower than the cache. */
static void unwind(struct callpath_sample *stack)
{
    stack->depth = 0;
    _Unwind_Backtrace(note_frame, stack);
}

struct handler_walk {
    struct callpath_sample *stack;
    bool past_handler;
};

static _Unwind_Reason_Code note_interrupted_frame(struct _Unwind_Context *context, void *data)
{
    struct handler_walk *walk = data;
    int interrupted = 0;
    _Unwind_GetIPInfo(context, &interrupted);
    walk->past_handler = walk->past_handler || interrupted;
    return walk->past_handler ? note_frame(context, walk->stack) : _URC_NO_REASON;
}

void callpath_sample_in_handler(struct callpath_sample *sample)
{
    sample->depth = 0;
    if (mode != CALLPATH_OFF)
        _Unwind_Backtrace(note_interrupted_frame, &(struct handler_walk){sample, false});
}

void callpath_sample_snapshot(struct callpath_sample *sample, const struct snapshot *snapshot)
{
    sample->depth = 0;
    if (!take_lock())
        return;
    unwind_snapshot(snapshot, sample);
    lock_release(&lock);
}

uint32_t callpath_of_sample(const struct callpath_sample *sample)
{
    if (mode == CALLPATH_OFF || !take_lock())
        return CALLPATH_NONE;
    const uint32_t node = node_of_stack(sample, NULL, 0);
    lock_release(&lock);
    return node;
}

struct stack_place callpath_sample_program(struct callpath_sample *sample, const struct snapshot *snapshot)
{
    sample->depth = 0;
    if (!take_lock())
        return (struct stack_place){0};
    unwind_snapshot(snapshot, sample);
    const struct stack_place place = trim_to_program(sample);
    lock_release(&lock);
    return place;
}

struct stack_place callpath_sample_library_call(struct callpath_sample *sample, uintptr_t outer_frame)
{
    sample->depth = 0;
    if (!take_lock())
        return (struct stack_place){0};
    const uintptr_t callee = unwind_library_call(outer_frame, sample);
    struct stack_place place = trim_to_program(sample);
    place.callee = callee;
    lock_release(&lock);
    return place;
}

uint32_t callpath_of_callee(uintptr_t address)
{
    if (mode == CALLPATH_OFF || !take_lock())
        return CALLPATH_NONE;
    const uint32_t node = node_of_callee(address);
    lock_release(&lock);
    return node;
}

uint32_t callpath_of_trimmed_sample(const struct callpath_sample *sample, const struct script_frame *script,
                                    size_t script_depth)
{
    if (mode == CALLPATH_OFF || !take_lock())
        return CALLPATH_NONE;
    const uint32_t node = node_of_sampled_stack(sample, script, script_depth);
    lock_release(&lock);
    return node;
}

uint32_t callpath_of_address(uintptr_t address)
{
    static struct callpath_sample alone = {.depth = 1};
    if (mode == CALLPATH_OFF || !take_lock())
        return CALLPATH_NONE;
    alone.addresses[0] = address;
    const uint32_t node = node_of_stack(&alone, NULL, 0);
    lock_release(&lock);
    return node;
}

void callpath_sample_here(struct callpath_sample *sample)
{
    unwind(sample);
}

bool callpath_name_function(uintptr_t address, struct source_frame *frame, const char **symbol)
{
    if (!take_lock())
        return false;
    const bool named = module_name_function(address, frame, symbol);
    lock_release(&lock);
    return named;
}

uint64_t callpath_unloads(void)
{
    return atomic_load_explicit(&unloads, memory_order_relaxed) % UNLOAD_UNDER_WAY;
}

static void free_thread_paths(void *data)
{
    struct thread_paths *paths = data;
    own_paths = NULL;
    stack_cache_free(&paths->cache);
    id_map_free(&paths->by_hash);
    python_reader_free(&paths->python);
    free(paths);
}

void callpath_start(enum callpath_mode new_mode, callpath_announce *announce)
{
    if (pthread_key_create(&thread_key, free_thread_paths) != 0)
        return;
    python_start();
    nodes_start(new_mode, announce);
    mode = new_mode;
    running = true;
}

void callpath_give_back(void)
{
    if (own_paths) {
        pthread_setspecific(thread_key, NULL);
        free_thread_paths(own_paths);
    }
    if (!take_lock())
        return;
    running = false;
    mode = CALLPATH_OFF;
    nodes_free();
    frame_rules_free();
    modules_free();
    lock_release(&lock);
}

static struct thread_paths *new_thread_paths(void)
{
    struct thread_paths *paths = calloc(1, sizeof *paths);
    if (!paths)
        return NULL;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
            paths->stack_low = (uintptr_t)low;
            paths->stack_high = (uintptr_t)low + size;
        }
        pthread_attr_destroy(&attributes);
    }
    pthread_setspecific(thread_key, paths);
    return own_paths = paths;
}

static uint32_t value_of_stack(const struct callpath_sample *stack)
{
    if (mode == CALLPATH_OFF)
        return CALLPATH_NONE;
    return stack_is_interpreted(stack) ? INTERPRETED : node_of_stack(stack, NULL, 0);
}

static uint32_t name_interpreted(struct thread_paths *paths, uint64_t key)
{
    python_read_frames(&paths->python);
    const struct script_frame *script = paths->python.frames.at;
    const size_t depth = paths->python.frames.count;
    key = hash_mix(~key);
    for (size_t i = 0; i < depth; i++)
        key = hash_mix(hash_mix(hash_mix(key + (uintptr_t)script[i].function) + (uintptr_t)script[i].file) +
                       script[i].line);
    uint32_t node = id_map_get(&paths->by_hash, key);
    if (node == ID_NONE && take_lock()) {
        unwind(&paths->stack);
        node = node_of_stack(&paths->stack, script, depth);
        id_map_put(&paths->by_hash, key, node);
        lock_release(&lock);
    }
    return node;
}

/* `key` stands for the native stack. */
static uint32_t capture_interpreted(struct thread_paths *paths, uint64_t key)
{
    const uint64_t frames = python_frames_key(&paths->python), whole = hash_mix(frames + hash_mix(key));
    uint32_t node = frames ? id_map_get(&paths->by_hash, whole) : ID_NONE;
    if (node != ID_NONE)
        return node;
    node = name_interpreted(paths, key);
    if (frames && paths->python.key_lasts && take_lock()) {
        id_map_put(&paths->by_hash, whole, node);
        lock_release(&lock);
    }
    return node;
}

static uint32_t capture_irregular(struct thread_paths *paths)
{
    unwind(&paths->stack);
    uint64_t key = 0;
    for (size_t i = 0; i < paths->stack.depth; i++)
        key = hash_mix(key + paths->stack.addresses[i]);
    uint32_t value = id_map_get(&paths->by_hash, key);
    if (value == ID_NONE && take_lock()) {
        value = value_of_stack(&paths->stack);
        id_map_put(&paths->by_hash, key, value);
        lock_release(&lock);
    }
    return value == INTERPRETED ? capture_interpreted(paths, key) : value;
}

/* A coroutine or a signal handler may run on a stack whose end is unknown. */
static uintptr_t stack_limit(const struct thread_paths *paths, uintptr_t sp)
{
    return paths->stack_low <= sp && sp < paths->stack_high ? paths->stack_high : UINTPTR_MAX;
}

/* Renews the thread's caches if they need it, and finds the stack there or adds it. A strict capture vouches
 * for the whole stack, so that is what it adds. */
static const struct stack_step *find_or_learn(struct frame_registers caller, bool strict)
{
    if (!take_lock())
        return NULL;
    struct thread_paths *paths = own_paths ? own_paths : new_thread_paths();
    const struct stack_step *found = NULL;
    if (paths && (is_outdated(&paths->unloads) || paths->cache.steps.count > MAX_CACHE_ENTRIES ||
                  paths->by_hash.count > MAX_CACHE_ENTRIES)) {
        stack_cache_free(&paths->cache);
        id_map_free(&paths->by_hash);
        shortcuts_clear(&paths->shortcuts);
    }
    if (paths && caller.ip) {
        struct stack_walk walk = {.start = caller, .limit = stack_limit(paths, caller.sp)};
        found = stack_cache_find(&paths->cache, &walk);
        struct stack_step *last =
            found ? NULL
                  : stack_cache_learn(&paths->cache, &walk, strict ? CALLPATH_FULL : mode, &paths->stack);
        if (last && last->rule.kind == FRAME_LAST)
            stack_step_set_value(last, value_of_stack(&paths->stack));
        found = found ? found : last;
    }
    lock_release(&lock);
    return found;
}

static _Unwind_Reason_Code gather_hazards(struct _Unwind_Context *frame, void *hazards)
{
    *(unsigned *)hazards |= frame_hazards(frame);
    return _URC_NO_REASON;
}

bool callpath_is_unsafe_here(void)
{
    const unsigned in_loader = HAZARD_SIGNAL_HANDLER | HAZARD_LOADER;
    unsigned hazards = 0;
    _Unwind_Backtrace(gather_hazards, &hazards);
    return hazards & HAZARD_ALLOCATOR || (hazards & in_loader) == in_loader;
}

/* `last` is what the cache gave, if it was asked. It has whole regular stacks only once they were found safe.
 */
static uint32_t capture_in_general(struct frame_registers caller, const struct stack_step *last, bool strict)
{
    if ((!last || last->rule.kind == FRAME_IRREGULAR) &&
        (strict ? stack_hazards() != 0 : callpath_is_unsafe_here()))
        return CALLPATH_UNSAFE;
    if (!last || own_paths->by_hash.count > MAX_CACHE_ENTRIES)
        last = find_or_learn(caller, strict);
    struct thread_paths *paths = own_paths;
    if (!paths || mode == CALLPATH_OFF)
        return CALLPATH_NONE;
    if (!last || last->rule.kind == FRAME_IRREGULAR)
        return capture_irregular(paths);
    const uint32_t value = stack_step_value(last);
    return value == INTERPRETED ? capture_interpreted(paths, (uint64_t)(last - paths->cache.steps.at))
                                : value;
}

__attribute__((noinline)) static uint32_t capture_slowly(struct frame_registers caller,
                                                         const struct stack_step *last, bool strict)
{
    const int saved_errno = errno;
    const uint32_t node = capture_in_general(caller, last, strict);
    errno = saved_errno;
    return node;
}

/* `list` is NULL where the thread's caches do not hold. */
__attribute__((noinline)) static uint32_t capture_by_cache(uintptr_t ip, uintptr_t sp, uintptr_t bp,
                                                           struct shortcut_list *list, bool strict)
{
    const struct frame_registers caller = {ip, sp, bp};
    if (!list)
        return capture_slowly(caller, NULL, strict);
    struct thread_paths *paths = own_paths;
    struct stack_walk walk = {.start = caller, .limit = stack_limit(paths, caller.sp)};
    const struct stack_step *last = stack_cache_find(&paths->cache, &walk);
    if (!last || last->rule.kind != FRAME_LAST || stack_step_value(last) == INTERPRETED)
        return capture_slowly(caller, last, strict);
    shortcuts_note_miss(&paths->shortcuts, list, &paths->cache, &walk);
    return stack_step_value(last);
}

ALWAYS_INLINE uint32_t capture(uintptr_t hint, bool strict)
{
    struct frame_registers caller = {0};
#if defined __x86_64__ || defined __aarch64__
    caller =
        (struct frame_registers){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),
                                 stack_word((uintptr_t)__builtin_frame_address(0))};
#endif
    struct thread_paths *paths = own_paths;
    struct shortcut_list *list = NULL;
    if (LIKELY(caller.ip && paths &&
               paths->unloads == atomic_load_explicit(&unloads, memory_order_acquire))) {
        list = shortcut_list_for(&paths->shortcuts, hint, caller.sp);
        const struct stack_shortcut *shortcut = shortcuts_find(&paths->shortcuts, list, caller);
        if (LIKELY(shortcut))
            return shortcut->value;
    }
    return capture_by_cache(caller.ip, caller.sp, caller.bp, list, strict);
}

__attribute__((noinline)) uint32_t callpath_capture(uintptr_t hint)
{
    return atomic_load_explicit(&mode, memory_order_relaxed) == CALLPATH_OFF ? CALLPATH_NONE
                                                                             : capture(hint, false);
}

__attribute__((noinline)) uint32_t callpath_capture_strictly(void)
{
    return capture(0, true);
}
