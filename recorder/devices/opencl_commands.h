/* A call that enqueues a command, or awaits some, on its way through a wrapper:
 *
 *     COMMAND(command, ...); event = command_begin(...); (the library)
 *     if (command_returned(&command, status)) command_end(&command, effect);
 */
#pragma once

#include "recorder/devices/call.h"
#include "recorder/devices/opencl_queues.h"

struct command {
    cl_command_queue queue; /* NULL for clWaitForEvents */
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *wanted; /* where the program wants the event, or NULL */
    /* Where the library puts it for now, while its work is recorded. */
    cl_event event;
    bool is_open;
    uint64_t leave;
    work_ids awaited;
};

enum effect_kind { RUNS_KERNEL, COPIES_TO_DEVICE, COPIES_TO_HOST, MARKS, BARS, ONLY_WAITS };

struct effect {
    enum effect_kind kind;
    uint64_t bytes;
    bool blocks;
    cl_kernel kernel; /* NULL for a native one */
};

/* Has work only when a callback threw an exception, or the thread was cancelled. */
static inline void command_unwind(const struct command *command)
{
    if (UNLIKELY(command->is_open))
        device_call_end();
}

#define COMMAND(name, ...) struct command name __attribute__((cleanup(command_unwind))) = {__VA_ARGS__}

/* Returns what to give the library in place of `wanted`. */
cl_event *command_begin(struct command *command, struct device_function *function, uintptr_t frame);
/* For clFinish, after command_begin. */
void command_await_queue(struct command *command);
/* False when the call has been ended, since it failed or its work is not recorded. */
bool command_returned(struct command *command, cl_int status);
void command_end(struct command *command, struct effect effect);

/* A new event must not inherit what an earlier one with its handle stood for. */
void forget_event(cl_event event);
