#include "analyzer/source/call_role.h"

#include "analyzer/support/mpi_names.h"

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

/* In a list of these, the first match wins. */
struct named_role {
    const char *pattern;
    enum call_role role;
};

/* Case is ignored, and Fortran's trailing underscores allowed for, because EZTrace
 * names a call after the binding that it came through. */
static const struct named_role roles[] = {
    {"init?(_thread)*(_)", ROLE_INIT},
    {"finalize*(_)", ROLE_FINALIZE},
    {"*_init?(_c)*(_)", ROLE_PREPARE},
    {"?(s)send?(_c)*(_)", ROLE_SEND},
    {"?(m)recv?(_c)*(_)", ROLE_RECEIVE},
    {"sendrecv*", ROLE_SENDRECV},
    {"wait*", ROLE_WAIT},
    {"@(test?(all|any|some)|request_get_status?(_all|_any|_some)|parrived)*(_)", ROLE_TEST},
    {"start?(all)*(_)", ROLE_START},
    {"i?(m)probe*(_)", ROLE_IPROBE},
    {"@(get_count|get_elements|test_cancelled|wtime)*", ROLE_QUERY},
    {"probe*(_)", ROLE_PROBE},
    {"mprobe*(_)", ROLE_MPROBE},
    {"neighbor_*", ROLE_NEIGHBOR},
    {"file_*", ROLE_FILE},
    {"win_post*", ROLE_WIN_POST},
    {"win_start*", ROLE_WIN_START},
    {"win_complete*", ROLE_WIN_COMPLETE},
    {"win_wait*", ROLE_WIN_WAIT},
    {"win_test*", ROLE_WIN_TEST},
    {"win_flush*", ROLE_WIN_FLUSH},
};

enum call_role call_role_of(const char *function)
{
    if (!is_mpi_name(function))
        return ROLE_USER;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (fnmatch(roles[i].pattern, strchr(function, '_') + 1, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            return roles[i].role;
    return ROLE_OTHER;
}

static const struct named_role device_roles[] = {
    {"@(cu|cuda|hip)*Launch?(Cooperative)@(Kernel|Grid)*", ROLE_LAUNCH},
    {"@(cu|cuda)Launch?(_*)", ROLE_LAUNCH},
    {"clEnqueue@(NDRangeKernel|Task|NativeKernel)", ROLE_LAUNCH},
    {"@(cu|cuda|hip)Memcpy*Async*", ROLE_COPY},
    {"@(cu|cuda|hip)Memcpy*", ROLE_BLOCKING_COPY},
    {"clEnqueue@(Read|Write|Copy)*", ROLE_COPY},
    {"@(cu|cuda|hip)@(EventSynchronize|?(Mem)Free)?(_*)", ROLE_AWAIT_SOME},
    {"clWaitForEvents", ROLE_AWAIT_SOME},
    {"@(cu|cuda|hip)StreamSynchronize*", ROLE_AWAIT_STREAM},
    {"clFinish", ROLE_AWAIT_STREAM},
    {"@(cu|cuda|hip)?(Ctx|Device|Thread)Synchronize*", ROLE_AWAIT_DEVICE},
};

enum call_role device_role_of(const char *function)
{
    for (size_t i = 0; i < sizeof device_roles / sizeof *device_roles; i++)
        if (fnmatch(device_roles[i].pattern, function, FNM_EXTMATCH) == 0)
            return device_roles[i].role;
    return ROLE_DEVICE;
}
