/* Gives the events of one rank's threads: those that the records are, and those that they and the states
 * imply. Times are the rank's own ticks, and never go back. Ids are those of rank_bind. */
#pragma once

#include "common/journal/rank.h"
#include "common/journal/record_reader.h"
#include "common/journal/sample_list.h"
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
    sample_vector samples; /* by time */
    size_t next_sample;
    uint64_t next_sample_time; /* UINT64_MAX after the last */
};

/* False when memory ran out. Free them either way. A later lack of it is noted in the rank's table. */
bool thread_events_start(struct thread_events *events, struct traced_rank *rank);
void thread_events_open(struct thread_events *events, uint32_t thread);
/* Replaces `batch` by the thread's next events. False when there are none. */
bool thread_events_read(struct thread_events *events);
void thread_events_free(struct thread_events *events);

/* For the other files that make these events. Those that return a truth value are false when the record makes
 * no sense. */

/* Returns the batch's next place, with its time. It counts once `count` is raised. */
static inline struct event *new_event(struct thread_events *events)
{
    if (!VECTOR_RESERVE(&events->batch, events->batch.count + 1)) {
        events->rank->table->out_of_memory = true;
        return NULL;
    }
    struct event *event = &events->batch.at[events->batch.count];
    event->time = events->time;
    event->attributes_set = 0;
    return event;
}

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

void load_samples(struct thread_events *events);
void add_samples_before(struct thread_events *events, uint64_t time);

static inline void advance_time(struct thread_events *events, uint64_t time)
{
    if (time <= events->time || time > INT64_MAX)
        return;
    if (__builtin_expect(time > events->next_sample_time, false))
        add_samples_before(events, time);
    events->time = time;
}
