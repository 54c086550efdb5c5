/* Turns one rank's communication records into traffic, and pairs requests with their completions. */
#pragma once

#include "analyzer/load/timeline_builder.h"

/* A completion whose start is not known yet, since another thread made it. */
struct early_completion {
    struct event event;
    uint32_t call;
};

struct scope_tally {
    uint32_t records, numbers;
    size_t next_place;
};

struct traffic_builder {
    struct timeline_builder *timeline;
    struct id_map requests;                  /* open ones of this rank, to a table and an index */
    struct id_map claimed, claimed_requests; /* probed messages, and their requests, to a receive */
    struct id_map file_operations;           /* open ones, to an activity and a direction */
    struct id_map large_sends;               /* open ones, to their bytes */
    struct id_map positions;                 /* in a survey: the next one of each channel that has notes */
    uint64_t accessed_bytes;           /* of large one-sided operations that no call has completed yet */
    bool has_open_fetch, has_open_put; /* of any size, to another rank */
    TABLE(struct early_completion) early;
    size_t last_request; /* one more than the collective that the open call started */
    bool lost_records;
    /* Scratch space of number_collectives. */
    TABLE(struct scope_tally) per_scope;
    TABLE(struct collective) unsorted;
};

void traffic_begin_rank(struct traffic_builder *builder);
/* Takes any record other than Enter and Leave. */
void traffic_add(struct traffic_builder *builder, const struct event *event);
/* Takes what the open call's Enter implies, and the attributes of its Leave. */
void traffic_add_finalize(struct traffic_builder *builder);
void traffic_add_leave(struct traffic_builder *builder, const struct event *event);
void traffic_end_rank(struct traffic_builder *builder);
void traffic_builder_free(struct traffic_builder *builder);

/* For the files that read one family of records each. */
void traffic_reject(struct traffic_builder *builder);
struct message traffic_message(struct traffic_builder *builder, const struct event *event, uint32_t start,
                               uint32_t done);
void add_probe_record(struct traffic_builder *builder, const struct event *event, uint32_t call);
void add_access(struct traffic_builder *builder, const struct event *event);
/* Takes a Leave or a note that names a window. */
void add_window_attributes(struct traffic_builder *builder, const struct event *event);
void add_note(struct traffic_builder *builder, const struct event *event);
void add_neighbors(struct traffic_builder *builder, const struct event *event, enum message_kind kind,
                   uint32_t done);
/* Fills in what the record of a collective's end says. */
void describe_collective(struct traffic_builder *builder, const struct event *event,
                         struct collective *collective);
/* Numbers the last rank's collectives, from `first` on, and sorts them by scope. */
void number_collectives(struct traffic_builder *builder, size_t first);
void complete_request(struct traffic_builder *builder, const struct event *event, uint32_t call);

static inline uint32_t traffic_peer(struct traffic_builder *builder, uint32_t scope, uint32_t peer)
{
    return world_peer(builder->timeline->trace->membership, scope, builder->timeline->rank, peer);
}

/* In a survey, each message is a channel of its own, so that those between the bursts need no count. */
static inline uint32_t channel_tag(const struct event *event, uint32_t tag)
{
    return event_has(event, ATTRIBUTE_POSITION)
               ? (uint32_t)(hash_mix(id_pair(tag, event_attribute(event, ATTRIBUTE_POSITION))) >> 33)
               : tag;
}

static inline struct activity_counts *traffic_counts(struct traffic_builder *builder, uint32_t segment)
{
    struct trace *trace = builder->timeline->trace;
    return &trace->activities.counts.at[trace->activity_of.at[segment]];
}
