/* How the selected ranks used their devices. All of a rank's streams count as one device. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"
#include "analyzer/support/sparse_sums.h"

/* Of a kernel or a copy. */
enum work_fact {
    WORK_BYTES,
    WORK_LAUNCHING, /* ticks in the calls that launched it, without their waiting */
    WORK_BLOCKING,  /* ticks for which those calls waited while it ran */
    WORK_FACTS
};

/* Ticks, summed over the ranks unless named otherwise. */
enum device_sum {
    DEVICE_RANKS,    /* how many have work */
    DEVICE_KERNELS,  /* in which a kernel ran */
    DEVICE_IDLE,     /* in which nothing ran, between the first work and the last */
    IDLE_IN_WAITING, /* the part in which the thread that launched next waited for other ranks or threads */
    HOST_BLOCKING,   /* in calls that waited, though their names do not say that they block */
    DEVICE_SUMS
};

struct devices {
    uint64_t sums[DEVICE_SUMS];
    uint64_t most_kernels, most_active; /* ticks of one rank; the second has copies too */
    TABLE(uint64_t) work;               /* by activity, then fact */
    TABLE(uint64_t) busy;               /* ticks by location */
    /* On the root: the rest of the idle time, by that thread's activity. Columns are ranks. */
    struct sparse_sums starved;
};

bool uses_devices(const struct trace *trace);
/* Collective. Fills an all-zero struct. */
void devices_examine(struct devices *devices, const struct graph *graph, const struct selection *selection);
void devices_free(struct devices *devices);
