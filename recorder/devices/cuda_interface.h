/* CUDA, through CUPTI: its callbacks give the calls, and its activity records the work. A correlation id
 * joins the two. */
#pragma once

#include <cupti.h>
#include <stdatomic.h>
#include <stdbool.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(cuptiSubscribe) X(cuptiUnsubscribe) X(cuptiEnableCallback) X(cuptiGetCallbackName) X(cuptiGetResultString) \
    X(cuptiGetTimestamp) X(cuptiActivityRegisterCallbacks) X(cuptiActivityEnable) X(cuptiActivityDisable) \
    X(cuptiActivityFlushAll) X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords)
// clang-format on

#define CUPTI_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
struct cupti_functions {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
};

extern struct cupti_functions cupti;

/* cuda_calls.c */

void CUPTIAPI on_cuda_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
/* Asks for the callbacks of the functions that launch or await work. */
CUptiResult follow_cuda_calls(CUpti_SubscriberHandle subscriber);

/* cuda_activity.c */

CUptiResult follow_cuda_activity(void);
/* The work with this correlation id was launched as `work`, by a call that was entered then. */
void note_cuda_launch(uint32_t correlation, uint64_t work, uint64_t enter);
