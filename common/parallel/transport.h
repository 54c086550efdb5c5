/* What processes.h needs of a message-passing library. Code that uses those collectives thus links no MPI. */
#pragma once

#include "common/parallel/processes.h"

struct transport {
    void (*send_start)(uint32_t to, const void *bytes, size_t size);
    void (*sends_finish)(void);
    void (*receive)(uint32_t from, void *bytes, size_t size);
    void (*reduce)(enum reduction operation, uint64_t *values, size_t count);
    /* Each process gives one value to each. */
    void (*transpose)(uint64_t *values);
    /* As all_to_all, without this process's own span. */
    bool (*exchange)(const struct byte_span *out, const struct byte_span *in);
    void (*set_waiting)(enum waiting waiting);
};

struct processes {
    const struct transport *transport;
    int count, index;
};

void processes_join(struct processes joined);
