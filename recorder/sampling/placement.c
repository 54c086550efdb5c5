#include "recorder/sampling/placement.h"

#include "common/archive_names.h"
#include "common/files.h"
#include "common/min_max.h"
#include "common/small_file.h"
#include "recorder/define.h"
#include "recorder/properties.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static struct cpu_mask cpus;
static uint64_t first_throttled, first_faults;

/* The limit may be on any group above the process's own. */
static uint64_t most_of_groups(const char *mount, char *group, const char *key)
{
    uint64_t most = 0;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char path[PATH_MAX], text[1024];
        *slash = '\0';
        const char *line =
            format_path(path, "%s%s/cpu.stat", mount, group) && read_small_file(path, text, sizeof text)
                ? strstr(text, key)
                : NULL;
        most = max_u64(most, line ? strtoull(line + strlen(key), NULL, 10) : 0);
    }
    return most;
}

/* Summed over the cores. A line reads "3:cpu,cpuacct:/job" in version 1 of cgroups, and "0::/job" in
 * version 2. */
static uint64_t nanoseconds_throttled(void)
{
    char text[4096], *rest = text;
    uint64_t nanoseconds = 0;
    read_small_file("/proc/self/cgroup", text, sizeof text);
    for (char *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            nanoseconds += 1000 * most_of_groups("/sys/fs/cgroup", group, "throttled_usec");
        for (const char *name; group && (name = strsep(&controllers, ","));)
            if (strcmp(name, "cpu") == 0)
                nanoseconds += most_of_groups("/sys/fs/cgroup/cpu", group, "throttled_time");
    }
    return nanoseconds;
}

static uint64_t page_faults(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

void placement_start(void)
{
    first_throttled = nanoseconds_throttled();
    first_faults = page_faults();
}

void placement_add_thread(pid_t thread_id)
{
    struct cpu_mask own;
    if (sched_getaffinity(thread_id, sizeof own, own.sets) != 0)
        return;
    CPU_OR_S(sizeof cpus, cpus.sets, cpus.sets, own.sets);
    sched_setaffinity(0, sizeof cpus, cpus.sets);
}

void placement_finish(double busy_threads)
{
    const uint64_t throttled = nanoseconds_throttled();
    define_cpus(PROPERTY_THREAD_CPUS, &cpus);
    define_number(PROPERTY_BUSY_THREADS, (uint64_t)(busy_threads + 0.5));
    define_number(PROPERTY_PAGE_FAULTS, page_faults() - first_faults);
    if (throttled > first_throttled)
        define_number(PROPERTY_THROTTLED_TIME, throttled - first_throttled);
}
