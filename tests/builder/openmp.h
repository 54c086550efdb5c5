/* OpenMP records, for the current thread of the trace that builder.h writes. */
#pragma once

#include "tests/builder/builder.h"

struct team_part {
    uint64_t team;
    uint32_t size, member;
    const char *at;
};

/* Member 0 forks the team first, in no time. */
#define ENTER_TEAM(time, ...) enter_team(time, (struct team_part){__VA_ARGS__})
void enter_team(int64_t time, struct team_part part);
void leave_team(int64_t time);
/* `number` counts the team's barriers from 0. */
void team_barrier(int64_t enter, int64_t leave, uint64_t number);

/* `order` counts the lock's acquisitions from 1. */
void acquire_lock(int64_t enter, int64_t leave, uint32_t lock, uint32_t order);
void release_lock(int64_t time, uint32_t lock, uint32_t order, const char *at);

void create_task(int64_t time, uint64_t task, uint64_t parent);
void run_task(int64_t begin, int64_t end, uint64_t task, const char *at);
/* `call` is "omp taskwait" or "omp end taskgroup", made by the task `parent`. */
void wait_for_tasks(const char *call, int64_t enter, int64_t leave, uint64_t parent);
