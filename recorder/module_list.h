/* Each name stands for a `struct recorder_module NAME_module`. Hooks run in this order: a call ends
 * before the regions around it, and a profile takes over a thread's records before any region is entered. */
#pragma once

#define RECORDER_MODULES(X) \
    X(mpi) X(counters) X(profile) X(survey) X(devices) X(regions) X(openmp) X(sampling)

#define MODULE_SLOT(name) SLOT_OF_##name,
enum module_slot { RECORDER_MODULES(MODULE_SLOT) MODULE_COUNT };
