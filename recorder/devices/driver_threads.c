#include "recorder/devices/driver_threads.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_DRIVER_THREADS = 1024 };

static _Atomic pid_t ids[MAX_DRIVER_THREADS];
static atomic_size_t count;

static struct id_map list_threads(void)
{
    const int saved_errno = errno;
    struct id_map threads = {0};
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        id_map_put(&threads, strtoull(entry->d_name, NULL, 10), 0);
    if (tasks)
        closedir(tasks);
    errno = saved_errno;
    return threads;
}

struct id_map driver_threads_before(void)
{
    return list_threads();
}

void driver_threads_after(struct id_map *before)
{
    struct id_map now = list_threads();
    for (size_t i = 0; before->count && i < now.capacity; i++)
        if (now.slots[i].used && id_map_get(before, now.slots[i].key) == ID_NONE)
            ids[count++ % MAX_DRIVER_THREADS] = (pid_t)now.slots[i].key;
    id_map_free(&now);
    id_map_free(before);
}

bool is_driver_thread(pid_t thread_id)
{
    for (size_t i = 0; i < count && i < MAX_DRIVER_THREADS; i++)
        if (ids[i] == thread_id)
            return true;
    return false;
}
