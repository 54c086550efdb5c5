/* Decides what a result means, and what to do about it. The views only put that into words. */
#pragma once

#include "analyzer/model/queries.h"
#include "analyzer/support/phrase.h"

/* A kind of cause, and its remedy. rules.c has the list. */
struct rule {
    bool (*applies)(const struct saved_result *result, const struct saved_site *cause); /* NULL: always */
    const char *advice;
    bool is_about_balance; /* so a prediction of no gain is worth saying */
};

const struct rule *rule_for(const struct saved_result *result, const struct saved_site *cause);

enum cause_nature { CAUSE_OTHER, CAUSE_COMPUTATION, CAUSE_LOCK, CAUSE_WAKING, CAUSE_CALL };
enum gain { GAIN_UNKNOWN, GAIN_NONE, GAIN_PREDICTED };

struct finding {
    const struct saved_site *cause; /* an entry of the result's `causes` */
    const struct rule *rule;
    enum cause_nature nature;
    bool is_in_team; /* inside an OpenMP parallel region */
    enum gain gain;
    double wall, predicted_wall; /* seconds, of the recorded part of the run */
};

/* Not for the unplaced waiting, which is no cause. */
struct finding finding_of(const struct saved_result *result, const struct saved_site *cause);
enum cause_nature nature_of(const struct saved_site *cause);
bool is_in_parallel_region(const struct saved_site *cause);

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

/* About the first of the hosts. */
enum host_verdict { HOSTS_ALIKE, HOST_HAS_LATE_RANK, HOST_IS_SLOW };
enum host_verdict judge_hosts(const struct saved_result *result, const struct rank_groups *hosts);

/* Collectives whose own time is worth a check of the library; `seconds` is 0 where it is not. */
struct costly_collectives {
    double seconds;
    double comm_size; /* of the costliest */
};

struct costly_collectives find_costly_collectives(const struct saved_result *result);
