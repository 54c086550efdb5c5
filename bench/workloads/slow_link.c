/* Preloaded into 2 ranks of Open MPI that talk over TCP, this makes their connection a link with LINK_LATENCY
 * nanoseconds and LINK_BANDWIDTH bytes a second. The writer notes in a shared file when its bytes arrive, and
 * the reader gets none before then. The library's protocols and algorithms stay its own. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { WRITES = 1 << 12, MOST_PARTS = 16 };

struct direction {
    _Atomic uint64_t written; /* entries */
    struct {
        size_t bytes;
        double arrival; /* nanoseconds */
    } writes[WRITES];
};

static struct direction *outgoing, *incoming;
static double latency, per_byte;
static int connection = -1;
static size_t unread; /* bytes that have arrived */
static _Thread_local int is_main_thread;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((constructor)) static void start(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK"), *path = getenv("LINK_FILE");
    const char *nanoseconds = getenv("LINK_LATENCY"), *bandwidth = getenv("LINK_BANDWIDTH");
    const int file = rank && path && nanoseconds && bandwidth ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    if (file < 0 || ftruncate(file, 2 * sizeof *outgoing) != 0)
        abort();
    struct direction *both = mmap(NULL, 2 * sizeof *both, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    outgoing = both + (*rank == '1');
    incoming = both + (*rank != '1');
    latency = strtod(nanoseconds, NULL);
    per_byte = 1e9 / strtod(bandwidth, NULL);
    is_main_thread = 1;
}

/* The launcher's connection has a thread of its own. */
static int is_link(int descriptor)
{
    struct stat status;
    return is_main_thread && fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    static double free_from;
    const ssize_t bytes = syscall(SYS_writev, descriptor, parts, count);
    if (bytes > 0 && is_link(descriptor)) {
        free_from = MAX(free_from, now()) + (double)bytes * per_byte;
        outgoing->writes[outgoing->written % WRITES].bytes = (size_t)bytes;
        outgoing->writes[outgoing->written % WRITES].arrival = free_from + latency;
        outgoing->written++;
    }
    return bytes;
}

static int has_arrivals(void)
{
    static uint64_t seen;
    for (; seen < incoming->written && incoming->writes[seen % WRITES].arrival <= now(); seen++)
        unread += incoming->writes[seen % WRITES].bytes;
    return unread > 0;
}

/* Open MPI's event loop does not return while a descriptor stays readable. */
int poll(struct pollfd *descriptors, nfds_t count, int milliseconds)
{
    const struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    int ready = ppoll(descriptors, count, milliseconds < 0 ? NULL : &patience, NULL);
    for (struct pollfd *each = descriptors; ready > 0 && is_main_thread && each < descriptors + count; each++)
        if (each->fd == connection && each->revents & POLLIN && !has_arrivals()) {
            each->revents &= ~POLLIN;
            ready -= !each->revents;
        }
    return ready;
}

ssize_t readv(int descriptor, const struct iovec *parts, int count)
{
    if (!is_link(descriptor))
        return syscall(SYS_readv, descriptor, parts, count);
    connection = descriptor;
    if (!has_arrivals()) {
        errno = EAGAIN;
        return -1;
    }
    struct iovec allowed[MOST_PARTS];
    int used = 0;
    for (size_t left = unread; used < MIN(count, MOST_PARTS) && left; left -= allowed[used++].iov_len)
        allowed[used] = (struct iovec){parts[used].iov_base, MIN(parts[used].iov_len, left)};
    const ssize_t bytes = syscall(SYS_readv, descriptor, allowed, used);
    unread -= bytes > 0 ? (size_t)bytes : 0;
    return bytes;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
