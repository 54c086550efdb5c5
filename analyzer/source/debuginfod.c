#include "analyzer/source/debuginfod.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"

struct debuginfod {
    void *client;
    int (*find)(void *client, const unsigned char *build_id, int length, char **path);
    void (*end)(void *client);
};

/* The library stays loaded, since those that it needs register handlers for the exit. */
struct debuginfod *debuginfod_open(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")]) {
        fail_later("--debuginfod needs the address of a server in DEBUGINFOD_URLS");
        return NULL;
    }
    void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fail_later("--debuginfod needs the client library of elfutils: %s", dlerror());
        return NULL;
    }
    struct debuginfod *servers = allocate(1, sizeof *servers);
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    servers->find = dlsym(library, "debuginfod_find_debuginfo");
    servers->end = dlsym(library, "debuginfod_end");
    if (begin && servers->find && servers->end && (servers->client = begin()))
        return servers;
    free(servers);
    fail_later("--debuginfod cannot start the client in " CLIENT_LIBRARY);
    return NULL;
}

char *debuginfod_fetch(struct debuginfod *servers, const char *build_id)
{
    char *path = NULL;
    /* A length of 0 says that the id is text. */
    const int descriptor = servers->find(servers->client, (const unsigned char *)build_id, 0, &path);
    if (descriptor < 0) {
        errno = -descriptor;
        return NULL;
    }
    close(descriptor);
    return path;
}

void debuginfod_close(struct debuginfod *servers)
{
    if (servers)
        servers->end(servers->client);
    free(servers);
}
