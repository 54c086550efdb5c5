#include "common/perf_access.h"

#include "common/small_file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void explain_perf_refusal(int error, struct failure *reason)
{
    char text[32];
    read_small_file("/proc/sys/kernel/perf_event_paranoid", text, sizeof text);
    const long paranoid = strtol(text, NULL, 10);
    if ((error == EACCES || error == EPERM) && paranoid > 2)
        failed(reason, "kernel.perf_event_paranoid is %ld; ask for `sysctl kernel.perf_event_paranoid=2`",
               paranoid);
    else if (error == EACCES || error == EPERM || (error == ENOSYS && *text))
        failed(reason, "a container or a security policy forbids perf_event_open; allow it, as with Docker's "
                       "--cap-add PERFMON");
    else if (error == ENOMEM)
        failed(
            reason,
            "no more memory may be locked for perf events; raise `ulimit -l` or kernel.perf_event_mlock_kb");
    else
        failed(reason,
               "perf_event_open failed (%s); it needs Linux 4.17 with perf events, on x86-64 or AArch64",
               strerror(error));
}

bool can_use_perf_events(struct failure *reason)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .context_switch = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    const int descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        explain_perf_refusal(errno, reason);
    else
        close(descriptor);
    return descriptor >= 0;
}
