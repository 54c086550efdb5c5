#include "patterns/pattern.h"

const struct pattern omp_wait_at_taskwait_pattern = {
    .id = "omp_wait_at_taskwait",
    .title = "Wait at taskwait",
    .meaning = "A thread had no task to run, while the tasks that it needed ran on other threads.",
    .advice =
        "Split the long tasks, create them first, or order tasks with depend clauses instead of waiting.",
    .between_threads = true,
    .caused_by_concurrent_work = true,
    .applies_to = MATCH_TASKWAIT,
    .measure = until_partner,
};
