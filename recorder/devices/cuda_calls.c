/* The calls of CUDA's runtime and driver. One of the driver inside one of the runtime is part of that. */
#include "recorder/clock.h"
#include "recorder/devices/call.h"
#include "recorder/devices/cuda_interface.h"
#include "recorder/devices/interfaces.h"

#include <stdlib.h>

/* A CUPTI may know more functions than its headers did. */
enum { MAX_CALLBACK_ID = 2048 };

struct cuda_function {
    struct device_function function; /* its name is NULL if it is not followed */
    bool launches;
};

static struct cuda_function *functions[2]; /* the driver's and the runtime's, by callback id */
/* The work that the thread's call launches, or 0. */
static THREAD_LOCAL uint64_t launched;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* "__cudaLaunchKernel_ptsz_v13000" is cudaLaunchKernel. */
static struct cuda_function function_named(const char *name)
{
    name += strspn(name, "_");
    const char *verb = name + strspn(name, "acdu");
    const bool launches = (starts_with(verb, "Launch") && !starts_with(verb, "LaunchHostFunc")) ||
                          starts_with(verb, "GraphLaunch") || starts_with(verb, "Memcpy") ||
                          starts_with(verb, "Memset");
    const bool is_followed = launches || strstr(verb, "Synchronize");
    return (struct cuda_function){
        {is_followed ? strndup(name, strcspn(name, "_")) : NULL, OTF2_PARADIGM_CUDA, 0}, launches};
}

CUptiResult follow_cuda_calls(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API};
    CUptiResult outcome = CUPTI_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++) {
        if (!(functions[i] = calloc(MAX_CALLBACK_ID, sizeof *functions[i])))
            return CUPTI_ERROR_OUT_OF_MEMORY;
        for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
            const char *name = NULL;
            if (cupti.cuptiGetCallbackName(domains[i], id, &name) == CUPTI_SUCCESS && name)
                functions[i][id] = function_named(name);
            if (!functions[i][id].function.name)
                continue;
            /* It may refuse a function that is obsolete. */
            const CUptiResult result = cupti.cuptiEnableCallback(true, subscriber, domains[i], id);
            outcome = outcome == CUPTI_SUCCESS ? outcome : result;
        }
    }
    return outcome;
}

/* Returns whether this is the outermost call. */
static bool enter(struct cuda_function *function, uint32_t correlation)
{
    static atomic_bool is_in_use;
    interface_comes_into_use(&is_in_use);
    const bool is_outermost = device_call_begin(&function->function, CALLER_FRAME);
    if (is_outermost)
        launched = function->launches && device_call.has_work ? new_work_id() : 0;
    else if (!launched || !device_call_resume())
        return false;
    if (launched)
        note_cuda_launch(correlation, launched, device_call.enter);
    device_call_launch();
    return is_outermost;
}

static void leave(const int *status)
{
    const uint64_t work = launched;
    launched = 0;
    if (!device_call_resume())
        return;
    if (work && status && *status == CUDA_SUCCESS)
        device_call_note(NOTE_LAUNCHES_WORK, work);
    device_call_leave(clock_now());
    device_call_finish();
}

void CUPTIAPI on_cuda_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    if ((domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) ||
        id >= MAX_CALLBACK_ID)
        return;
    struct cuda_function *function = &functions[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id];
    if (!function->function.name)
        return;
    if (call->callbackSite == CUPTI_API_ENTER)
        *call->correlationData = enter(function, call->correlationId);
    else if (*call->correlationData)
        leave(call->functionReturnValue);
}
