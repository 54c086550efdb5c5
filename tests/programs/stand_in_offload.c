/* Acts as an OpenMP runtime with a device, which only enqueues, and then waits before it frees memory.
 * Debian's usual libomp has no callbacks for `target`. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <pthread.h>
#include <string.h>

enum { DELAY_MS = 100, DEVICE = 2, HOST = 4 };

static ompt_callback_target_emi_t on_target;
static ompt_callback_target_data_op_emi_t on_data;
static ompt_callback_target_submit_emi_t on_submit;
static pthread_barrier_t both_run;

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    if (event == ompt_callback_target_emi)
        on_target = (ompt_callback_target_emi_t)callback;
    if (event == ompt_callback_target_data_op_emi)
        on_data = (ompt_callback_target_data_op_emi_t)callback;
    if (event == ompt_callback_target_submit_emi)
        on_submit = (ompt_callback_target_submit_emi_t)callback;
    return ompt_set_always;
}

static ompt_interface_fn_t look_up(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0 ? (ompt_interface_fn_t)set_callback : NULL;
}

static void operate(ompt_target_data_op_t kind, size_t bytes)
{
    const int to_host = kind == ompt_target_data_transfer_from_device;
    for (ompt_scope_endpoint_t endpoint = ompt_scope_begin; endpoint <= ompt_scope_end; endpoint++)
        on_data(endpoint, NULL, NULL, &(ompt_id_t){0}, kind, NULL, to_host ? DEVICE : HOST, NULL,
                to_host ? HOST : DEVICE, bytes, NULL);
}

static NOINLINE void offload(ompt_target_t kind, pthread_barrier_t *meeting)
{
    ompt_data_t data = {0};
    const void *caller = __builtin_return_address(0);
    on_target(kind, ompt_scope_begin, DEVICE, NULL, NULL, &data, caller);
    operate(ompt_target_data_alloc, 800);
    operate(ompt_target_data_transfer_to_device, 800);
    for (ompt_scope_endpoint_t endpoint = ompt_scope_begin; kind == ompt_target && endpoint <= ompt_scope_end;
         endpoint++)
        on_submit(endpoint, &data, &(ompt_id_t){0}, 1);
    operate(ompt_target_data_transfer_from_device, 80);
    if (meeting)
        pthread_barrier_wait(meeting);
    sleep_ms(DELAY_MS);
    operate(ompt_target_data_delete, 0);
    on_target(kind, ompt_scope_end, DEVICE, NULL, NULL, &data, caller);
}

static NOINLINE void *solve(void *meeting)
{
    offload(ompt_target, meeting); /* construct */
    return NULL;
}

int main(int argc, char **argv)
{
    ompt_start_tool_result_t *(*start_tool)(unsigned, const char *) = dlsym(RTLD_DEFAULT, "ompt_start_tool");
    ompt_start_tool_result_t *tool = start_tool(202011, "stand-in");
    tool->initialize(look_up, HOST, &tool->tool_data);
    MPI_Init(&argc, &argv);
    if (on_target) {
        solve(NULL);
        offload(ompt_target_update_nowait, NULL);
        operate(ompt_target_data_transfer_from_device, 8);
        pthread_t other;
        pthread_barrier_init(&both_run, NULL, 2);
        pthread_create(&other, NULL, solve, &both_run);
        solve(&both_run);
        pthread_join(other, NULL);
    }
    MPI_Finalize();
    return 0;
}
