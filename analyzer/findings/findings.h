/* Decides what a result means, and what to do about it. The views only show that. */
#pragma once

#include "analyzer/model/queries.h"
#include "analyzer/support/phrase.h"
#include "patterns/flaw.h"

/* The change that a finding advises. */
struct remedy {
    size_t finding;                 /* for find_what_to_fix */
    bool balances, is_lasting_only; /* the second leaves what moves from rank to rank */
    double factor;                  /* otherwise the time becomes this many times as long */
    struct saved_numbers ranks;     /* on these; none stands for all */
    /* It changes these shares of the activities of the causes with these indices. */
    struct saved_numbers causes, shares;
    /* Or, if there are any reasons, the samples of those: in a function if one is named, and in the causes'
     * activities if there are any. */
    struct saved_texts reasons;
    const char *function;
    bool takes_stackless; /* those of no function count too */
    enum flaw flaw;       /* or else all of this goes */

    struct saved_prediction predicted; /* for the caller to fill in */
};

typedef TABLE(struct remedy) remedy_table;

/* Whether a flaw's finding could take the place of a cause's, which its `predicted_wall` then decides. */
bool may_replace_causes(const struct saved_result *result, const struct saved_flaw *flaw);
/* Those of the largest findings. Their lists lie in the pool. */
void propose_remedies(const struct saved_result *result, struct pool *pool, remedy_table *remedies);
/* What to fix, by falling gain, which is estimated where no remedy predicts it. The texts lie in the pool. */
struct saved_finding_list find_what_to_fix(const struct saved_result *result, const remedy_table *remedies,
                                           struct pool *pool);
/* The waiting that the findings share, which for a phase is the whole run's. */
double caused_waiting(const struct saved_result *result);

/* The ranks of one host or executable. Times are seconds. */
struct rank_group {
    const char *name;
    struct rank_ranges ranks;
    double waited, caused, recorded;
    size_t worst_rank;
    double worst_caused;
};

struct rank_groups {
    struct rank_group *at; /* sorted by `caused`, largest first; the caller frees it */
    size_t count, ranks;
    double caused;
};

/* `labels` are the result's hosts or executables. */
struct rank_groups collect_groups(const struct saved_result *result, const struct saved_labels *labels);

/* Whether one rank is the suspect, and not its host: it caused 90% of the cost of two ranks, or just over
 * half of that of many. */
bool has_lone_rank(const struct rank_group *host);

/* About the first of the hosts. */
enum host_verdict { HOSTS_ALIKE, HOST_HAS_LATE_RANK, HOST_IS_SLOW };
enum host_verdict judge_hosts(const struct saved_result *result, const struct rank_groups *hosts);

/* Collectives whose own time is worth a check of the library; `seconds` is 0 where it is not. */
struct costly_collectives {
    double seconds;
    double comm_size; /* of the costliest */
};

struct costly_collectives find_costly_collectives(const struct saved_result *result);
