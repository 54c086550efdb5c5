/* Random programs of all families, against the waiting that their generator counted while it wrote them. */
#include "analyzer/support/batch_sizes.h"
#include "tests/builder/random_run.h"
#include "tests/unit/outcome.h"

#include <stdio.h>

LOOP_TEST(random_runs_have_the_waiting_that_was_planted, 60)
{
    struct random_run run = {.seed = (uint64_t)iteration, .steps = 300};
    if (iteration % 2)
        batch_sizes = TINY_BATCHES;
    write_random_run(&run, "trace");
    ANALYZE();
    for (int pattern = 0; pattern < PLANTED_PATTERNS; pattern++) {
        char path[128];
        snprintf(path, sizeof path, "patterns/%s/by_rank", planted_names[pattern]);
        expect_by_rank(path, run.planted[pattern]);
    }
    EXPECT_NUMBER("counts/clock_violations", 0);
    EXPECT_MS("critical_path/seconds", number("seconds/wall") * 1000);
    if (field("causes/(unplaced)"))
        ck_assert_double_lt(number("causes/(unplaced)/seconds"), 0.02 * number("seconds/waiting"));
}
