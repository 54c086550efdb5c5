/* Gives the events of one rank's threads: those that the records are, and those that they and the states
 * imply. Times are the rank's own ticks, and never go back. Ids are those of rank_bind. */
#pragma once

#include "common/journal/rank.h"
#include "common/journal/record_reader.h"
#include "common/totals.h"

struct thread_events {
    struct traced_rank *rank;
    struct thread_state *states; /* of all its threads, since one may wait for the requests of another */
    uint32_t thread;
    struct record_reader reader;
    bool ended;
    bool damaged;                /* the records ended early */
    struct thread_totals totals; /* for EVENT_TOTALS */

    VECTOR(struct event) batch;
    struct event next;         /* collects the attributes for the next event */
    uint64_t first_time, time; /* of the first event, and of the last */
    uint64_t last_enter;
    VECTOR(uint32_t) open_regions; /* as the journal numbers them */
    bool paused;
};

/* False when memory ran out. Free them either way. A later lack of it is noted in the rank's table. */
bool thread_events_start(struct thread_events *events, struct traced_rank *rank);
void thread_events_open(struct thread_events *events, uint32_t thread);
/* Replaces `batch` by the thread's next events. False when there are none. */
bool thread_events_read(struct thread_events *events);
void thread_events_free(struct thread_events *events);

/* For shorthands.c and thread_ending.c. Those that return anything are false when the record makes no sense.
 */

bool add_record(struct thread_events *events, unsigned kind, uint64_t time, const uint64_t *fields,
                size_t count);
/* Adds a record that the journal does not hold, but implies. A time of 0 is that of the last. */
#define IMPLY(events, kind, time, ...)                                              \
    add_record(events, kind, time, (const uint64_t[MAX_EVENT_FIELDS]){__VA_ARGS__}, \
               sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
bool add_attribute(struct thread_events *events, uint64_t attribute, uint64_t value);
bool add_group_note(struct thread_events *events, const uint64_t *fields);
bool add_polls(struct thread_events *events, const uint64_t *fields, size_t count);
bool add_totals(struct thread_events *events);
/* The thread's last polls, the rank's pause, what an unfinished thread was doing, and regions never left. */
void add_ending(struct thread_events *events);
