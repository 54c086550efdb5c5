/* Turns the OpenMP records of Tarry's recorder into thread steps; see docs/archive-format.md. */
#pragma once

#include "analyzer/load/timeline_builder.h"

struct open_team {
    uint64_t id;
    uint32_t size;
    size_t depth; /* of the builder's stack, outside the team's region */
};

struct thread_reader {
    TABLE(struct open_team) teams;
    /* By team: the frame around its fork if that was in another team, or ROOT_FRAME if it was on a thread
     * that the program made itself. */
    struct id_map inner_forks;
    uint64_t parent; /* of the task that the open call creates */
};

/* Takes the Enter of an OpenMP construct, in place of builder_enter. */
bool enter_construct(struct thread_reader *reader, struct timeline_builder *timeline,
                     const struct event *event);
/* Takes a record of a lock or a task. */
void add_thread_record(struct thread_reader *reader, struct timeline_builder *timeline,
                       const struct event *event);
void thread_reader_free(struct thread_reader *reader);
