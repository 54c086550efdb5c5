/* Parallel regions, worksharing, and waiting in barriers and for tasks. */
#include "recorder/loader/loaded_file.h"
#include "recorder/openmp/callbacks.h"
#include "recorder/openmp/constructs.h"
#include "recorder/without_mpi.h"

#include <stdlib.h>

/* OpenMP 5.2 splits ompt_work_loop by schedule, into these values. */
enum { FIRST_SCHEDULED_LOOP = 10, LAST_SCHEDULED_LOOP = 13 };

/* A master uses one of these again for each team that it starts at the same depth. */
struct team {
    uint64_t id; /* 0 if the master's events go nowhere */
    uint32_t callpath;
    bool from_gcc;
    bool is_hidden;                        /* it does a device's work, which is on a stream */
    bool forking;                          /* the master is in a recorded fork */
    VECTOR(struct thread_state *) members; /* each fills in its own, or NULL */
    struct team *outer, *inner;
};

static _Thread_local struct {
    struct team *outermost, *current;
} led __attribute__((tls_model("initial-exec")));

/* Stands for each league that a kernel starts on the host device. */
static struct team kernel_league = {.is_hidden = true};

static struct team *lead_team(unsigned most_members)
{
    struct team **place = led.current ? &led.current->inner : &led.outermost;
    if (!*place)
        *place = calloc(1, sizeof **place);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (!*place || !VECTOR_RESERVE(&(*place)->members, most_members)) {
        openmp_thread.lost = true;
        recording_had_memory(false);
        return NULL;
    }
    struct team *team = *place;
    while (team->members.count < most_members)
        team->members.at[team->members.count++] = NULL;
    team->outer = led.current;
    return led.current = team;
}

/* For `target nowait`, LLVM's runtime has a thread of its own start a team, which lasts until the exit. */
static bool is_of_helpers(const struct callback *callback, const struct team *team,
                          const void *return_address)
{
    struct loaded_file caller;
    return callback->thread && callback->thread->index && !openmp_thread.is_worker && !innermost_team() &&
           team->callpath == ID_NONE && find_loaded_file(&caller, file_holds, return_address) &&
           file_symbol(&caller, "__kmpc_fork_call");
}

void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *return_address)
{
    (void)task, (void)frame;
    const bool is_in_kernel = this_entry.place == PLACE_DEVICE || openmp_thread.hidden_teams;
    parallel->ptr = flags & ompt_parallel_league && is_in_kernel ? &kernel_league : NULL;
    if (flags & ompt_parallel_league || openmp_thread.lost)
        return;
    record_without_mpi();
    const struct callback callback = callback_begin();
    struct team *team = parallel->ptr = lead_team(requested);
    if (team) {
        team->callpath = callback_callpath(&callback, return_address);
        team->from_gcc = flags & ompt_parallel_invoker_program;
        team->is_hidden = is_in_kernel || is_of_helpers(&callback, team, return_address);
        team->id = callback.thread && !team->is_hidden ? new_openmp_id() : 0;
        team->forking = callback.recorded && !team->is_hidden;
    }
    if (team && team->forking && callback.thread) {
        record_attribute(callback.thread, ATTRIBUTE_TEAM, team->id);
        record_enter(&callback, OMP_FORK, team->callpath);
        RECORD(callback.thread, EVENT_THREAD_FORK, 0, requested);
    }
    callback_end(&callback);
}

static void end_fork(struct callback callback, struct team *team)
{
    callback.recorded = callback.thread && team->forking;
    record_leave(&callback, OMP_FORK);
    team->forking = false;
}

void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *return_address)
{
    (void)parallel, (void)task, (void)return_address;
    struct team *team = led.current;
    if (flags & ompt_parallel_league || openmp_thread.lost || !team)
        return;
    led.current = team->outer;
    if (team->forking) {
        const struct callback callback = callback_begin();
        end_fork(callback, team);
        callback_end(&callback);
    }
}

static void join_team(const struct callback *callback, struct team *team, unsigned size, unsigned member)
{
    struct open_construct construct = {.kind = OMP_PARALLEL, .size = size, .member = member};
    if (team) {
        construct.id = team->id;
        construct.callpath = team->callpath;
        construct.from_gcc = team->from_gcc;
        construct.is_hidden = team->is_hidden;
        /* Teams mostly keep their members, and then this cache line stays shared. */
        struct thread_state *own = callback->thread ? callback->thread->state : NULL;
        if (member < team->members.count && team->members.at[member] != own)
            team->members.at[member] = own;
        if (!member && team->forking)
            end_fork(*callback, team);
    }
    construct_open(callback, construct);
}

/* The workers are in the team's last barrier now, and stay there until the master has gone on. */
static void dismiss_workers(const struct callback *callback, const struct team *team, unsigned size)
{
    for (size_t member = 1; callback->thread && team && member < size && member < team->members.count;
         member++)
        if (team->members.at[member])
            team->members.at[member]->team_end = callback->time;
}

static void leave_team(const struct callback *callback)
{
    const struct open_construct *open = innermost_team();
    if (!open)
        return;
    const bool joins = !open->member && open->entered && callback->thread;
    if (!open->member)
        dismiss_workers(callback, led.current, open->size);
    construct_close(callback, open);
    if (joins)
        RECORD(callback->thread, EVENT_THREAD_JOIN, 0);
    if (callback->thread)
        callback->thread->state->team_end = 0;
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task, unsigned size,
                      unsigned member, int flags)
{
    struct team *team = NULL;
    if (endpoint == ompt_scope_begin)
        team = member || flags & ompt_task_initial ? (parallel ? parallel->ptr : NULL) : led.current;
    if (flags & ompt_task_initial && endpoint == ompt_scope_begin && team != &kernel_league)
        return;
    openmp_thread.hidden_teams += team && team->is_hidden;
    const struct callback callback = callback_begin();
    if (endpoint == ompt_scope_begin) {
        task->value = callback.thread ? new_openmp_id() : 0;
        join_team(&callback, team, size, member);
    } else {
        leave_team(&callback);
    }
    callback_end(&callback);
}

static void end_worksharing(const struct callback *callback)
{
    const struct open_construct *open = innermost_construct();
    if (open && open->kind >= OMP_LOOP && open->kind <= OMP_SINGLE)
        construct_close(callback, open);
}

static enum construct worksharing_construct(unsigned kind, const struct open_construct *team)
{
    if (kind == ompt_work_loop || (kind >= FIRST_SCHEDULED_LOOP && kind <= LAST_SCHEDULED_LOOP))
        return OMP_LOOP;
    if (kind == ompt_work_sections)
        return OMP_SECTIONS;
    /* GCC's code does not tell the runtime where a single block ends. */
    return kind == ompt_work_single_executor && !team->from_gcc ? OMP_SINGLE : OMP_NONE;
}

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
             uint64_t count, const void *return_address)
{
    (void)parallel, (void)task, (void)count;
    const struct open_construct *team = innermost_team();
    const enum construct construct = team ? worksharing_construct(kind, team) : OMP_NONE;
    if (construct == OMP_NONE)
        return;
    const struct callback callback = callback_begin();
    end_worksharing(&callback);
    if (endpoint == ompt_scope_begin)
        construct_open(&callback,
                       (struct open_construct){.kind = construct,
                                               .callpath = callback_callpath(&callback, return_address)});
    callback_end(&callback);
}

static enum construct waiting_construct(ompt_sync_region_t kind, const struct open_construct *team)
{
    switch (kind) {
    case ompt_sync_region_taskwait:
        return OMP_TASKWAIT;
    case ompt_sync_region_taskgroup:
        return OMP_TASKGROUP;
    case ompt_sync_region_barrier_explicit:
        return OMP_BARRIER;
    case ompt_sync_region_barrier_implementation: /* GCC calls one function for barriers of both kinds */
        return team->from_gcc ? OMP_BARRIER : OMP_IMPLICIT_BARRIER;
    default:
        return OMP_IMPLICIT_BARRIER;
    }
}

static void begin_wait(const struct callback *callback, enum construct kind, const ompt_data_t *task,
                       const void *return_address)
{
    const bool is_barrier = kind == OMP_BARRIER || kind == OMP_IMPLICIT_BARRIER;
    if (is_barrier) /* a loop that was cancelled has no end of its own */
        end_worksharing(callback);
    construct_open(callback,
                   (struct open_construct){.kind = kind,
                                           .callpath = callback_callpath(callback, return_address),
                                           .id = is_barrier ? innermost_team()->barriers++ : task_id(task)});
}

void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                  ompt_data_t *task, const void *return_address)
{
    (void)parallel;
    const struct open_construct *team = innermost_team();
    if (!team || kind == ompt_sync_region_reduction)
        return;
    const struct callback callback = callback_begin();
    if (endpoint == ompt_scope_begin)
        begin_wait(&callback, waiting_construct(kind, innermost_team()), task, return_address);
    else if (innermost_construct()->kind > OMP_TASK)
        construct_close(&callback, innermost_construct());
    callback_end(&callback);
}

void teams_forget_thread(void)
{
    for (struct team *team = led.outermost, *inner; team; team = inner) {
        inner = team->inner;
        free((void *)team->members.at);
        free(team);
    }
    led.outermost = led.current = NULL;
}
