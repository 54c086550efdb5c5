/* The CUDA driver loads the library that CUDA_INJECTION64_PATH names when it starts, and calls its
 * InitializeInjection. So a process that never uses CUDA never loads CUPTI. */
#include "common/failure.h"
#include "common/files.h"
#include "common/variables.h"
#include "recorder/base/interpose.h"
#include "recorder/devices/cuda_interface.h"
#include "recorder/devices/driver_threads.h"
#include "recorder/devices/interfaces.h"
#include "recorder/loader/loaded_file.h"
#include "recorder/recording.h"
#include "recorder/run_log.h"
#include "recorder/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INJECTION "CUDA_INJECTION64_PATH"

struct cupti_functions cupti;
static struct failure failure;
static atomic_bool has_failed;

const char *cuda_obstacle(void)
{
    return has_failed ? failure.text : NULL;
}

__attribute__((constructor)) static void ask_for_injection(void)
{
    Dl_info own;
    if (!gpu_is_wanted(GPU_CUDA) || !dladdr(&cupti, &own))
        return;
    const char *other = setting_text(INJECTION);
    if (!other)
        setenv(INJECTION, own.dli_fname, true);
    else if (strcmp(basename(other), basename(own.dli_fname)) != 0)
        has_failed = !failed(&failure, "another profiler holds it, since " INJECTION " is %s", other);
}

/* The program's own copy comes first, since a process can have only one. */
static void *open_cupti(void)
{
    static const char *const folders[] = {"", CUDA_HOME "/lib64/", CUDA_HOME "/extras/CUPTI/lib64/"};
    char path[PATH_MAX];
    void *library = dlsym(RTLD_DEFAULT, "cuptiSubscribe") ? dlopen(NULL, RTLD_LAZY) : NULL;
    for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++)
        if (format_path(path, "%slibcupti.so.%d", folders[i], CUDA_VERSION / 1000))
            library = dlopen(path, RTLD_LAZY);
    return library;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define LOOK_UP(name) is_whole &= (cupti.name = (__typeof__(name) *)dlsym(library, #name)) != NULL;

static bool load_cupti(void)
{
    void *library = open_cupti();
    bool is_whole = library;
    if (library) {
        CUPTI_FUNCTIONS(LOOK_UP)
    }
    dlerror(); /* or the program would find our failure there */
    return is_whole ||
           failed(&failure, "libcupti.so.%d is missing or unfit; add its folder to LD_LIBRARY_PATH",
                  CUDA_VERSION / 1000);
}

static bool subscribe(void)
{
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_cuda_call, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return failed(&failure, "another profiler or a debugger holds CUPTI");
    if (result == CUPTI_SUCCESS) {
        result = follow_cuda_calls(subscriber);
        if (result == CUPTI_SUCCESS && trace_is_wanted())
            result = follow_cuda_activity();
        if (result != CUPTI_SUCCESS)
            cupti.cuptiUnsubscribe(subscriber);
    }
    const char *text = "an unknown error";
    if (result != CUPTI_SUCCESS)
        cupti.cuptiGetResultString(result, &text);
    return result == CUPTI_SUCCESS || failed(&failure, "CUPTI answers with %s", text);
}

EXPORTED int InitializeInjection(void);

/* Always reports success, so that the program runs on. */
int InitializeInjection(void)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_begun) || !gpu_is_wanted(GPU_CUDA) || recording.stopped)
        return 1;
    const int saved_errno = errno;
    struct id_map threads = driver_threads_before();
    has_failed = !load_cupti() || !subscribe();
    driver_threads_after(&threads);
    errno = saved_errno;
    return 1;
}

static bool is_driver(const struct loaded_file *file, const void *unused)
{
    (void)unused;
    return file_symbol(file, "cuInit");
}

/* Without MPI, no recording has begun that could say so. */
__attribute__((destructor)) static void explain_missing_archive(void)
{
    if (has_failed && !recording.state && find_loaded_file(&(struct loaded_file){0}, is_driver, NULL))
        say_unrecorded("CUDA is not recorded: %s", failure.text);
}
