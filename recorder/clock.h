/* The clock of this process: the processor's counter where the kernel trusts it, else CLOCK_MONOTONIC.
 */
#pragma once

#include "common/journal/layout.h"
#include "recorder/settings.h"

#include <time.h>

extern bool clock_is_tsc;
extern unsigned clock_shift; /* brings a slow counter to a billion ticks per second or more */

/* 0 on a processor that has none. */
static inline uint64_t processor_counter(void)
{
    uint64_t ticks = 0;
#if defined __x86_64__
    ticks = __builtin_ia32_rdtsc();
#elif defined __aarch64__
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

static inline uint64_t ticks_of_counter(uint64_t counter)
{
#ifdef __aarch64__
    counter <<= clock_shift;
#endif
    return counter;
}

static inline uint64_t nanoseconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    if (__builtin_expect(clock_is_tsc, true))
        return ticks_of_counter(processor_counter());
    return nanoseconds_of(CLOCK_MONOTONIC);
}

/* Chooses the clock, and returns its first reading. */
struct clock_reading clock_start(enum clock_choice choice);
struct clock_reading clock_read(void);
/* Ticks per second, as seen since the start. */
double clock_rate(void);
/* Equal in processes that read the same clock. */
uint64_t clock_identity(void);
