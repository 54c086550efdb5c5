#include "recorder/clock.h"

#include "common/id_map.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READING_TRIES = 5, TEXT_SIZE = 256 };

bool clock_is_tsc;
static struct clock_reading first;

static void read_text(const char *path, char text[TEXT_SIZE])
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, TEXT_SIZE - 1);
    text[length > 0 ? length : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

struct clock_reading clock_start(enum clock_choice choice)
{
#ifdef __x86_64__
    char source[TEXT_SIZE];
    read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source);
    clock_is_tsc =
        choice == CLOCK_CHOICE_TSC || (choice == CLOCK_CHOICE_AUTO && strcmp(source, "tsc\n") == 0);
#else
    if (choice == CLOCK_CHOICE_TSC)
        settings_complain("TARRY_CLOCK=tsc needs an x86-64 processor; using the default");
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

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_mix(hash ^ (unsigned char)*text);
    return hash;
}

uint64_t clock_identity(void)
{
    char text[TEXT_SIZE] = "";
    gethostname(text, sizeof text - 1);
    uint64_t hash = hash_text(clock_is_tsc, text);
    read_text("/proc/sys/kernel/random/boot_id", text);
    hash = hash_text(hash, text);
    read_text("/proc/self/timens_offsets", text);
    return hash_text(hash, text);
}
