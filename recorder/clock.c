#include "recorder/clock.h"

#include "common/process_id.h"
#include "common/small_file.h"

#include <string.h>

enum { READING_TRIES = 5, TEXT_SIZE = 256 };

bool clock_is_tsc;
unsigned clock_shift;
static struct clock_reading first;

struct clock_reading clock_start(enum clock_choice choice)
{
    char source[TEXT_SIZE];
    read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    const bool is_trusted = strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0;
    clock_is_tsc =
        processor_counter() && (choice == CLOCK_CHOICE_TSC || (choice == CLOCK_CHOICE_AUTO && is_trusted));
    if (choice == CLOCK_CHOICE_TSC && !clock_is_tsc)
        settings_warn("TARRY_CLOCK=tsc needs an x86-64 or AArch64 processor; using the default");
#ifdef __aarch64__
    uint64_t rate;
    __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
    while (rate && rate << clock_shift < 1000000000)
        clock_shift++;
#endif
    return first = clock_read();
}

/* The tightest of a few tries, in case the thread was interrupted between the two clocks. */
struct clock_reading clock_read(void)
{
    struct clock_reading best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < READING_TRIES; i++) {
        const uint64_t before = clock_now(), nanoseconds = nanoseconds_of(CLOCK_MONOTONIC);
        const uint64_t gap = clock_now() - before;
        if (gap <= least) {
            least = gap;
            best = (struct clock_reading){clock_is_tsc ? before + gap / 2 : nanoseconds, nanoseconds};
        }
    }
    return best;
}

double clock_rate(void)
{
    const struct clock_reading now = clock_read();
    if (!clock_is_tsc || now.nanoseconds == first.nanoseconds)
        return 1e9;
    return (double)(now.ticks - first.ticks) / (double)(now.nanoseconds - first.nanoseconds) * 1e9;
}

uint64_t clock_identity(void)
{
    return host_identity() + clock_is_tsc;
}
