/* Decides what a result means, and what to do about it. The views only put that into words. */
#pragma once

#include "analyzer/model/fields.h"
#include "analyzer/support/phrase.h"

/* A kind of cause, and its remedy. rules.c has the list. */
struct rule {
    bool (*applies)(const json_t *result, const json_t *cause); /* NULL: always */
    const char *advice;
    bool is_about_balance; /* so a prediction of no gain is worth saying */
};

const struct rule *rule_for(const json_t *result, const json_t *cause);

enum cause_nature { CAUSE_OTHER, CAUSE_COMPUTATION, CAUSE_LOCK, CAUSE_WAKING, CAUSE_CALL };
enum gain { GAIN_UNKNOWN, GAIN_NONE, GAIN_PREDICTED };

struct finding {
    const json_t *cause; /* an entry of the result's `causes` */
    const struct rule *rule;
    enum cause_nature nature;
    bool is_in_team; /* inside an OpenMP parallel region */
    enum gain gain;
    double wall, predicted_wall; /* seconds, of the recorded part of the run */
};

/* Not for the unplaced waiting, which is no cause. */
struct finding finding_of(const json_t *result, const json_t *cause);
enum cause_nature nature_of(const json_t *cause);
bool is_in_parallel_region(const json_t *cause);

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

/* `key` is "hosts" or "executables". */
struct rank_groups collect_groups(const json_t *result, const char *key);

/* About the first of the hosts. */
enum host_verdict { HOSTS_ALIKE, HOST_HAS_LATE_RANK, HOST_IS_SLOW };
enum host_verdict judge_hosts(const json_t *result, const struct rank_groups *hosts);

/* Collectives whose own time is worth a check of the library; `seconds` is 0 where it is not. */
struct costly_collectives {
    double seconds;
    double comm_size; /* of the costliest */
};

struct costly_collectives find_costly_collectives(const json_t *result);
