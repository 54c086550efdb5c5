#include "analyzer/commands/guidelines.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/mpi_start.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **words;

__attribute__((constructor)) static void keep_command_line(int count, char **arguments)
{
    (void)count;
    words = arguments;
}

/* Returns only if that fails. */
static void become_program_for(const char *family, struct failure *obstacle)
{
    char *own = own_path();
    const char *folder = own ? dirname(own) : ".";
    const struct mpi_builds builds = find_mpi_builds(folder, ANALYZER_PREFIX, family, "");
    if (builds.count) {
        char *path = format_text("%s/" ANALYZER_PREFIX "%s", folder, *builds.names);
        execv(path, words);
        failed(obstacle, "cannot run %s: %s", path, strerror(errno));
        free(path);
    }
    free(own);
}

bool mpi_start(const struct launch *launch, struct failure *obstacle)
{
    const char *wanted = NULL;
    for (size_t i = 0; i < sizeof launch->families / sizeof *launch->families && !*obstacle->text; i++)
        if (*launch->families[i]) {
            wanted = wanted ? wanted : launch->families[i];
            become_program_for(launch->families[i], obstacle);
        }
    return wanted ? failed(obstacle, "this Tarry was not built for %s, which the launcher needs", wanted)
                  : failed(obstacle, "srun offers no way to start MPI here; " CHOOSE_MPI_ADVICE);
}

void mpi_finish(void)
{
}

void mpi_abort(void)
{
}

/* Any library's program can check the options. */
int run_guidelines(const struct arguments *arguments)
{
    (void)arguments;
    if (launch_find().size == 1)
        become_program_for("", &(struct failure){0});
    return refuse_single_rank();
}
