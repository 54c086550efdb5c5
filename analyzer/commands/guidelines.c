#include "analyzer/commands/guidelines.h"

#include "analyzer/commands/views.h"

int refuse_single_rank(void)
{
    return usage_error(&guidelines_command,
                       "collectives need two or more ranks: mpirun -n 2 tarry guidelines");
}

const struct command guidelines_command = {
    .name = "guidelines",
    .summary = "check the MPI library's collectives against performance guidelines",
    .operands = "",
    .description =
        "Measure whether a collective is slower than the same call with more data, than the same data in "
        "several calls, or than other collectives that do its work. Any of these is the library's fault.\n"
        "Start it with the launcher, placement and MPI settings of your job, on two or more ranks. With "
        "--from, it checks only what a traced run used, and says what each faster form would have saved.",
    .examples = "mpirun -n 16 tarry guidelines\nmpirun -n 16 tarry guidelines --from run1 -f html -o "
                "guidelines.html",
    .parallel = true,
    .options =
        {
            {"from", 0, "TRACE", "check what this trace, or its report.json, used; rank by the saving"},
            VIEW_OPTIONS,
            {"collectives", 0, "LIST", "check only these, such as Allreduce,Bcast"},
            {"sizes", 0, "LIST", "bytes per pair of ranks, such as 8,1000,64K (18 from 8 to 1M)"},
            {"effect", 0, "PERCENT", "the least slowdown that counts as a violation (10)"},
            {"budget", 0, "SECONDS", "stop measuring after this long (20)"},
            {"memory", 0, "SIZE", "leave out checks whose buffers need more in each process (1G)"},
            {"self-check", 0, NULL, "compare each collective with itself, to look for false alarms"},
            {"top", 0, "N", "show N broken guidelines (10)"},
        },
    .run = run_guidelines,
};
