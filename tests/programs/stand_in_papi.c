/* The part of PAPI that the recorder uses, for machines without hardware counters. Its one event, READINGS,
 * counts how often it was read. */
#include <papi.h>
#include <string.h>

static _Thread_local long long readings;

int PAPI_library_init(int version)
{
    return version;
}

int PAPI_thread_init(unsigned long (*id_fn)(void))
{
    return id_fn ? PAPI_OK : PAPI_EINVAL;
}

int PAPI_create_eventset(int *EventSet)
{
    if (*EventSet != PAPI_NULL)
        return PAPI_EINVAL;
    *EventSet = 1;
    return PAPI_OK;
}

int PAPI_add_named_event(int EventSet, const char *EventName)
{
    return EventSet == 1 && strcmp(EventName, "READINGS") == 0 ? PAPI_OK : PAPI_ENOEVNT;
}

int PAPI_start(int EventSet)
{
    readings = 0;
    return EventSet == 1 ? PAPI_OK : PAPI_ENOEVST;
}

int PAPI_read(int EventSet, long long *values)
{
    values[0] = ++readings;
    return EventSet == 1 ? PAPI_OK : PAPI_ENOEVST;
}

int PAPI_stop(int EventSet, long long *values)
{
    return values ? PAPI_read(EventSet, values) : PAPI_OK;
}

int PAPI_cleanup_eventset(int EventSet)
{
    return EventSet == 1 ? PAPI_OK : PAPI_ENOEVST;
}

int PAPI_destroy_eventset(int *EventSet)
{
    *EventSet = PAPI_NULL;
    return PAPI_OK;
}
