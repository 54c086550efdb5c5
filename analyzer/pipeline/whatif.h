/* The run time after changes that a user asks about. */
#pragma once

#include "analyzer/model/whatif.h"
#include "analyzer/pipeline/analysis.h"

enum question_kind {
    ASK_BALANCE,
    ASK_REMOVE,
    ASK_SPEED_UP,
    ASK_DROP_CALL,
    ASK_LATENCY,
    ASK_BANDWIDTH,
    ASK_NO_PREEMPTION
};

struct question {
    enum question_kind kind;
    const char *name; /* of code, or a call site */
    double amount;    /* a factor, or seconds */
};

/* Every process calls this. The root gets the answer, in a pool that was empty. On failure it is false
 * everywhere, and the cause was said once. */
bool answer_questions(const struct analysis_options *options, const struct question *questions, size_t count,
                      struct pool *pool, struct saved_whatif *answer);
