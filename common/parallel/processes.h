/* The processes that work together, which are a job's ranks or the analyzer's, and their collectives. Until
 * processes_join, there is only this one. Every process must call each function from
 * broadcast_from_root on. */
#pragma once

#include "common/failure.h"

#include <stddef.h>
#include <stdint.h>

int process_count(void);
int process_index(void);
/* Process 0. */
bool is_root_process(void);

/* Ranks of a job wait gently, since they may share cores with ranks that still work. */
enum waiting { WAIT_BUSILY, WAIT_GENTLY };

void processes_wait(enum waiting waiting);

/* A binomial tree, in which every subtree is a range of indices. */
enum { MAX_TREE_CHILDREN = 32 };

static inline uint32_t tree_parent(uint32_t index)
{
    return index & (index - 1);
}

/* In ascending order; returns their number. */
size_t tree_children(uint32_t index, uint32_t count, uint32_t children[MAX_TREE_CHILDREN]);

/* Blocking, in order, and with the same size on both sides. */
void send_bytes(uint32_t to, const void *bytes, size_t size);
void receive_bytes(uint32_t from, void *bytes, size_t size);
/* Like send_bytes, for a receiver that is busy: the bytes must stay until sends_finish. */
void send_start(uint32_t to, const void *bytes, size_t size);
void sends_finish(void);
void send_sized(uint32_t to, const void *bytes, size_t size);
/* The caller frees the result. NULL, and a size of 0, when memory ran out. */
void *receive_sized(uint32_t from, size_t *size);

void broadcast_from_root(void *bytes, size_t size);
void barrier_of_all(void);
/* Gives all processes the failure of the lowest one that has any. True when none has. */
bool share_failure(struct failure *failure);
/* Leaves everywhere the combination of all values, taken in order of index. A value is no larger than a
 * failure. */
void all_combine(void *value, size_t size, void (*combine)(void *lower, const void *higher));

enum reduction { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX, REDUCE_OR };

void all_reduce(enum reduction operation, uint64_t *values, size_t count);
uint64_t all_reduce_one(enum reduction operation, uint64_t value);

struct byte_span {
    char *bytes;
    size_t size;
};

/* In two steps, with one span per process in each array. The first fills in the sizes of `in`; the caller
 * then provides its bytes, and the second moves the data. False when memory ran out, which the others do not
 * learn. */
bool all_to_all_sizes(const struct byte_span *out, struct byte_span *in);
bool all_to_all(const struct byte_span *out, const struct byte_span *in);
