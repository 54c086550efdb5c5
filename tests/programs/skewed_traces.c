/* skewed_traces: writes traces with bad clocks into the folders `skewed` and `drifting`. */
#include "tests/builder/builder.h"
#include "tests/builder/drifting_run.h"
#include "tests/builder/random_run.h"

static int64_t skew(int rank, int64_t time)
{
    return (int64_t)(rank * 7 % 5) * (3000000 + time * 500);
}

int main(void)
{
    with_clock_error(skew);
    write_random_run(&(struct random_run){.seed = 5, .steps = 20000}, "skewed");
    write_drifting_run((struct drifting_run){.hosts = 4, .ppm = 3, .killed = true}, "drifting");
    return 0;
}
