/* Explicit tasks. A task's word of tool data holds its id, and above that its call path plus 1. */
#include "recorder/openmp/callbacks.h"
#include "recorder/openmp/constructs.h"

uint64_t task_id(const ompt_data_t *task)
{
    return task ? task->value & ((UINT64_C(1) << ID_BITS) - 1) : 0;
}

static void create(const struct callback *callback, const ompt_data_t *parent, ompt_data_t *task,
                   const void *return_address)
{
    const uint32_t callpath = callback_site(callback, return_address);
    const uint64_t stored = (uint32_t)(callpath + 1);
    task->value = new_openmp_id() | (stored >> (64 - ID_BITS) ? 0 : stored << ID_BITS);
    if (!callback->recorded)
        return;
    record_attribute(callback->thread, ATTRIBUTE_TASK, task_id(parent));
    record_enter(callback, OMP_TASK_CREATE, callpath);
    RECORD(callback->thread, EVENT_TASK_CREATE, 0, task_id(task));
    record_leave(callback, OMP_TASK_CREATE);
}

void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *return_address)
{
    (void)frame, (void)has_dependences;
    task->value = 0;
    if (!innermost_team())
        return;
    const struct callback callback = callback_begin();
    /* The runtime reports a taskwait with dependences as a task that never runs. */
    if (flags & ompt_task_taskwait)
        construct_open(&callback,
                       (struct open_construct){.kind = OMP_TASKWAIT,
                                               .callpath = callback_callpath(&callback, return_address),
                                               .id = task_id(parent)});
    else if (callback.thread && innermost_construct()->kind <= OMP_TASK)
        create(&callback, parent, task, return_address);
    callback_end(&callback);
}

static void start(const struct callback *callback, const ompt_data_t *prior, const ompt_data_t *task)
{
    construct_suspend(callback);
    if (callback->recorded)
        RECORD(callback->thread, EVENT_TASK_SWITCH, callback->time, task_id(task));
    construct_open(callback, (struct open_construct){.kind = OMP_TASK,
                                                     .callpath = (uint32_t)(task->value >> ID_BITS) - 1,
                                                     .id = task_id(task),
                                                     .task = task,
                                                     .resumes = prior});
}

static void stop(const struct callback *callback, const struct open_construct *running, bool complete,
                 const ompt_data_t *next)
{
    const uint64_t id = running->id;
    const bool recorded = running->entered && callback->recorded;
    construct_close(callback, running);
    if (recorded && complete)
        RECORD(callback->thread, EVENT_TASK_COMPLETE, 0, id);
    if (recorded)
        RECORD(callback->thread, EVENT_TASK_SWITCH, 0, task_id(next));
    construct_resume(callback);
}

void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    if (!innermost_team() || status == ompt_task_early_fulfill || status == ompt_task_late_fulfill)
        return;
    const struct callback callback = callback_begin();
    const struct open_construct *open = innermost_construct();
    const bool runs_prior = open->kind == OMP_TASK && open->task == prior;
    if (status == ompt_taskwait_complete) {
        construct_close(&callback, open->kind == OMP_TASKWAIT ? open : NULL);
    } else if (status != ompt_task_switch && status != ompt_task_yield) {
        /* A cancelled task may end without having started. */
        if (runs_prior)
            stop(&callback, open, true, next);
    } else if (runs_prior && open->resumes == next) {
        stop(&callback, open, false, next); /* an untied task, which any thread may take up again */
    } else if (next && next != prior) {
        start(&callback, prior, next);
    }
    callback_end(&callback);
}
