/* Gets the result of one recording: a saved one if that still holds, and else a new one, which it saves. */
#pragma once

#include "analyzer/jobs/search.h"
#include "analyzer/model/result.h"
#include "analyzer/pipeline/analysis.h"

#define USER_REPORT "report.json"
#define JOBS_REPORT "jobs-report.json" /* so that a report that someone asked for is never replaced */

struct report {
    struct saved_result *result; /* the caller owns it; NULL after saying why there is none */
    const char *file;            /* where it is saved, in the pool; or NULL */
    const char *status;          /* where the result does not tell it; else NULL */
};

/* `options` need no `trace`. */
struct report report_of(struct pool *pool, const struct recording *recording,
                        struct analysis_options options);
