/* Follows chosen waits back, and describes their chains with a picture of the threads involved. */
#pragma once

#include "analyzer/pipeline/origins.h"

struct chain_request {
    uint32_t location;
    uint32_t finding; /* at which the chain should end, or ID_NONE */
    tick time;        /* inside the wait */
    /* In place of a wait, a typical piece near `time` with this activity, or else with this reason. */
    bool is_place;
    uint32_t activity, reason;
};

typedef TABLE(struct chain_request) chain_request_table;

/* Collective, with the root's requests. The root gets a chain for each, which is empty where nothing was
 * found. A chain of over `most_hops` has no origin. */
struct saved_chain_list chain_list(struct result *parts, const struct origins *origins,
                                   chain_request_table *requests, uint32_t most_hops);
