#include "common/perf_access.h"

#include "common/small_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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
