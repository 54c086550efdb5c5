#include "recorder/openmp/constructs.h"

#include "recorder/clock.h"
#include "recorder/define.h"
#include "recorder/measure/counters.h"
#include "recorder/pause.h"

#include <errno.h>
#include <otf2/OTF2_Definitions.h>
#include <stdlib.h>

enum { IDS_AT_ONCE = 4096, NO_SITE = ID_NONE - 1 };

_Thread_local struct openmp_thread openmp_thread;

static uint32_t region_of(enum construct kind)
{
#define CONSTRUCT_ROW(id, name, role) [OMP_##id] = {name, OTF2_REGION_ROLE_##role},
    static const struct {
        const char *name;
        OTF2_RegionRole role;
    } constructs[] = {OPENMP_CONSTRUCTS(CONSTRUCT_ROW)};
    static _Atomic uint32_t regions[CONSTRUCT_COUNT]; /* definitions plus 1 */
    uint32_t region = atomic_load_explicit(&regions[kind], memory_order_relaxed);
    if (!region)
        regions[kind] = region =
            define_region(constructs[kind].name, constructs[kind].role, OTF2_PARADIGM_OPENMP) + 1;
    return region - 1;
}

static void write_enter(const struct callback *callback, enum construct kind, uint32_t callpath)
{
    if (COUNTING)
        counters_take(callback->thread, callback->time);
    RECORD(callback->thread, EVENT_ENTER, callback->time, region_of(kind), (uint32_t)(callpath + 1));
}

static void write_leave(const struct callback *callback, enum construct kind)
{
    if (COUNTING && callback->recorded)
        counters_take(callback->thread, callback->time);
    RECORD(callback->thread, EVENT_LEAVE, callback->time, region_of(kind));
}

void record_enter(const struct callback *callback, enum construct kind, uint32_t callpath)
{
    if (callback->recorded)
        write_enter(callback, kind, callpath);
}

void record_leave(const struct callback *callback, enum construct kind)
{
    if (callback->recorded)
        write_leave(callback, kind);
}

static void enter(const struct callback *callback, struct open_construct *open)
{
    struct thread *thread = callback->thread;
    open->entered = callback->recorded;
    if (!open->entered)
        return;
    if (open->kind == OMP_PARALLEL) {
        record_attribute(thread, ATTRIBUTE_TEAM, open->id);
        record_attribute(thread, ATTRIBUTE_TEAM_SIZE, open->size);
        record_attribute(thread, ATTRIBUTE_MEMBER, open->member);
    } else if (open->kind == OMP_BARRIER || open->kind == OMP_IMPLICIT_BARRIER) {
        record_attribute(thread, ATTRIBUTE_BARRIER, open->id);
    } else if (open->kind == OMP_TASKWAIT || open->kind == OMP_TASKGROUP) {
        record_attribute(thread, ATTRIBUTE_TASK, open->id);
    }
    write_enter(callback, open->kind, open->callpath);
}

/* Also in a pause, or the region would stay open for good. */
static void leave(const struct callback *callback, struct open_construct *open)
{
    if (open->entered && callback->thread)
        write_leave(callback, open->kind);
    open->entered = false;
}

/* Enters the teams that began unrecorded, as of the resume. */
static void catch_up(struct callback callback)
{
    struct open_construct *const open = openmp_thread.open.at;
    size_t depth = openmp_thread.open.count;
    while (depth && !open[depth - 1].entered)
        depth--;
    callback.time = callback.thread->file.time ? callback.thread->file.time : callback.time;
    for (; depth < openmp_thread.open.count; depth++)
        if (open[depth].kind == OMP_PARALLEL && open[depth].id)
            enter(&callback, &open[depth]);
    openmp_thread.missed_team = false;
}

struct callback callback_begin(void)
{
    struct callback callback = {.saved_errno = errno};
    struct thread *thread = callback.thread =
        openmp_thread.lost || openmp_thread.hidden_teams ? NULL : thread_claim();
    if (!thread)
        return callback;
    /* A worker hears that its team has ended only when the next one wakes it. */
    const uint64_t team_end = thread->state->team_end;
    callback.time = team_end ? team_end : clock_now();
    if (!team_end)
        thread_follow_pauses(thread, callback.time);
    thread_end_polls(thread);
    callback.recorded = thread->recorded;
    if (openmp_thread.missed_team && callback.recorded && !team_end)
        catch_up(callback);
    return callback;
}

void callback_end(const struct callback *callback)
{
    if (callback->thread)
        thread_release(callback->thread);
    errno = callback->saved_errno;
}

static uint32_t stack_of_address(const void *return_address)
{
    if (openmp_thread.unloads != callpath_unloads()) {
        openmp_thread.unloads = callpath_unloads();
        id_map_free(&openmp_thread.sites);
    }
    uint32_t stack = id_map_get(&openmp_thread.sites, (uintptr_t)return_address);
    if (stack == ID_NONE) {
        stack = callpath_of_address((uintptr_t)return_address - 1);
        id_map_put(&openmp_thread.sites, (uintptr_t)return_address, stack == CALLPATH_NONE ? NO_SITE : stack);
    }
    return stack == NO_SITE ? CALLPATH_NONE : stack;
}

uint32_t callback_site(const struct callback *callback, const void *return_address)
{
    if (!callback->thread)
        return ID_NONE;
    /* The address may be missing, or lie in the runtime. */
    uint32_t stack = return_address ? stack_of_address(return_address) : CALLPATH_NONE;
    if (stack == CALLPATH_NONE)
        stack = callpath_capture(0);
    /* At the edges of its team, a worker has none of the program's frames on its stack. */
    if (stack >= CALLPATH_UNSAFE && innermost_team())
        return innermost_team()->callpath;
    return thread_callpath(callback->thread, stack);
}

uint32_t callback_callpath(const struct callback *callback, const void *return_address)
{
    /* Under a task lie whichever tasks the thread happened to be waiting in, which make paths without end. */
    return callback_site(callback, openmp_thread.open_tasks ? return_address : NULL);
}

uint64_t new_openmp_id(void)
{
    static _Atomic uint64_t taken;
    if (openmp_thread.next_id % IDS_AT_ONCE == 0)
        openmp_thread.next_id = atomic_fetch_add(&taken, IDS_AT_ONCE) % (UINT64_C(1) << ID_BITS) + 1;
    return openmp_thread.next_id++;
}

void construct_open(const struct callback *callback, struct open_construct construct)
{
    if (openmp_thread.lost || !VECTOR_RESERVE(&openmp_thread.open, openmp_thread.open.count + 1)) {
        openmp_thread.lost = true;
        recording_had_memory(false);
        return;
    }
    if (construct.kind != OMP_PARALLEL || construct.id)
        enter(callback, &construct);
    openmp_thread.missed_team |= construct.kind == OMP_PARALLEL && !construct.entered;
    openmp_thread.open_tasks += construct.kind == OMP_TASK;
    openmp_thread.open.at[openmp_thread.open.count++] = construct;
}

void construct_close(const struct callback *callback, const struct open_construct *construct)
{
    while (construct && openmp_thread.open.at + openmp_thread.open.count > construct) {
        struct open_construct *open = &openmp_thread.open.at[--openmp_thread.open.count];
        openmp_thread.hidden_teams -= open->is_hidden;
        openmp_thread.open_tasks -= open->kind == OMP_TASK;
        leave(callback, open);
    }
}

void construct_suspend(const struct callback *callback)
{
    struct open_construct *open = innermost_construct();
    if (open && open->kind > OMP_TASK)
        leave(callback, open);
}

void construct_resume(const struct callback *callback)
{
    struct open_construct *open = innermost_construct();
    if (open && open->kind > OMP_TASK && !open->entered)
        enter(callback, open);
}

struct open_construct *innermost_construct(void)
{
    return openmp_thread.open.count ? &openmp_thread.open.at[openmp_thread.open.count - 1] : NULL;
}

struct open_construct *innermost_team(void)
{
    for (size_t depth = openmp_thread.open.count; depth--;)
        if (openmp_thread.open.at[depth].kind == OMP_PARALLEL)
            return &openmp_thread.open.at[depth];
    return NULL;
}

void constructs_forget_thread(void)
{
    free(openmp_thread.open.at);
    id_map_free(&openmp_thread.sites);
    openmp_thread = (struct openmp_thread){0};
}
