/* Makes the library an OMPT tool: the OpenMP runtime looks for ompt_start_tool when it starts. */
#include "common/variables.h"
#include "recorder/openmp/callbacks.h"
#include "recorder/openmp/constructs.h"
#include "recorder/settings.h"

__attribute__((visibility("default"))) ompt_start_tool_result_t *ompt_start_tool(unsigned version,
                                                                                 const char *runtime);

static void on_thread_begin(ompt_thread_t kind, ompt_data_t *thread)
{
    (void)thread;
    openmp_thread.is_worker = kind == ompt_thread_worker;
}

static void on_thread_end(ompt_data_t *thread)
{
    (void)thread;
    constructs_forget_thread();
    teams_forget_thread();
    locks_forget_thread();
    target_forget_thread();
}

/* The conditional has the compiler check the signature. */
#define FOLLOW(event, type, function) \
    set_callback(ompt_callback_##event, (ompt_callback_t)(true ? (function) : (ompt_callback_##type##_t)NULL))

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *tool)
{
    (void)device, (void)tool;
    const ompt_set_callback_t set_callback = (ompt_set_callback_t)look_up("ompt_set_callback");
    if (!set_callback)
        return 0;
    FOLLOW(thread_begin, thread_begin, on_thread_begin);
    FOLLOW(thread_end, thread_end, on_thread_end);
    FOLLOW(parallel_begin, parallel_begin, on_parallel_begin);
    FOLLOW(parallel_end, parallel_end, on_parallel_end);
    FOLLOW(implicit_task, implicit_task, on_implicit_task);
    FOLLOW(work, work, on_work);
    FOLLOW(sync_region_wait, sync_region, on_sync_wait);
    FOLLOW(task_create, task_create, on_task_create);
    FOLLOW(task_schedule, task_schedule, on_task_schedule);
    FOLLOW(mutex_acquire, mutex_acquire, on_mutex_acquire);
    FOLLOW(mutex_acquired, mutex, on_mutex_acquired);
    FOLLOW(mutex_released, mutex, on_mutex_released);
    if (gpu_is_wanted(GPU_OPENMP)) {
        FOLLOW(target_emi, target_emi, on_target);
        FOLLOW(target_data_op_emi, target_data_op_emi, on_target_data);
        FOLLOW(target_submit_emi, target_submit_emi, on_target_submit);
    }
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    (void)tool;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    /* The settings may not have been read yet. Only a trace has waits between threads. */
    return trace_is_wanted() ? &tool : NULL;
}
