#include "recorder/measure/papi_events.h"

#if HAS_PAPI

#include <dlfcn.h>
#include <papi.h>
#include <pthread.h>
#include <string.h>

#define PAPI_FUNCTIONS(X)    \
    X(PAPI_library_init)     \
    X(PAPI_thread_init)      \
    X(PAPI_create_eventset)  \
    X(PAPI_add_named_event)  \
    X(PAPI_start)            \
    X(PAPI_read)             \
    X(PAPI_stop)             \
    X(PAPI_cleanup_eventset) \
    X(PAPI_destroy_eventset)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator */
#define DECLARE(name) __typeof__(name) *name;
static struct {
    PAPI_FUNCTIONS(DECLARE)
} papi;

static bool find(void *library, void *function_pointer, const char *name)
{
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

static const char *load(void)
{
    void *library = dlopen("libpapi.so", RTLD_NOW | RTLD_LOCAL);
#define FIND(name) &&find(library, &papi.name, #name)
    if (!(library PAPI_FUNCTIONS(FIND)))
        return "it is no perf event, and libpapi.so is not on the library path";
    if (papi.PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        papi.PAPI_thread_init(pthread_self) != PAPI_OK)
        return "it is no perf event, and PAPI does not start";
    return NULL;
}

const char *papi_set_add(struct papi_set *set, const char *name)
{
    static bool tried;
    static const char *unusable;
    if (!tried) {
        unusable = load();
        tried = true;
    }
    if (unusable)
        return unusable;
    if (!set->created) {
        set->handle = PAPI_NULL;
        set->created = papi.PAPI_create_eventset(&set->handle) == PAPI_OK;
    }
    const int status = papi.PAPI_add_named_event(set->handle, name);
    if (status == PAPI_OK)
        return NULL;
    if (status == PAPI_ECNFLCT || status == PAPI_ECOUNT || status == PAPI_ECMP)
        return "PAPI cannot count it together with the events before it";
    return "neither perf nor PAPI can count such an event here";
}

void papi_set_start(struct papi_set *set)
{
    set->counting = set->created && papi.PAPI_start(set->handle) == PAPI_OK;
}

bool papi_set_read(const struct papi_set *set, long long *values)
{
    return set->counting && papi.PAPI_read(set->handle, values) == PAPI_OK;
}

void papi_set_close(struct papi_set *set)
{
    if (set->counting)
        papi.PAPI_stop(set->handle, NULL);
    if (set->created && papi.PAPI_cleanup_eventset(set->handle) == PAPI_OK)
        papi.PAPI_destroy_eventset(&set->handle);
    *set = (struct papi_set){0};
}

#else

const char *papi_set_add(struct papi_set *set, const char *name)
{
    (void)set, (void)name;
    return "it is no perf event, and this Tarry was built without PAPI";
}

void papi_set_start(struct papi_set *set)
{
    (void)set;
}

bool papi_set_read(const struct papi_set *set, long long *values)
{
    (void)set, (void)values;
    return false;
}

void papi_set_close(struct papi_set *set)
{
    (void)set;
}

#endif
