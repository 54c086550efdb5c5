/* Times a fixed piece of arithmetic on the sampler's core. Its independent operations fill the processor, so
 * it slows down when the clock drops or the other hardware thread is busy. Other code may slow down more. */
#include "common/min_max.h"
#include "recorder/sampling/sampler.h"

#include <sched.h>

enum { ROUNDS = 2000, LONGEST_PROBE = UINT16_MAX };

static struct probe {
    int cpu;
    uint64_t nanoseconds;
} latest = {.cpu = -1}, previous;

static uint64_t time_arithmetic(void)
{
    uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
    const uint64_t start = nanoseconds_of(CLOCK_MONOTONIC);
    for (uint64_t i = 0; i < ROUNDS; i++) {
        a += i, b ^= i, c += i, d ^= i, e += i, f ^= i, g += i, h ^= i;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h));
    }
    return nanoseconds_of(CLOCK_MONOTONIC) - start;
}

void probe_core(void)
{
    previous = latest;
    /* The median, as the first try finds the caches cold and any may be interrupted. */
    const uint64_t a = time_arithmetic(), b = time_arithmetic(), c = time_arithmetic();
    latest = (struct probe){sched_getcpu(), max_u64(min_u64(a, b), min_u64(max_u64(a, b), c))};
}

uint16_t probe_of_core(uint32_t cpu)
{
    if (latest.cpu != (int)cpu)
        return 0;
    const uint64_t mean =
        previous.cpu == latest.cpu ? (previous.nanoseconds + latest.nanoseconds) / 2 : latest.nanoseconds;
    return (uint16_t)min_u64(mean, LONGEST_PROBE);
}
