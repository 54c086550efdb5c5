/* skewed_traces NAME...: writes traces with bad clocks, of `skewed`, `drifting` and `contradictory`, each
 * into the folder of its name. */
#include "tests/builder/builder.h"
#include "tests/builder/drifting_run.h"
#include "tests/builder/random_run.h"

#include <string.h>

static int64_t skew(int rank, int64_t time)
{
    return (int64_t)(rank * 7 % 5) * (3000000 + time * 500);
}

/* Now and then two ranks each receive what the other sends only afterwards. In the middle third of the run,
 * collectives tie the others to them. */
static void write_contradictions(const char *folder)
{
    enum { RANKS = 6, STEPS = 900 };
    struct random_run random = {.seed = 7};
    TRACE(RANKS, .folder = folder);
    for (int64_t step = 0; step < STEPS; step++)
        for (int rank = 0; rank < RANKS; rank++) {
            const int peer = rank < 2 ? 1 - rank : rank < 4 ? rank + 2 : rank - 2;
            const int64_t time = 100 * step + random_below(&random, 9);
            const bool is_cycle = step % (50 + rank % 2 * (rank > 1)) == 1;
            on_rank(rank);
            if (is_cycle || rank < peer) {
                CALL(Recv, time, time + 30, .peer = peer, .at = "main:1");
                CALL(Send, time + 40, time + 41, .peer = peer, .at = "main:2");
            } else {
                CALL(Send, time + 10, time + 11, .peer = peer, .at = "main:3");
                CALL(Recv, time + 20, time + 60, .peer = peer, .at = "main:4");
            }
            if (step * 3 / STEPS == 1)
                CALL(Allreduce, time + 70, 100 * step + 90, .at = "main:5");
        }
    trace_end();
}

int main(int argc, char **argv)
{
    for (char **name = argv + 1; name < argv + argc; name++) {
        with_clock_error(strcmp(*name, "skewed") == 0 ? skew : NULL);
        if (strcmp(*name, "skewed") == 0)
            write_random_run(&(struct random_run){.seed = 5, .steps = 20000}, *name);
        else if (strcmp(*name, "drifting") == 0)
            write_drifting_run((struct drifting_run){.hosts = 4, .ppm = 3, .killed = true}, *name);
        else if (strcmp(*name, "contradictory") == 0)
            write_contradictions(*name);
        else
            return 2;
    }
    return 0;
}
