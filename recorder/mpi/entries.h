/* For wrappers that are written by hand. */
#pragma once

#include "recorder/mpi/next.h"
#include "recorder/mpi/redirect.h"

/* The three ways in that each generated wrapper has too. `call` passes on to `next`. */
#define ENTRIES(name, parameters, call)                           \
    EXPORTED int name parameters                                  \
    {                                                             \
        static _Atomic any_function kept;                         \
        const any_function next = next_function(&kept, __func__); \
        return call;                                              \
    }                                                             \
    EXPORTED int P##name parameters                               \
    {                                                             \
        static _Atomic any_function kept;                         \
        const any_function next = next_function(&kept, __func__); \
        return call;                                              \
    }                                                             \
    static any_function library_##name;                           \
    static int redirected_##name parameters                       \
    {                                                             \
        const any_function next = library_##name;                 \
        return call;                                              \
    }
