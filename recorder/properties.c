#include "recorder/properties.h"

#include "common/archive_names.h"
#include "common/journal/records.h"
#include "recorder/define.h"
#include "recorder/settings.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void define_cpus(unsigned property, const struct cpu_mask *mask)
{
    char text[PATH_MAX] = "";
    size_t length = 0;
    for (size_t cpu = 0; cpu < CHAR_BIT * sizeof *mask && length < sizeof text; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof *mask, mask->sets))
            continue;
        const size_t first = cpu;
        while (CPU_ISSET_S(cpu + 1, sizeof *mask, mask->sets))
            cpu++;
        const char *comma = length ? "," : "";
        if (cpu == first)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%zu", comma, first);
        else
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%zu-%zu", comma, first, cpu);
    }
    define_property(property, text);
}

static void define_job(void)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                            "FLUX_JOB_ID",  "PJM_JOBID", "JOB_ID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (setting_text(variables[i])) {
            define_property(PROPERTY_JOB, setting_text(variables[i]));
            return;
        }
}

void define_properties(void)
{
    char host[HOST_NAME_MAX + 1] = "", executable[PATH_MAX] = "";
    if (gethostname(host, sizeof host - 1) == 0)
        define_property(PROPERTY_HOST, host);
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) > 0)
        define_property(PROPERTY_EXECUTABLE, executable);
    struct cpu_mask mask;
    if (sched_getaffinity(0, sizeof mask, mask.sets) == 0)
        define_cpus(PROPERTY_CPUS, &mask);
    define_job();
}
