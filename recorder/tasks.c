#include "recorder/tasks.h"

#include "common/files.h"
#include "common/small_file.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

bool read_task_file(pid_t thread_id, const char *name, char *text, size_t room)
{
    char path[PATH_MAX];
    return format_path(path, "/proc/self/task/%d/%s", thread_id, name) && read_small_file(path, text, room);
}

/* The file reads "running", or has the call, its arguments, the stack pointer and the next instruction's
 * address. */
bool read_blocked_task(pid_t thread_id, struct blocked_task *task)
{
    char text[256], *arguments;
    const char *instruction =
        read_task_file(thread_id, "syscall", text, sizeof text) ? strrchr(text, ' ') : NULL;
    const char *stack = instruction ? memrchr(text, ' ', (size_t)(instruction - text)) : NULL;
    if (!stack)
        return false;
    task->system_call = strtol(text, &arguments, 10);
    task->first_argument = strtoull(arguments, NULL, 16);
    /* A fault stops before its instruction. */
    task->registers = (struct frame_registers){strtoull(instruction, NULL, 16) + (task->system_call < 0),
                                               strtoull(stack, NULL, 16), 0};
    return true;
}

bool read_task_clock(pid_t thread_id, enum task_clock clock, uint64_t *nanoseconds)
{
    struct timespec time;
    if (clock_gettime(task_clock_id(thread_id, clock), &time) != 0)
        return false;
    *nanoseconds = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return true;
}
