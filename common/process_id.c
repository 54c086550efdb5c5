#include "common/process_id.h"

#include "common/id_map.h"
#include "common/small_file.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT_SIZE = 1024, FIELDS_FROM_STATE_TO_START = 19 };

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_mix(hash ^ (unsigned char)*text);
    return hash;
}

uint64_t host_identity(void)
{
    char text[TEXT_SIZE] = "";
    gethostname(text, sizeof text - 1);
    uint64_t hash = hash_text(0, text);
    read_small_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    hash = hash_text(hash, text);
    read_small_file("/proc/self/timens_offsets", text, sizeof text);
    return hash_text(hash, text);
}

/* Each namespace of process numbers has a /proc of its own. */
static uint64_t own_system(void)
{
    static uint64_t known;
    struct stat proc;
    if (!known && stat("/proc/self", &proc) == 0)
        known = hash_mix(host_identity() ^ proc.st_dev) | 1;
    return known;
}

/* False when there is no such process, or only its exit status is left. */
static bool read_stat(const char *path, struct process_id *process)
{
    char text[TEXT_SIZE];
    const char *field = read_small_file(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!field || strncmp(field, ") Z", 3) == 0)
        return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_START; i++)
        field = strchr(field + 1, ' ');
    *process =
        (struct process_id){own_system(), field ? strtoull(field, NULL, 10) : 0, strtoull(text, NULL, 10)};
    return true;
}

struct process_id process_id_own(void)
{
    struct process_id own = {0};
    read_stat("/proc/self/stat", &own);
    return own;
}

enum process_state process_state(struct process_id process)
{
    if (!process.system || process.system != own_system())
        return PROCESS_UNKNOWN;
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", process.number);
    struct process_id found;
    if (read_stat(path, &found))
        return found.started == process.started ? PROCESS_RUNNING : PROCESS_ENDED;
    /* /proc may hide other users' processes. */
    return kill((pid_t)process.number, 0) != 0 && errno == EPERM ? PROCESS_UNKNOWN : PROCESS_ENDED;
}
