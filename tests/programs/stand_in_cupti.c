/* Acts as a program, the CUDA driver and CUPTI in one, as far as CUPTI's headers describe them. Work takes
 * planted times on a clock of its own. With the argument "held", another tool has subscribed. */
#include "tests/programs/program.h"

#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { DELAY_MS = 100, DEVICE = 1, MILLISECOND = 1000000, MAX_RECORDS = 16 };

enum function { LAUNCH = 1, COPY, SYNCHRONIZE, GRAPH, CHEAP, FUNCTION_COUNT };
static const char *const runtime_names[] = {NULL,
                                            "__cudaLaunchKernel_ptsz_v13000",
                                            "cudaMemcpy_v3020",
                                            "cudaStreamSynchronize_v3020",
                                            "cudaGraphLaunch_v10000",
                                            "cudaGraphAddMemcpyNode_v10000"};
static const char *const driver_names[] = {
    NULL, "cuLaunchKernel", "cuMemcpyDtoH_v2", "cuCtxSynchronize", "cuGraphLaunch", "cuCtxGetCurrent"};

union record {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
};

static int is_held, is_enabled[CUPTI_CB_DOMAIN_SIZE][FUNCTION_COUNT], is_active[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_CallbackFunc on_call;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static union record records[MAX_RECORDS];
static size_t record_count;
static uint64_t busy_until[3];

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-misplaced-widening-cast)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *data)
{
    (void)data;
    *subscriber = NULL;
    on_call = is_held ? NULL : callback;
    return is_held ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    on_call = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    (void)subscriber;
    is_enabled[domain][id] = (int)enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    *name = id >= FUNCTION_COUNT                   ? NULL
            : domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_names[id]
                                                   : runtime_names[id];
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_SUCCESS ? "success" : "an error";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *time)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *time = ((uint64_t)now.tv_sec + 1700000000) * 1000 * MILLISECOND + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    is_active[kind] = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    is_active[kind] = 0;
    return CUPTI_SUCCESS;
}

/* Gives each record a buffer of its own, the latest first. */
CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    uint64_t now;
    cuptiGetTimestamp(&now);
    pthread_mutex_lock(&lock);
    const int is_complete = now > busy_until[1] && now > busy_until[2];
    while (record_count && (is_complete || flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) {
        uint8_t *buffer;
        size_t size, most;
        request_buffer(&buffer, &size, &most);
        memcpy(buffer, &records[--record_count], sizeof *records);
        complete_buffer(NULL, 0, buffer, size, sizeof *records);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    *record = used && !*record ? (CUpti_Activity *)buffer : NULL;
    return *record ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = 0;
    return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-misplaced-widening-cast)

static void enqueue(uint32_t correlation, uint32_t stream, const char *kernel, uint64_t milliseconds)
{
    uint64_t start;
    cuptiGetTimestamp(&start);
    pthread_mutex_lock(&lock);
    start = start > busy_until[stream] ? start : busy_until[stream];
    const uint64_t end = busy_until[stream] = start + milliseconds * MILLISECOND;
#define COMMON \
    .start = start, .end = end, .deviceId = DEVICE, .streamId = 10 + stream, .correlationId = correlation
    if (kernel && is_active[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
        records[record_count++].kernel =
            (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = kernel, COMMON};
    if (!kernel && is_active[CUPTI_ACTIVITY_KIND_MEMCPY])
        records[record_count++].copy = (CUpti_ActivityMemcpy5){.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                                               .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                                               .bytes = 4096,
                                                               COMMON};
    pthread_mutex_unlock(&lock);
}

static void perform(enum function function, uint32_t correlation, uint32_t stream)
{
    if (function == LAUNCH || function == GRAPH)
        enqueue(correlation, stream, "_ZN4mesh7stencilEPd", function == LAUNCH ? DELAY_MS : 1);
    if (function == GRAPH || function == COPY)
        enqueue(correlation, stream, function == GRAPH ? "second" : NULL, 1);
    for (uint64_t now = 0; (function == COPY || function == SYNCHRONIZE) && now <= busy_until[stream];
         sleep_ms(1))
        cuptiGetTimestamp(&now);
}

/* The runtime calls the driver. Stream 0 makes the call fail. */
static void call(CUpti_CallbackDomain domain, enum function function,
                 uint32_t stream) // NOLINT(misc-no-recursion)
{
    static uint32_t correlation;
    int status = stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionReturnValue = &status,
                               .correlationData = &(uint64_t){0},
                               .correlationId = ++correlation};
    cuptiGetCallbackName(domain, function, &data.functionName);
    if (on_call && is_enabled[domain][function])
        on_call(NULL, domain, function, &data);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        call(CUPTI_CB_DOMAIN_DRIVER_API, function, stream);
    else if (stream)
        perform(function, data.correlationId, stream);
    data.callbackSite = CUPTI_API_EXIT;
    if (on_call && is_enabled[domain][function])
        on_call(NULL, domain, function, &data);
}

int main(int argc, char **argv)
{
    is_held = argc > 1 && strcmp(argv[1], "held") == 0;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    const int has_started = !initialize || initialize() == 1;
    MPI_Init(&argc, &argv);
    REQUIRE(has_started);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, CHEAP, 1);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH, 1);
    call(CUPTI_CB_DOMAIN_DRIVER_API, LAUNCH, 2);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH, 0);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, COPY, 1);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, GRAPH, 2);
    call(CUPTI_CB_DOMAIN_RUNTIME_API, SYNCHRONIZE, 2);
    MPI_Finalize();
    return 0;
}
