/* Which comparisons are made, and what has been measured of each. */
#pragma once

#include "analyzer/guidelines/operations.h"
#include "analyzer/guidelines/statistics.h"
#include "common/vector.h"

#include <stdint.h>

enum guideline { GUIDELINE_EMULATION, GUIDELINE_MONOTONY, GUIDELINE_SPLIT, GUIDELINE_SELF };

/* A guideline says that the subject is no slower than its rival. */
enum side { SUBJECT, RIVAL, SIDES };

/* One way to call a collective. It holds no pointer, so that it can be sent to other processes. */
struct subject {
    int operation; /* index into `operations` */
    int ranks;
    uint64_t bytes; /* between a pair of ranks */
};

struct check {
    enum guideline guideline;
    struct subject subject;
    const struct form *rival;
    uint64_t rival_bytes; /* in all its calls */
    int rival_calls;
    double *seconds[SIDES]; /* of the slowest rank in each repetition; sorted */
    size_t repetitions;
    bool settled; /* more repetitions would not change the verdict */
};

struct checks {
    VECTOR(struct check) all;
    size_t span;       /* the bytes that each buffer needs */
    size_t span_limit; /* a check that would need more is left out, */
    size_t too_large;  /* and counted here */
};

/* Adds every guideline that covers the subject. Monotony compares it with `larger_bytes`. */
void checks_add_guidelines(struct checks *checks, struct subject subject, uint64_t larger_bytes);
/* Compares the subject with itself, where any violation is a false alarm. */
void checks_add_self(struct checks *checks, struct subject subject);
void checks_free(struct checks *checks);

bool same_subject(struct subject one, struct subject other);
/* These need at least one repetition. */
struct median check_median(const struct check *check, enum side side);
double check_ratio(const struct check *check);
