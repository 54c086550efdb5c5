/* Preload this to make the first spill of rank 0's buffer take SLOW_WRITE_MS. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Meson builds with 64-bit offsets, under which pwrite has this name. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    static int slowed;
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *delay = getenv("SLOW_WRITE_MS");
    if (delay && offset && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/0.0.thread") &&
        !slowed++)
        usleep((useconds_t)strtoul(delay, NULL, 10) * 1000);
    return ((__typeof__(pwrite64) *)dlsym(RTLD_NEXT, "pwrite64"))(descriptor, bytes, size, offset);
}
