/* Counters through PAPI, which is loaded only when one is asked for. */
#pragma once

#include <stdbool.h>

/* One per thread. All zeros is an empty set. */
struct papi_set {
    bool created, counting;
    int handle;
};

/* NULL, or why the event cannot be counted. The first call must come before any other thread's. */
const char *papi_set_add(struct papi_set *set, const char *name);
void papi_set_start(struct papi_set *set);
/* Gives the values in the order of adding. */
bool papi_set_read(const struct papi_set *set, long long *values);
void papi_set_close(struct papi_set *set);
