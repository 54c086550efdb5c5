/* The ways into a wrapper. */
#pragma once

#include "recorder/loader/mpi_recorder.h"

/* `call` passes on to `next`, and may look at `way`. */
#define ENTRY(name, way_in, parameters, call)        \
    static int name##_##way_in parameters            \
    {                                                \
        const int way = way_in;                      \
        const any_function next = after_##name[way]; \
        return call;                                 \
    }
#define ENTRIES(name, parameters, call)           \
    static any_function after_##name[WAYS_IN];    \
    ENTRY(name, BEFORE_LIBRARY, parameters, call) \
    ENTRY(name, BEFORE_TOOL, parameters, call)

// clang-format off
#define WRAPPER(name) {"P" #name, {(any_function)name##_BEFORE_LIBRARY, (any_function)name##_BEFORE_TOOL}, after_##name}
// clang-format on

extern const struct wrapper lifecycle_wrappers[], session_wrappers[], generated_wrappers[];
