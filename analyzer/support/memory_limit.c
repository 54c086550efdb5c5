#include "analyzer/support/memory_limit.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/table.h"
#include "common/diagnostics.h"
#include "common/thread_id.h"
#include "common/vector.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CHECK_NANOSECONDS = 250000, MEBIBYTE = 1 << 20, SMALLEST_ROOM = 16 * MEBIBYTE };

struct mapping {
    void *address;
    size_t size;
    int file;
};

static struct {
    const char *folder; /* NULL while inactive */
    uint64_t limit;
    uint64_t floor; /* resident bytes after the last drop */
    uint64_t peak;
    uint64_t page_size;
    int statm;
    timer_t timer;
    struct sigaction earlier_action;
    VECTOR(struct mapping) mappings; /* changed only while the timer's signal is blocked */
} limited;

static uint64_t resident_bytes(void)
{
    char text[64] = "";
    if (pread(limited.statm, text, sizeof text - 1, 0) <= 0)
        return 0;
    uint64_t pages = 0;
    const char *digit = strchr(text, ' ');
    while (digit && *++digit >= '0')
        pages = pages * 10 + (uint64_t)(*digit - '0');
    return pages * limited.page_size;
}

/* Half of the room stays free for what the process touches before the next check. */
static void drop_pages_if_near_limit(int signal_number)
{
    (void)signal_number;
    const int saved_errno = errno;
    const uint64_t resident = resident_bytes();
    const uint64_t room =
        limited.limit > limited.floor + SMALLEST_ROOM ? limited.limit - limited.floor : SMALLEST_ROOM;
    if (resident > limited.peak)
        limited.peak = resident;
    if (resident > limited.floor + room / 2) {
        for (size_t i = 0; i < limited.mappings.count; i++)
            madvise(limited.mappings.at[i].address, limited.mappings.at[i].size, MADV_DONTNEED);
        limited.floor = resident_bytes();
    }
    errno = saved_errno;
}

static void hold_timer(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM);
    pthread_sigmask(how, &signals, NULL);
}

static int open_scratch_file(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.tarry-scratch-XXXXXX", folder);
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* The signal goes to this thread, which therefore cannot outrun the check on a busy machine. */
static bool start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = own_thread_id();
    if (timer_create(CLOCK_MONOTONIC, &event, &limited.timer) != 0)
        return false;
    const struct sigaction action = {.sa_handler = drop_pages_if_near_limit, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, &limited.earlier_action);
    const struct itimerspec period = {{0, CHECK_NANOSECONDS}, {0, CHECK_NANOSECONDS}};
    timer_settime(limited.timer, 0, &period, NULL);
    return true;
}

bool memory_limit_start(uint64_t limit, const char *folder)
{
    const int probe = open_scratch_file(folder);
    if (probe < 0)
        return fail_later("cannot write the scratch files of --memory in %s: %s", folder, strerror(errno));
    close(probe);
    limited.statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (limited.statm < 0)
        return fail_later("--memory needs /proc/self/statm: %s", strerror(errno));
    limited.page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    limited.limit = limit;
    limited.peak = limited.floor = resident_bytes();

    if (limit < limited.floor + SMALLEST_ROOM)
        fail_later("--memory must be at least %dM: the program and its libraries take %dM",
                   (int)((limited.floor + SMALLEST_ROOM) / MEBIBYTE) + 1,
                   (int)(limited.floor / MEBIBYTE) + 1);
    else if (!start_timer())
        fail_later("--memory cannot start its timer: %s", strerror(errno));
    else
        limited.folder = folder;
    if (!limited.folder)
        close(limited.statm);
    return memory_limit_active();
}

void memory_limit_stop(void)
{
    if (!limited.folder)
        return;
    timer_delete(limited.timer);
    sigaction(SIGALRM, &limited.earlier_action, NULL);
    if (limited.peak > limited.limit)
        say("process %d needed %dM, more than --memory: names and results cannot go to scratch files",
            process_index(), (int)(limited.peak / MEBIBYTE) + 1);
    close(limited.statm);
    free(limited.mappings.at);
    memset(&limited, 0, sizeof limited);
}

bool memory_limit_active(void)
{
    return limited.folder != NULL;
}

static struct mapping *find_mapping(const void *address)
{
    struct mapping *mapping = limited.mappings.at;
    while (mapping->address != address)
        mapping++;
    return mapping;
}

void *scratch_mapping_resize(void *address, size_t size)
{
    hold_timer(SIG_BLOCK);
    if (!address)
        require_memory(
            VECTOR_PUSH(&limited.mappings, (struct mapping){.file = open_scratch_file(limited.folder)}));
    struct mapping *mapping = find_mapping(address);

    /* Blocks are claimed now: on a full disk, a write to a sparse mapping would be a SIGBUS. */
    const int error = mapping->file < 0 ? errno : posix_fallocate(mapping->file, 0, (off_t)size);
    if (error)
        abort_analysis("cannot write the scratch files of --memory in %s: %s", limited.folder,
                       strerror(error));
    if (address)
        munmap(address, mapping->size);
    mapping->address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, mapping->file, 0);
    mapping->size = size;
    require_memory(mapping->address != MAP_FAILED);
    /* With huge pages, one touch of each table could pass the limit between two checks. */
    madvise(mapping->address, size, MADV_NOHUGEPAGE);
    address = mapping->address;
    hold_timer(SIG_UNBLOCK);
    return address;
}

void scratch_mapping_release(void *address)
{
    hold_timer(SIG_BLOCK);
    struct mapping *mapping = find_mapping(address);
    munmap(mapping->address, mapping->size);
    close(mapping->file);
    *mapping = limited.mappings.at[--limited.mappings.count];
    hold_timer(SIG_UNBLOCK);
}
