/* Reduces each collective instance over its members, a range of instance numbers at a time: first over the
 * owned ranks, then at a home, which is the owner of one of the members. */
#pragma once

#include "analyzer/replay/replay.h"

/* One side of one instance. */
struct summary {
    struct instance instance;
    uint32_t present;
    uint32_t senders, receivers; /* other than the root */
    uint32_t signature;          /* of the operation and root; MIXED if the members differ */
};

#define MIXED UINT32_MAX

/* An owned rank's collectives on one scope. */
struct strand {
    uint32_t scope, rank;
    size_t first, next, end; /* in traffic.collectives */
    int side;
};

struct scope_state {
    uint32_t id;
    uint32_t sides;
    uint32_t length;        /* the most collectives that any member started */
    uint32_t broken_from;   /* where the members fell out of step */
    uint64_t member_states; /* their enum rank_state, combined */
    bool uneven;            /* members started different numbers */
    size_t first_summary;
};

struct instances {
    struct replay *replay;
    TABLE(struct strand) strands;     /* those with collectives left */
    TABLE(struct scope_state) scopes; /* those of the strands */
    id_table state_of_scope;          /* one more than an index into `scopes` */
    uint32_t begin, end;              /* this round's numbers */
    TABLE(struct summary) summaries;
};

/* Both are collective. The second is false when no instance is left; the caller must move each strand's
 * `next` past the round before it asks for another. */
void instances_start(struct instances *instances, struct replay *replay);
bool instances_next_round(struct instances *instances);
void instances_free(struct instances *instances);

static inline struct scope_state *state_of(const struct instances *instances, uint32_t scope)
{
    return &instances->scopes.at[instances->state_of_scope.at[scope] - 1];
}

/* Its sides are adjacent. */
static inline struct summary *summary_of(const struct instances *instances, const struct scope_state *scope,
                                         uint32_t number)
{
    return &instances->summaries
                .at[scope->first_summary + (size_t)(number - instances->begin) * scope->sides];
}

/* Whether the member's record is whole, with times that can be used. */
static inline bool takes_part(const struct trace *trace, const struct collective *collective)
{
    return collective->kind <= COLLECTIVE_PLAIN && is_call(trace, collective->start) &&
           is_call(trace, collective->done);
}

/* Whether every member took part, in the same operation. */
bool instance_is_whole(const struct instances *instances, const struct scope_state *scope, uint32_t number);
/* Whether no member of this instance can leave before all have come. */
bool must_synchronize(const struct summary *summary);
int home_of_instance(const struct trace *trace, uint32_t scope, uint32_t number);
