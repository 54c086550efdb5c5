/* The kernel's counters, by the names that `perf list` gives them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct perf_event {
    uint32_t type;
    uint64_t config;
    bool is_time; /* counts nanoseconds */
};

bool perf_event_find(const char *name, struct perf_event *event);
/* Starts counting for the calling thread. Returns a descriptor, or -1 with errno set. */
int perf_event_start(const struct perf_event *event);
/* Leaves *value alone when the counter cannot be read. */
void perf_event_read(int descriptor, uint64_t *value);
