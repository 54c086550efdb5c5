#include "analyzer/cli/help.h"
#include "analyzer/commands/commands.h"
#include "analyzer/support/parallel.h"
#include "common/diagnostics.h"

#include <errno.h>
#include <string.h>

static int start_command(const struct command *command, int argc, char **argv)
{
    struct arguments arguments;
    if (!arguments_parse(command, argc, argv, &arguments))
        return STATUS_USAGE;
    if (!arguments.help)
        return command->run(&arguments);
    if (is_root_process())
        help_for_command(stdout, command);
    return STATUS_OK;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        help_overview(stderr, commands);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        puts("tarry " TARRY_VERSION);
        return STATUS_OK;
    }
    const bool help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const struct command *command = help ? &help_command : command_find(argv[1]);
    if (!command)
        return STATUS_USAGE;
    if (command->parallel)
        parallel_start();
    const int status = start_command(command, argc - 1, argv + 1);
    /* A launcher may end this process as soon as another one exits with a failure. */
    fflush(stdout);
    if (command->parallel)
        parallel_finish();
    return status;
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write to standard output%s", errno == ENOSPC ? ": no space left on the device" : "");
    return status == STATUS_OK ? STATUS_FAILED : status;
}
