/* The processes that convert a journal together, and the few collectives that they need. All of these run
 * over a binomial tree, in which every subtree is a range of processes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct crew {
    uint32_t rank, size;
    /* Blocking, in order, and with the same size on both sides. A crew of one needs neither. */
    void (*send)(const struct crew *crew, uint32_t to, const void *bytes, size_t size);
    void (*receive)(const struct crew *crew, uint32_t from, void *bytes, size_t size);
};

#define CREW_OF_ONE ((struct crew){.size = 1})

enum { CREW_CHILDREN_MOST = 32, CREW_VALUE_MOST = 512 };

static inline uint32_t crew_parent(const struct crew *crew)
{
    return crew->rank & (crew->rank - 1);
}

/* In ascending order; returns their number. */
size_t crew_children(const struct crew *crew, uint32_t children[CREW_CHILDREN_MOST]);

void crew_send_sized(const struct crew *crew, uint32_t to, const void *bytes, size_t size);
/* The caller frees the result. NULL, and a size of 0, when memory ran out. */
void *crew_receive_sized(const struct crew *crew, uint32_t from, size_t *size);

void crew_broadcast(const struct crew *crew, void *value, size_t size);
/* Leaves everywhere the combination of all values, taken in order of rank. At most CREW_VALUE_MOST bytes. */
void crew_combine(const struct crew *crew, void *value, size_t size,
                  void (*combine)(void *lower, const void *higher));
void crew_barrier(const struct crew *crew);

/* The first thing that went wrong; all zeros when nothing did. */
struct failure {
    char text[CREW_VALUE_MOST];
};

/* Keeps an earlier text. Returns false. */
bool failed(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Gives all processes the failure of the lowest one that has any. True when none has. */
bool crew_agree(const struct crew *crew, struct failure *failure);
