/* The module: notices a device's library, and has finished work collected while the program asks for none. */
#include "recorder/module.h"
#include "common/diagnostics.h"
#include "common/variables.h"
#include "recorder/define.h"
#include "recorder/devices/call.h"
#include "recorder/devices/interfaces.h"
#include "recorder/devices/streams.h"
#include "recorder/loader/loaded_file.h"
#include "recorder/settings.h"
#include "recorder/without_mpi.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char *_Atomic opencl_obstacle;

static bool is_opencl_library(const struct loaded_file *file, const void *address)
{
    return *file->path && (!address || file_holds(file, address)) &&
           file_symbol(file, "clEnqueueNDRangeKernel");
}

static void notice_library(const void *address)
{
    static atomic_bool has_tried;
    struct loaded_file library;
    if (has_tried || !find_loaded_file(&library, is_opencl_library, address) || !gpu_is_wanted(GPU_OPENCL) ||
        atomic_exchange(&has_tried, true))
        return;
#if HAS_OPENCL
    const int saved_errno = errno;
    if (!opencl_attach(&library))
        opencl_obstacle = "its library lacks functions, or the system does not let them be redirected";
    errno = saved_errno;
#else
    /* Many programs have the library through hwloc, and never use it. */
    if (setting_text("TARRY_GPU"))
        opencl_obstacle = "this Tarry was built without its headers";
#endif
}

static void collect(bool is_last)
{
#if HAS_OPENCL
    opencl_collect_all(is_last);
#endif
#if HAS_CUPTI
    cuda_collect_all(is_last);
#endif
    (void)is_last;
}

/* The watchdog must not be in a driver while that takes itself down. */
static void collect_at_exit(void)
{
    if (!recording.live || devices_are_locked_here())
        return;
    const bool has_entered = entry_begin(CALLER_FRAME);
    collect(true);
    if (has_entered)
        entry_end();
}

void interface_comes_into_use(atomic_bool *is_in_use)
{
    if (atomic_load_explicit(is_in_use, memory_order_acquire))
        return;
    if (this_entry.place == PLACE_PROGRAM && trace_is_wanted())
        record_without_mpi();
    if (!atomic_exchange(is_in_use, true))
        atexit(collect_at_exit);
}

static void warn_of_unrecorded(const char *id, const char *interface, const char *obstacle)
{
    if (!obstacle)
        return;
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s: %s is not recorded: %s", id, interface, obstacle);
    define_property(PROPERTY_WARNING, text);
    if (first_to_announce(id))
        say("%s", text + strlen(id) + strlen(": "));
}

#if !HAS_CUPTI
const char *cuda_obstacle(void)
{
    return gpu_is_wanted(GPU_CUDA) ? "this Tarry was built without the headers of CUPTI" : NULL;
}
#endif

static void tick(void)
{
    collect(false);
}

static void close_all(struct thread *unused)
{
    (void)unused;
    if (devices_are_locked_here())
        return;
    devices_lock();
    close_streams();
    devices_unlock();
}

static void stop(void)
{
    warn_of_unrecorded("no_opencl", "OpenCL", opencl_obstacle);
    warn_of_unrecorded("no_cuda", "CUDA", cuda_obstacle());
    if (!devices_are_locked_here())
        collect(true);
    close_all(NULL);
}

static void follow_jump(struct jump *jump)
{
    (void)jump;
    device_call_end();
}

const struct recorder_module devices_module = {.notice_library = notice_library,
                                               .tick = tick,
                                               .stop = stop,
                                               .jump = follow_jump,
                                               .give_back = close_all};
