#include "tests/builder/openmp.h"

#include "tests/builder/state.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* the task records that the recorder writes */

static void set(enum tarry_attribute attribute, uint64_t value)
{
    if (attribute == ATTRIBUTE_TEAM_SIZE || attribute == ATTRIBUTE_MEMBER)
        OTF2_AttributeList_AddUint32(builder.attributes, attribute, (uint32_t)value);
    else
        OTF2_AttributeList_AddUint64(builder.attributes, attribute, value);
}

static void enter_at(const char *name, int64_t time, const char *at)
{
    if (at)
        OTF2_AttributeList_AddCallingContextRef(builder.attributes, ATTRIBUTE_CALLPATH, define_callpath(at));
    WRITE_EVENT(Enter, builder.attributes, ticks(time), define_region(name));
}

void enter_team(int64_t time, struct team_part part)
{
    if (!part.member) {
        set(ATTRIBUTE_TEAM, part.team);
        enter_at("omp fork", time, part.at);
        WRITE_EVENT(ThreadFork, NULL, ticks(time), OTF2_PARADIGM_OPENMP, part.size);
        leave_region("omp fork", time);
    }
    set(ATTRIBUTE_TEAM, part.team);
    set(ATTRIBUTE_TEAM_SIZE, part.size);
    set(ATTRIBUTE_MEMBER, part.member);
    enter_at("omp parallel", time, part.at);
}

void leave_team(int64_t time)
{
    leave_region("omp parallel", time);
}

void team_barrier(int64_t enter, int64_t leave, uint64_t number)
{
    set(ATTRIBUTE_BARRIER, number);
    enter_at("omp implicit barrier", enter, NULL);
    leave_region("omp implicit barrier", leave);
}

void acquire_lock(int64_t enter, int64_t leave, uint32_t lock, uint32_t order)
{
    enter_at("omp_set_lock", enter, NULL);
    WRITE_EVENT(ThreadAcquireLock, NULL, ticks(leave), OTF2_PARADIGM_OPENMP, lock, order);
    leave_region("omp_set_lock", leave);
}

void release_lock(int64_t time, uint32_t lock, uint32_t order, const char *at)
{
    enter_at("omp_unset_lock", time, at);
    WRITE_EVENT(ThreadReleaseLock, NULL, ticks(time), OTF2_PARADIGM_OPENMP, lock, order);
    leave_region("omp_unset_lock", time);
}

void create_task(int64_t time, uint64_t task, uint64_t parent)
{
    set(ATTRIBUTE_TASK, parent);
    enter_at("omp task create", time, NULL);
    WRITE_EVENT(OmpTaskCreate, NULL, ticks(time), task);
    leave_region("omp task create", time);
}

void run_task(int64_t begin, int64_t end, uint64_t task, const char *at)
{
    WRITE_EVENT(OmpTaskSwitch, NULL, ticks(begin), task);
    enter_at("omp task", begin, at);
    leave_region("omp task", end);
    WRITE_EVENT(OmpTaskComplete, NULL, ticks(end), task);
    WRITE_EVENT(OmpTaskSwitch, NULL, ticks(end), 0);
}

void wait_for_tasks(const char *call, int64_t enter, int64_t leave, uint64_t parent)
{
    set(ATTRIBUTE_TASK, parent);
    enter_at(call, enter, NULL);
    leave_region(call, leave);
}
