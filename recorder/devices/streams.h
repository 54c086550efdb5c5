/* Writes a device's finished work to streams. Everything here needs the lock of the devices. */
#pragma once

#include "common/vector.h"
#include "recorder/devices/device_clock.h"

#include <otf2/OTF2_Definitions.h>

typedef VECTOR(uint64_t) work_ids;

enum work_kind { WORK_KERNEL, WORK_TO_DEVICE, WORK_TO_HOST };

struct work {
    uint64_t id;
    enum work_kind kind;
    uint32_t region;                   /* of a kernel */
    uint64_t bytes;                    /* of a copy */
    work_ids awaited;                  /* work that must end first */
    uint64_t start, end;               /* ticks */
    uint64_t device_start, device_end; /* on the device's own clock, which decides what overlaps */
};

struct device_stream {
    struct thread *location;
    uint64_t last_work, device_end;
};

typedef VECTOR(struct device_stream) stream_list;

/* The first three are set by its owner, and the rest starts as zeros. */
struct device {
    OTF2_Paradigm paradigm;
    const char *interface; /* as in a stream's name */
    uint32_t number;
    struct device_clock clock;
    uint32_t window; /* its definition plus 1 */
    uint32_t stream_count;
    stream_list spare; /* of queues that are gone */
};

/* Its holder does not call a driver, whose callbacks may come back here. Signals are not held, which would
 * cost two system calls. */
void devices_lock(void);
void devices_unlock(void);
/* Once, for a driver whose wrappers take the lock also in a forked child. */
void devices_guard_fork(void);
/* True in a signal handler that has interrupted the holder. */
bool devices_are_locked_here(void);

/* The definition for a kernel with this name, which may be mangled. */
uint32_t kernel_region(OTF2_Paradigm paradigm, const char *name);
/* Moves the work, whose `device_` times are set, onto the host's clock, and between these ticks. */
void place_work(const struct device_clock *clock, struct work *work, uint64_t earliest, uint64_t latest);
/* For qsort, on items that begin with a struct work. */
int compare_starts(const void *left, const void *right);
/* To the first of a queue's streams that is free by then, or to a further one. Where the queue runs its work
 * in order, a small overlap is an error of the timer. */
void write_work(struct device *device, stream_list *streams, bool in_order, const struct work *work);
/* Leaves the streams of a queue that is gone to the device's later ones. */
void spare_streams(struct device *device, stream_list *streams);
/* Nothing is written from now on. */
void close_streams(void);
