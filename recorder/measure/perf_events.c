#include "recorder/measure/perf_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define SOFTWARE(name) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name
#define HARDWARE(name) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name

static const struct {
    const char *name;
    struct perf_event event;
} named_events[] = {
    {"task-clock", {SOFTWARE(TASK_CLOCK), .is_time = true}},
    {"cpu-clock", {SOFTWARE(CPU_CLOCK), .is_time = true}},
    {"page-faults", {SOFTWARE(PAGE_FAULTS)}},
    {"faults", {SOFTWARE(PAGE_FAULTS)}},
    {"minor-faults", {SOFTWARE(PAGE_FAULTS_MIN)}},
    {"major-faults", {SOFTWARE(PAGE_FAULTS_MAJ)}},
    {"context-switches", {SOFTWARE(CONTEXT_SWITCHES)}},
    {"cs", {SOFTWARE(CONTEXT_SWITCHES)}},
    {"cpu-migrations", {SOFTWARE(CPU_MIGRATIONS)}},
    {"migrations", {SOFTWARE(CPU_MIGRATIONS)}},
    {"alignment-faults", {SOFTWARE(ALIGNMENT_FAULTS)}},
    {"emulation-faults", {SOFTWARE(EMULATION_FAULTS)}},
    {"cycles", {HARDWARE(CPU_CYCLES)}},
    {"cpu-cycles", {HARDWARE(CPU_CYCLES)}},
    {"ref-cycles", {HARDWARE(REF_CPU_CYCLES)}},
    {"bus-cycles", {HARDWARE(BUS_CYCLES)}},
    {"instructions", {HARDWARE(INSTRUCTIONS)}},
    {"cache-references", {HARDWARE(CACHE_REFERENCES)}},
    {"cache-misses", {HARDWARE(CACHE_MISSES)}},
    {"branches", {HARDWARE(BRANCH_INSTRUCTIONS)}},
    {"branch-instructions", {HARDWARE(BRANCH_INSTRUCTIONS)}},
    {"branch-misses", {HARDWARE(BRANCH_MISSES)}},
    {"stalled-cycles-frontend", {HARDWARE(STALLED_CYCLES_FRONTEND)}},
    {"stalled-cycles-backend", {HARDWARE(STALLED_CYCLES_BACKEND)}},
};

/* Such as L1-dcache-load-misses. Both lists are in the order of the kernel's numbers. */
static bool find_cache_event(const char *name, struct perf_event *event)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
    static const char *const outcomes[] = {"loads",        "load-misses", "stores",
                                           "store-misses", "prefetches",  "prefetch-misses"};
    for (size_t cache = 0; cache < LENGTH_OF(caches); cache++)
        for (size_t outcome = 0; outcome < LENGTH_OF(outcomes); outcome++) {
            char candidate[32];
            snprintf(candidate, sizeof candidate, "%s-%s", caches[cache], outcomes[outcome]);
            if (strcasecmp(candidate, name) == 0) {
                *event = (struct perf_event){.type = PERF_TYPE_HW_CACHE,
                                             .config = cache | outcome / 2 << 8 | outcome % 2 << 16};
                return true;
            }
        }
    return false;
}

bool perf_event_find(const char *name, struct perf_event *event)
{
    for (size_t i = 0; i < LENGTH_OF(named_events); i++)
        if (strcasecmp(named_events[i].name, name) == 0) {
            *event = named_events[i].event;
            return true;
        }
    if (name[0] == 'r' && name[1] && strspn(name + 1, "0123456789abcdefABCDEF") == strlen(name + 1)) {
        *event = (struct perf_event){.type = PERF_TYPE_RAW, .config = strtoull(name + 1, NULL, 16)};
        return true;
    }
    return find_cache_event(name, event);
}

static int open_counter(struct perf_event_attr *attributes)
{
    return (int)syscall(SYS_perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_event_start(const struct perf_event *event)
{
    /* Pinned, or the kernel would share the hardware in turns and count only a part. */
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = event->type, .config = event->config, .pinned = 1};
    int descriptor = open_counter(&attributes);
    const bool happens_in_kernel =
        event->type == PERF_TYPE_SOFTWARE &&
        (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES || event->config == PERF_COUNT_SW_CPU_MIGRATIONS);
    /* Most systems let users count only their own code. */
    if (descriptor < 0 && (errno == EACCES || errno == EPERM) && !happens_in_kernel) {
        attributes.exclude_kernel = attributes.exclude_hv = 1;
        descriptor = open_counter(&attributes);
    }
    uint64_t value;
    if (descriptor >= 0 && read(descriptor, &value, sizeof value) != sizeof value) {
        close(descriptor);
        errno = EBUSY;
        return -1;
    }
    return descriptor;
}

void perf_event_read(int descriptor, uint64_t *value)
{
    uint64_t read_value;
    if (read(descriptor, &read_value, sizeof read_value) == sizeof read_value)
        *value = read_value;
}
