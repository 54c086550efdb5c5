/* Threads take seeded random ways through frames of every kind, and check each call path against the way
 * taken. Frames of varying size leave old return addresses on the stack, which a cache must not trust. */
#include "tests/programs/stacks/probe.h"

#include <alloca.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* The ways are enough to use up the room for shortcuts. */
enum { THREADS = 3, WAYS = 60000, MAX_DEPTH = 7 };

struct way {
    unsigned seed;
    int frames_left;
    char expected[256];
};

typedef void room(struct way *);
static room *next_room(struct way *way, const char *name);
static atomic_int checked;

NOINLINE static void small(struct way *way)
{
    next_room(way, __func__)(way);
    KEEP(way);
}

NOINLINE static void large(struct way *way)
{
    char untouched[512];
    next_room(way, __func__)(way);
    KEEP(untouched);
}

NOINLINE static void varying(struct way *way)
{
    char *untouched = alloca(1 + rand_r(&way->seed) % 600);
    next_room(way, __func__)(way);
    KEEP(untouched);
}

NOINLINE static void realigned(struct way *way)
{
    _Alignas(64) char aligned[64];
    char *untouched = alloca(1 + rand_r(&way->seed) % 600);
    KEEP(aligned);
    next_room(way, __func__)(way);
    KEEP(untouched);
}

NOINLINE static void last(struct way *way)
{
    next_room(way, __func__);
    const char *found = MPI_Functions();
    if (strcmp(found, way->expected) != 0) {
        fprintf(stderr, "expected %s\nfound    %s\n", way->expected, found);
        abort();
    }
    checked++;
}

NOINLINE static room *next_room(struct way *way, const char *name)
{
    static room *const rooms[] = {small, large, varying, realigned};
    const size_t used = strlen(way->expected);
    snprintf(way->expected + used, sizeof way->expected - used, "%s%s", used ? " " : "", name);
    return way->frames_left-- > 0 ? rooms[rand_r(&way->seed) % 4] : last;
}

static void *wander(void *seed)
{
    struct way way = {.seed = *(unsigned *)seed};
    for (int i = 0; i < WAYS; i++) {
        way.expected[0] = '\0';
        way.frames_left = rand_r(&way.seed) % MAX_DEPTH;
        next_room(&way, __func__)(&way);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, wander, &seeds[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", checked);
    return 0;
}
