/* Matches each rank's calls with their partners', in bulk, and finds the waiting. */
#pragma once

#include "analyzer/replay/tally.h"

enum replay_count {
    COUNT_MESSAGES,
    COUNT_COLLECTIVES,
    COUNT_SYNCS,
    COUNT_UNNEEDED_SYNCS,
    COUNT_WAITING_POLLS,
    COUNT_ENDED_SPINS,
    REPLAY_COUNTS
};

/* Sends or receives of one channel that found no partner. */
struct loose_end {
    uint32_t receiver, sender, scope, tag;
    uint32_t count;
    uint32_t claimed; /* by the hang diagnosis */
};

typedef TABLE(struct loose_end) loose_table;

/* What was aimed at a rank in the epoch that one of its fences closes. */
struct fence_load {
    tick last_operation;
    uint32_t origins; /* other ranks */
};

/* A thread read one word again and again, from the call `start` until the call `end` completed the last read.
 */
struct spin {
    uint32_t end, start;
    uint32_t last_read, read_before; /* calls */
    uint32_t reads;
    uint32_t rank, scope, target, word;
    enum flaw flaw;
    bool is_ended; /* by a write that the trace shows */
};

struct replay {
    const struct trace *trace;
    const struct selection *selection;
    bool order_only; /* see replay_order */

    wait_table waits; /* these two until replay_make_graph */
    link_table links;
    wait_table polled; /* of polls that succeeded, without a `from`; these two until join_polling_loops */
    id_table awaited_calls;   /* that another rank may have needed for its progress */
    TABLE(struct spin) spins; /* by their ends */
    id_table sparse_fences;   /* as in the graph */

    /* The results, for the owned locations until replay_gather. */
    struct tally tally;
    struct sparse_sums collective_use; /* rows by use_row, columns by communicator size less one */
    struct sparse_sums fence_partners; /* of those fences; rows are origins, and columns their targets */
    struct sparse_sums
        reading_locks;        /* one row: the waiting for each activity's exclusive locks that only read */
    struct problems problems; /* beside the trace's own */
    uint64_t counts[REPLAY_COUNTS];
    loose_table unreceived,
        unanswered; /* sends and open receives, by the receiver's owner; only of unfinished runs */

    uint8_t patterns_of[MATCH_KINDS][PATTERN_COUNT + 1]; /* each list ends with PATTERN_COUNT */
    TABLE(struct fence_load) fence_loads; /* beside traffic.collectives, if any window was used */
};

/* Collective. Leaves the trace as it is, so that it can be replayed again with other times. */
void replay_run(struct replay *replay, const struct trace *trace, const struct selection *selection);
/* Collective. A replay that does not trust the clocks: it finds no waiting, and links exactly the calls whose
 * order MPI guarantees. In both, the keys of messages and collectives are the same for any number of
 * processes. */
void replay_order(struct replay *replay, const struct trace *trace, const struct selection *selection);
/* Books the waits, and puts them in the graph's order. */
void replay_settle(struct replay *replay);
/* Collective, after that. It no longer needs the traffic, which is best freed first. */
void replay_make_graph(struct replay *replay, struct graph *graph);
/* Collective. Gives the root the results of all processes, with the trace's problems added. */
void replay_gather(struct replay *replay);
void replay_free(struct replay *replay);

/* The stages, each collective. */
void replay_messages(struct replay *replay);
void replay_one_sided(struct replay *replay);
void replay_collectives(struct replay *replay);
void replay_threads(struct replay *replay);
void replay_devices(struct replay *replay);

/* A match of an owned call, with its times filled in. */
static inline struct match match_of(const struct trace *trace, enum match_kind kind, uint32_t call)
{
    return (struct match){.kind = kind, .enter = trace->times.at[call], .leave = trace->times.at[call + 1]};
}

/* Applies the patterns of the match's kind, and returns the ticks of waiting that they claim. */
tick replay_match(struct replay *replay, uint32_t rank, uint32_t call, const struct match *match,
                  bool linked);

/* The spin of an owned thread that has the call, or NULL. */
const struct spin *spin_around(const struct replay *replay, uint32_t call);

/* Keeps the later moment. Ties go the same way for any number of processes. */
static inline bool keep_latest(struct moment *latest, const struct moment *other)
{
    const bool wins = other->segment && (!latest->segment || other->time > latest->time ||
                                         (other->time == latest->time && other->location < latest->location));
    if (wins)
        *latest = *other;
    return wins;
}

/* Counts a record whose partner on rank `peer` is missing: as left out if that rank's recording had ended by
 * design, else as `problem`. */
void replay_missing_partner(struct replay *replay, enum problem problem, uint32_t rank, uint32_t peer);

/* An activity and a message size. Sizes keep their 11 leading bits, which bounds the rows of a call whose
 * sizes vary. */
uint64_t use_row(uint32_t activity, uint32_t bytes);
uint32_t use_activity(uint64_t row);
uint64_t use_bytes(uint64_t row);
