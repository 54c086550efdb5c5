#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_input.h"
#include "analyzer/support/parallel.h"
#include "analyzer/view/server.h"

static int run_view(const struct arguments *arguments)
{
    struct analysis_options options;
    size_t port = 0;
    if (!read_replay_options(arguments, &options) ||
        (!argument_is(arguments, "port", "0") && !argument_count(arguments, "port", &port)))
        return STATUS_USAGE;
    if (port > UINT16_MAX)
        return usage_error(arguments->command, "--port takes a number up to %d", UINT16_MAX);
    /* A port in use is refused now, and not after a long analysis. */
    struct server server = {0};
    if (is_root_process())
        server_listen(&server, (unsigned)port);
    if (!none_failed())
        return STATUS_FAILED;
    struct viewer viewer = {0};
    const bool is_open = viewer_open(&viewer, &options);
    if (is_open && is_root_process())
        server_run(&server, &viewer);
    server_close(&server);
    viewer_close(&viewer, is_open);
    return is_open ? STATUS_OK : STATUS_FAILED;
}

const struct command view_command = {
    .name = "view",
    .summary = "serve the report with a timeline, in which any wait can be followed back",
    .operands = "TRACE",
    .description =
        "Analyze a trace, print an address on 127.0.0.1, and serve the report there with a zoomable "
        "timeline of all ranks and threads. A click on a wait shows the ranks that passed it on, and "
        "the function and line that began it. The address holds a secret, without which every request "
        "is refused. Nothing is written.\n"
        "Under a launcher, each process keeps its own share of the ranks, and the first one serves.",
    .examples = "tarry view run1\nmpirun -n 16 tarry view run1 --port 8800",
    .min_operands = 1,
    .max_operands = 1,
    .parallel = true,
    .options =
        {
            {"port", 0, "N", "listen on this port (any free one)"},
            REPLAY_OPTIONS("report"),
        },
    .run = run_view,
};
