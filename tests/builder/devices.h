/* Device records for the trace that builder.h writes. Ids of work and numbers of streams count from 1. */
#pragma once

#include "tests/builder/builder.h"

enum { MAX_AWAITED = 4 };

struct device_call {
    const char *name; /* of OpenCL or CUDA */
    int64_t enter, leave;
    const char *at;
    uint64_t launches, awaits[MAX_AWAITED];
    int stream; /* that it names, as in Score-P */
};

#define DEVICE_CALL(function, ...) \
    write_device_call(&(struct device_call){.name = #function, .enter = __VA_ARGS__})
void write_device_call(const struct device_call *call);

/* Chooses who has the following work. */
void on_stream(int rank, int stream);
/* An id of 0 is left out. */
void kernel(const char *name, int64_t begin, int64_t end, uint64_t id);
void copy_to_host(uint64_t bytes, int64_t begin, int64_t end, uint64_t id);
/* Just before some work. */
void await_work(int64_t time, uint64_t id);
