/* Pairs the sampled functions of two runs, and tells a difference from the noise of sampling. */
#pragma once

#include "analyzer/model/result.h"

struct function_gap {
    saved_text name, source; /* the source is the second run's, where that has one */
    double seconds[2];       /* its own time in each run */
    double gap, noise;       /* the weighted sum of those, and the most that chance explains of it */
};

typedef TABLE(struct function_gap) function_gaps;

/* The functions whose gap is beyond its noise. Both runs must have samples. It points into the pool and the
 * runs, and the caller frees the table. */
function_gaps find_function_gaps(struct pool *pool, const struct saved_result *const runs[2],
                                 const double weights[2]);

/* The time of all threads, also of those that only the samples show. */
double all_thread_seconds(const struct saved_result *run);
