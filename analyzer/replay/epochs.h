/* The owned ranks' one-sided epochs, found by following each rank's accesses in order. */
#pragma once

#include "analyzer/replay/replay.h"

/* The operations of one origin at one target, between two fences. */
struct fence_traffic {
    tick last_operation;
    uint32_t origin, target, scope;
    uint32_t number; /* of the collective that closes the epoch */
};

/* An operation in a start/complete epoch. */
struct transfer {
    uint32_t start; /* in `starts` */
    uint32_t call;
};

struct lock_epoch {
    uint32_t origin, target, scope;
    uint32_t lock, unlock; /* calls; the second is 0 while it is open */
    uint32_t last_call;
    uint32_t sibling; /* one more than the previous epoch of the same Win_lock_all */
    bool exclusive;
    uint8_t operations; /* a bit for each kind */
};

struct lock_call {
    uint32_t call, epoch;
};

/* Where a rank's records begin. */
struct rank_epochs {
    size_t starts, posts, transfers;
};

struct epochs {
    TABLE(struct fence_traffic) fence_traffic;
    /* An entry for each peer that a Win_start or Win_post names; `done` is the call that closes the epoch. */
    TABLE(struct message) starts, posts;
    TABLE(tick) last_operations; /* beside `starts`; 0 for none */
    TABLE(struct transfer) transfers;
    TABLE(struct lock_epoch) locks;
    TABLE(struct lock_call) lock_calls;
    TABLE(struct rank_epochs) of_rank; /* by owned rank, and one more */
};

/* Each is collective. */
void replay_fence_traffic(struct replay *replay, const struct epochs *epochs);
void replay_active_epochs(struct replay *replay, const struct epochs *epochs);
void replay_lock_epochs(struct replay *replay, const struct epochs *epochs);
void replay_progress(struct replay *replay);
void replay_spins(struct replay *replay);
