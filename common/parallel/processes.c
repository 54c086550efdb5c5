#include "common/parallel/transport.h"

#include "common/min_max.h"

#include <stdlib.h>
#include <string.h>

enum { SIZED_PIECE = 32 << 10 };

static struct processes processes = {.count = 1};

void processes_join(struct processes joined)
{
    processes = joined;
}

void processes_wait(enum waiting waiting)
{
    if (processes.transport)
        processes.transport->set_waiting(waiting);
}

int process_count(void)
{
    return processes.count;
}

int process_index(void)
{
    return processes.index;
}

bool is_root_process(void)
{
    return processes.index == 0;
}

size_t tree_children(uint32_t index, uint32_t count, uint32_t children[MAX_TREE_CHILDREN])
{
    size_t found = 0;
    for (uint32_t bit = 1; !(index & bit) && bit < count - index; bit *= 2)
        children[found++] = index + bit;
    return found;
}

void send_start(uint32_t to, const void *bytes, size_t size)
{
    processes.transport->send_start(to, bytes, size);
}

void sends_finish(void)
{
    if (processes.transport)
        processes.transport->sends_finish();
}

void receive_bytes(uint32_t from, void *bytes, size_t size)
{
    processes.transport->receive(from, bytes, size);
}

void send_bytes(uint32_t to, const void *bytes, size_t size)
{
    send_start(to, bytes, size);
    sends_finish();
}

/* In small pieces, so that a receiver without memory can still drain the message. */
void send_sized(uint32_t to, const void *bytes, size_t size)
{
    send_bytes(to, &size, sizeof size);
    for (size_t at = 0; at < size; at += SIZED_PIECE)
        send_bytes(to, (const char *)bytes + at, min_u64(size - at, SIZED_PIECE));
}

void *receive_sized(uint32_t from, size_t *size)
{
    char drain[SIZED_PIECE];
    receive_bytes(from, size, sizeof *size);
    char *bytes = malloc(*size + 1);
    for (size_t at = 0; at < *size; at += SIZED_PIECE)
        receive_bytes(from, bytes ? bytes + at : drain, min_u64(*size - at, SIZED_PIECE));
    if (!bytes)
        *size = 0;
    return bytes;
}

void broadcast_from_root(void *bytes, size_t size)
{
    uint32_t children[MAX_TREE_CHILDREN];
    if (processes.index)
        receive_bytes(tree_parent(processes.index), bytes, size);
    for (size_t i = tree_children(processes.index, processes.count, children); i--;)
        send_bytes(children[i], bytes, size);
}

void all_combine(void *value, size_t size, void (*combine)(void *lower, const void *higher))
{
    uint32_t children[MAX_TREE_CHILDREN];
    const size_t count = tree_children(processes.index, processes.count, children);
    for (size_t i = 0; i < count; i++) {
        _Alignas(max_align_t) char theirs[sizeof(struct failure)];
        receive_bytes(children[i], theirs, size);
        combine(value, theirs);
    }
    if (processes.index)
        send_bytes(tree_parent(processes.index), value, size);
    broadcast_from_root(value, size);
}

static void keep_first_failure(void *lower, const void *higher)
{
    struct failure *kept = lower;
    if (!kept->text[0])
        *kept = *(const struct failure *)higher;
}

bool share_failure(struct failure *failure)
{
    all_combine(failure, sizeof *failure, keep_first_failure);
    return !failure->text[0];
}

void barrier_of_all(void)
{
    share_failure(&(struct failure){0});
}

void all_reduce(enum reduction operation, uint64_t *values, size_t count)
{
    if (processes.count > 1)
        processes.transport->reduce(operation, values, count);
}

uint64_t all_reduce_one(enum reduction operation, uint64_t value)
{
    all_reduce(operation, &value, 1);
    return value;
}

bool all_to_all_sizes(const struct byte_span *out, struct byte_span *in)
{
    uint64_t *sizes = calloc((size_t)processes.count, sizeof *sizes);
    if (!sizes)
        return false;
    for (int process = 0; process < processes.count; process++)
        sizes[process] = out[process].size;
    if (processes.count > 1)
        processes.transport->transpose(sizes);
    for (int process = 0; process < processes.count; process++)
        in[process].size = sizes[process];
    free(sizes);
    return true;
}

bool all_to_all(const struct byte_span *out, const struct byte_span *in)
{
    const int me = processes.index;
    if (out[me].size)
        memcpy(in[me].bytes, out[me].bytes, out[me].size);
    return processes.count == 1 || processes.transport->exchange(out, in);
}
