/* TARRY_COUNTERS: a thread's counters, recorded before each Enter and Leave. */
#pragma once

#include "common/totals.h"
#include "recorder/thread.h"

/* 0 unless counters were asked for and some of them work. */
extern size_t counter_count;
#define COUNTING __builtin_expect(counter_count != 0, false)

uint32_t counter_definition(size_t counter);

/* Takes the calling thread's values, and starts its counters if this is the first time. Keeps errno. */
void counters_read(struct thread *thread);
uint64_t counter_value(const struct thread *thread, size_t counter);
/* Records the values that were read last. */
void counters_record(struct thread *thread, uint64_t time);
/* Reads and records, if there are counters. */
void counters_take(struct thread *thread, uint64_t time);
/* After each failed poll: a run of them has values at its two ends only. */
void counters_follow_poll(struct thread *thread, uint64_t enter, bool starts_run);
